"""The first step of reading a table: infer its layout from a sample of its rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from seqdemo.data.formats.column_profiles import (
    CellType,
    ColumnProfile,
    get_cell_value,
    profile_columns,
)
from seqdemo.data.formats.columns import (
    Column,
    find_column,
    find_named_columns,
    infer_text_columns,
    rank_label_columns,
)
from seqdemo.data.formats.field_paths import EXTRA_LABEL_KEYS
from seqdemo.data.formats.header_detection import HeaderGuess, detect_header
from seqdemo.data.formats.rows import (
    LayoutError,
    RawRow,
    ReadOptions,
    TableLayout,
    is_filled,
    normalize_column_name,
)
from seqdemo.data.formats.streams import replace_undecoded_bytes
from seqdemo.errors import Message

_MAX_PROFILED_ROWS = 1000
_MAX_SAMPLE_CELLS = 200_000
_MAX_PREVIEW_ROWS_ABOVE = 30
_PREVIEW_DATA_ROWS = 4


@dataclass(frozen=True)
class InferredLayout:
    """A table's layout, with the details that reading it needs.

    Attributes:
        layout: What is shown to the user.
        columns: Every column.
        texts: The text columns.
        label: The column of labels or spans.
        notes: The rows and columns that are not read, and the choices that are uncertain.
    """

    layout: TableLayout
    columns: list[Column]
    texts: list[Column]
    label: Column | None
    notes: list[Message]


def take_sample(rows: Iterator[RawRow], options: ReadOptions) -> list[RawRow]:
    """Consume and return the first of `rows`, on which the layout is inferred."""
    sample_rows = []
    data_row_count = 0
    cell_count = 0
    for row in rows:
        sample_rows.append(row)
        data_row_count += row.number > (options.header_row or 0)
        cell_count += len(row.cells)
        # The first rows of a sorted file would understate the variety of its labels.
        if options.labeled and options.max_rows:
            is_complete = len(sample_rows) > options.max_rows
        else:
            is_complete = data_row_count >= _MAX_PROFILED_ROWS or cell_count > _MAX_SAMPLE_CELLS
        if is_complete and data_row_count:
            break
    return sample_rows


def infer_layout(
    path: Path, sample_rows: list[RawRow], options: ReadOptions, layout: TableLayout
) -> InferredLayout:
    """Choose the header row and the columns that `options` leaves open.

    Args:
        path: The file, for messages.
        sample_rows: The result of `take_sample`. It must not be empty.
        options: The user's choices.
        layout: What the file's reader has determined: the sheet or the delimiter.

    Raises:
        LayoutError: A selected row or column does not exist, or no column has text.
    """
    header = detect_header(sample_rows, options)
    rows_above = [row for row in sample_rows if row.number < header.row_number]
    header_rows = [row for row in sample_rows if row.number == header.row_number]
    data_rows = sample_rows[len(rows_above) + len(header_rows) :]
    preview = rows_above[-_MAX_PREVIEW_ROWS_ABOVE:] + header_rows + data_rows[:_PREVIEW_DATA_ROWS]
    layout = replace(
        layout,
        header_row=header.row_number,
        preview=[RawRow(row.number, [*map(_get_display_text, row.cells)]) for row in preview],
    )
    if header.row_number and not header_rows:
        raise LayoutError("tables.empty_header_row", layout, path=path, number=header.row_number)

    columns = _build_columns(header_rows[0] if header_rows else None, data_rows)
    sample_cells = {column.name: _find_sample_cell(data_rows, column) for column in columns}
    delimiter = layout.delimiter if len(columns) > 1 else None
    layout = replace(layout, columns=sample_cells, delimiter=delimiter)
    texts = _select_text_columns(path, columns, options, layout)
    layout = replace(layout, texts=[column.name for column in texts])
    other_columns = [column for column in columns if column not in texts]
    labels = _select_label_columns(path, columns, other_columns, options, layout)
    label = labels[0] if labels else None
    layout = replace(layout, label=label.name if label else None)

    notes = _describe_header(path, header, rows_above, sample_rows[0].number)
    if not options.text_column:
        unread_columns = [column for column in other_columns if column != label]
        notes += _describe_text_columns(layout, texts[0], unread_columns, options)
    if len(labels) > 1:
        selected, *others = layout.quote_columns(column.name for column in labels)
        notes.append(Message("tables.other_label_columns", selected=selected, others=others))
    return InferredLayout(layout, columns, texts, label, notes)


def _get_display_text(cell: object) -> str:
    return replace_undecoded_bytes(get_cell_value(cell))


def _find_sample_cell(data_rows: list[RawRow], column: Column) -> str:
    """Return the first filled cell of `column`, uncut."""
    if not column.profile.values:
        return ""
    cells = (row.cells[column.index] for row in data_rows if column.index < len(row.cells))
    return replace_undecoded_bytes(str(next(filter(is_filled, cells))))


def _build_columns(header_row: RawRow | None, data_rows: list[RawRow]) -> list[Column]:
    valid_rows = [row for row in data_rows if not row.error_message] or data_rows
    profiled_rows = valid_rows[:: 1 + len(valid_rows) // _MAX_PROFILED_ROWS]
    if header_row:
        header = [replace_undecoded_bytes(str(cell)) for cell in header_row.cells]
        names = _make_names_unique(header)
    else:
        width_counts = Counter(len(row.cells) for row in profiled_rows)
        # Rows of one cell can be titles, or have lost their empty trailing cells.
        width = max(width_counts, key=lambda width: (width > 1, width_counts[width], -width))
        if 4 * width_counts[width] < width_counts[1]:
            width = 1
        header = [""] * width
        names = [str(number) for number in range(1, width + 1)]
    profiles = profile_columns(profiled_rows)
    empty_profile = ColumnProfile([], len(profiled_rows))
    return [
        Column(index, name, normalize_column_name(cell), profiles.get(index, empty_profile))
        for index, (name, cell) in enumerate(zip(names, header, strict=True))
    ]


def _make_names_unique(header: list[str]) -> list[str]:
    """Append the column number to each blank or repeated name, so that no column is lost."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        while not is_filled(name) or name in names:
            name = f"{name} ({number})".strip()
        names[name] = None
    return list(names)


