"""The second step of reading a table: convert its rows by the inferred layout."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from seqdemo.data.formats.rows import (
    RawRow,
    ReadOptions,
    RowStream,
    SourceRow,
    TableLayout,
    create_row_location,
    is_filled,
    join_text_cells,
)
from seqdemo.data.formats.streams import create_size_error
from seqdemo.data.formats.table_layout import InferredLayout, infer_layout, take_sample
from seqdemo.errors import Message


class UncomputedFormula(str):
    """The source of a formula whose result the workbook does not store."""

    __slots__ = ()


def read_table(
    path: Path, raw_rows: Iterator[RawRow], options: ReadOptions, layout: TableLayout
) -> RowStream:
    """Infer the layout of `raw_rows`, and key the cells of each row below the header by column.

    Args:
        path: The file, for messages.
        raw_rows: The table's non-blank rows.
        options: The user's choices.
        layout: What the file's reader has determined: the sheet or the delimiter.

    Raises:
        LayoutError: The layout cannot be inferred, or `options` does not match the table.
    """
    sample_rows = take_sample(raw_rows, options)
    if all(row.error_message for row in sample_rows):
        invalid_rows = (
            SourceRow(create_row_location(number), {}, {}, error or sample_rows[0].error_message)
            for number, _, error in chain(sample_rows, raw_rows)
        )
        return RowStream(invalid_rows, layout)
    inferred = infer_layout(path, sample_rows, options, layout)
    rows = _convert_rows(path, chain(sample_rows, raw_rows), inferred, options)
    return RowStream(rows, inferred.layout, inferred.notes)


def _convert_rows(
    path: Path, raw_rows: Iterator[RawRow], inferred: InferredLayout, options: ReadOptions
) -> Iterator[SourceRow]:
    layout = inferred.layout
    header_row = layout.header_row or 0
    names = _get_export_names(inferred, options)
    keys = [column.key for column in inferred.columns] if header_row else names
    column_count = len(names)
    text_indexes = [column.index for column in inferred.texts]
    indexes_by_key = _get_selected_indexes(inferred, options)
    selected_indexes = {*text_indexes, *indexes_by_key.values()}
    is_workbook = layout.sheet is not None
    # An extra cell usually means that a text contains an unquoted delimiter, but STS files append
    # the sentences' sources to some rows.
    allows_extra_cells = options.takes_pairs and not header_row and layout.delimiter == "\t"
    header_cells = None
    for row_count, (row_number, cells, error_message) in enumerate(raw_rows):
        if row_number <= header_row:
            header_cells = cells
            continue
        if inferred.label and cells == header_cells:  # concatenated files repeat their header
            continue
        if options.max_bytes and row_count * column_count > options.max_bytes:
            raise create_size_error(path, options.max_bytes)  # once short rows are padded
        extra_cells = _get_extra_cells(cells, column_count) if len(cells) > column_count else {}
        if len(cells) < column_count:
            cells = cells + [""] * (column_count - len(cells))
        elif extra_cells and not allows_extra_cells:
            error_message = error_message or Message(
                "formats.too_many_cells", cell_count=len(cells), column_count=column_count
            )
            cells = [*cells[: column_count - 1], ",".join(cells[column_count - 1 :])]
            extra_cells = {}
        if is_workbook:
            error_message = _find_uncomputed_formula(cells, selected_indexes)
        fields = dict(zip(keys, cells, strict=False))
        for key, index in indexes_by_key.items():
            fields[key] = cells[index]
        if options.joins_texts:
            fields[options.text_keys[0][0]] = join_text_cells(
                cells[index] for index in text_indexes
            )
        named_cells = dict(zip(names, cells, strict=False))
        named_cells.update(extra_cells)
        yield SourceRow(create_row_location(row_number), fields, named_cells, error_message)


def _get_export_names(inferred: InferredLayout, options: ReadOptions) -> list[str]:
    """Return the name of each column in exports, which always have a header."""
    if inferred.layout.header_row:
        return [column.name for column in inferred.columns]
    names = [f"column{column.name}" for column in inferred.columns]
    for column, keys in zip(inferred.texts, ReadOptions(options.task).text_keys, strict=False):
        names[column.index] = keys[0]
    return names


def _get_selected_indexes(inferred: InferredLayout, options: ReadOptions) -> dict[str, int]:
    """Return the selected columns' indexes, by the field in which record parsers look for each."""
    texts = zip(options.text_keys, inferred.texts, strict=False)
    indexes = {keys[0]: column.index for keys, column in texts}
    if label := inferred.label:
        key = options.spans_key if options.expects_token_tags else options.label_keys[0]
        # A pair may have both a label and a score, each in a column with a usual name.
        indexes[label.key if label.key in options.label_keys else key] = label.index
    return indexes


def _get_extra_cells(cells: list[Any], column_count: int) -> dict[str, Any]:
    numbered_cells = enumerate(cells[column_count:], column_count + 1)
    return {f"({number})": cell for number, cell in numbered_cells if is_filled(cell)}


def _find_uncomputed_formula(cells: list[Any], indexes: set[int]) -> Message | None:
    for index in indexes:
        if isinstance(cells[index], UncomputedFormula):
            return Message("tables.uncomputed_formula", formula=str(cells[index]))
    return None