def _require_column(path: Path, columns: list[Column], name: str, layout: TableLayout) -> Column:
    if column := find_column(columns, name):
        return column
    names = layout.quote_columns(layout.columns)
    raise LayoutError("tables.unknown_column", layout, path=path, name=name, columns=names)


def _check_unique(path: Path, columns: list[Column], column: Column, layout: TableLayout) -> None:
    if column.key and len(find_named_columns(columns, [column.key])) > 1:
        raise LayoutError("formats.duplicate_column", layout, path=path, name=column.name)


def _select_text_columns(
    path: Path, columns: list[Column], options: ReadOptions, layout: TableLayout
) -> list[Column]:
    if options.takes_pairs and len(options.text_columns) != 2:
        raise LayoutError("formats.invalid_pair_columns", layout, value=options.text_column)
    if options.joins_texts and (column := find_column(columns, options.text_column or "")):
        return [column]  # the comma is part of its name
    selected = [
        _require_column(path, columns, name, layout) if name else None
        for name in options.text_columns
    ]
    texts = infer_text_columns(columns, selected, options)
    if texts is None:
        code = "tables.no_pair_columns" if options.takes_pairs else "tables.no_text_column"
        raise LayoutError(code, layout, path=path, columns=layout.quote_columns(layout.columns))
    for column in texts:
        if column not in selected:
            _check_unique(path, columns, column, layout)
    return texts if options.takes_pairs else list({text.index: text for text in texts}.values())


def _select_label_columns(
    path: Path,
    columns: list[Column],
    other_columns: list[Column],
    options: ReadOptions,
    layout: TableLayout,
) -> list[Column]:
    """Return the label column, followed by the others that are about as likely."""
    if not options.labeled:
        return []
    if options.label_column:
        return [_require_column(path, columns, options.label_column, layout)]
    keys = options.label_keys + EXTRA_LABEL_KEYS
    if options.expects_token_tags:
        keys = (options.spans_key,)
    if named_columns := find_named_columns(other_columns, keys):
        _check_unique(path, columns, named_columns[0], layout)
        return named_columns[:1]
    if options.expects_spans:
        return []
    labels = rank_label_columns(other_columns, options)
    # An annotation tool's labels can be JSON, which `annotations` decodes.
    if not labels and not any(column.profile.cell_type is CellType.JSON for column in columns):
        names = layout.quote_columns(layout.columns)
        raise LayoutError("tables.no_label_column", layout, path=path, columns=names)
    return labels


def _describe_header(
    path: Path, header: HeaderGuess, rows_above: list[RawRow], first_row_number: int
) -> list[Message]:
    notes = []
    if rows_above:
        numbers = [row.number for row in rows_above]
        notes.append(Message("tables.rows_above_header", count=len(numbers), numbers=numbers))
    if not header.is_certain and header.row_number:
        notes.append(Message("tables.uncertain_header", path=path, number=header.row_number))
    elif not header.is_certain:
        notes.append(Message("tables.uncertain_data", path=path, number=first_row_number))
    return notes


def _describe_text_columns(
    layout: TableLayout, first_text: Column, unread_columns: list[Column], options: ReadOptions
) -> list[Message]:
    """Return a notice if other columns than the inferred ones could be the texts."""
    selected = layout.quote_columns(layout.texts)
    others = layout.quote_columns(
        column.name for column in unread_columns if column.profile.is_prose
    )
    if others and options.takes_pairs:
        return [Message("tables.other_pair_columns", selected=selected, others=others)]
    if others:
        return [Message("tables.other_text_columns", selected=selected, others=others)]
    is_evident = first_text.key in options.text_keys[0] or first_text.profile.is_prose
    if unread_columns and not is_evident:
        return [Message("tables.uncertain_text_column", selected=selected)]
    return []
