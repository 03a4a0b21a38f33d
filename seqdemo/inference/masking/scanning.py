"""The pass over an input that finds its values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import regex

from seqdemo.data.chunking import chunk_by_length
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.masking.cells import iterate_keys, iterate_texts
from seqdemo.inference.masking.detection.columns import select_cell_label
from seqdemo.inference.masking.detection.detector import Field, detect_values
from seqdemo.inference.masking.folding import fold_text
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.value_types import MASK_TYPES
from seqdemo.inference.masking.values import ValueIndex
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback, ignore_progress, scale_progress

MASKING_MODEL = "ner"

_CHARACTERS_PER_CHUNK = 200_000
_ROWS_PER_CHUNK = 512
_LINES_PER_BLOCK = 200


def scan_texts(
    texts: Sequence[str],
    model: Model | None,
    progress: ProgressCallback = ignore_progress,
    types: Iterable[str] = MASK_TYPES,
) -> Masker:
    """Find the personal data in `texts`.

    Args:
        texts: The input.
        model: An entity model, normally `MASKING_MODEL`. Without one, only the patterns run.
        progress: Receives the fraction done.
        types: The types to select. All types are found.
    """
    index = ValueIndex()
    _add_values(index, [Field(fold_text(text).text) for text in texts], model, progress)
    return Masker(index, [[text] for text in texts], types)


def scan_quotations(texts: Sequence[str], model: Model, types: Iterable[str]) -> Masker:
    """Find the personal data in `texts`, each of which may be a cell or a file's name."""
    index = ValueIndex()
    fields = [
        Field(fold_text(text).text, is_name=is_name) for text in texts for is_name in (False, True)
    ]
    _add_values(index, fields, model, ignore_progress)
    return Masker(index, [texts], types)


def scan_table(
    table: InputTable,
    model: Model | None,
    progress: ProgressCallback = ignore_progress,
    types: Iterable[str] = MASK_TYPES,
) -> Masker:
    """Find the personal data in all cells of `table`, and in its column, sheet and file names.

    The arguments are those of `scan_texts`. Memory grows only with the number of distinct values.
    """
    index = ValueIndex()
    done_count = 0

    def list_fields(row: ResultRow) -> list[Field]:
        # An error may quote a line that has no cells. Its other words are not for the model.
        if quotations := [text for text, _ in iterate_texts(row.error_message)]:
            fields = [Field(fold_text(text).text) for text in quotations]
            _add_values(index, fields, None, ignore_progress)
        return _list_cell_fields(row)

    row_fields = map(list_fields, table.read_rows())
    for chunk in chunk_by_length(
        row_fields, _count_characters, _CHARACTERS_PER_CHUNK, _ROWS_PER_CHUNK
    ):
        chunk_progress = scale_progress(
            progress, done_count / table.row_count, len(chunk) / table.row_count
        )
        _add_values(index, [field for fields in chunk for field in fields], model, chunk_progress)
        done_count += len(chunk)
    names = [Field(fold_text(name).text, is_name=True) for name in _list_names(table)]
    _add_values(index, names, model, ignore_progress)
    if table.columns == ["text"] and table.layout.header_row is None:
        _add_wrapped_values(index, table)
    return Masker(index, _TableTexts(table), types)


@dataclass(frozen=True)
class _TableTexts:
    """The texts of each row of `table`, and then its names, read again on each iteration."""

    table: InputTable

    def __iter__(self) -> Iterator[list[str]]:
        for row in self.table.read_rows():
            yield [text for text, _ in iterate_texts(row.cells)]
        yield _list_names(self.table)


def _list_names(table: InputTable) -> list[str]:
    layouts = [table.layout, *(source.layout for source in table.sources if source.layout)]
    sheets = [sheet for layout in layouts for sheet in layout.sheets]
    return [*dict.fromkeys([table.path.name, *table.columns, *sheets])]


def _list_cell_fields(row: ResultRow) -> list[Field]:
    fields: list[Field] = []
    for text, column in iterate_texts(row.cells):
        label = select_cell_label(column, fields[-1].text if fields else "")
        fields.append(Field(fold_text(text).text, label, is_name=text == row.source))
    nested_keys = iterate_keys(list(row.cells.values()))
    return fields + [Field(fold_text(key).text, is_name=True) for key in nested_keys]


def _count_characters(fields: list[Field]) -> int:
    return sum(len(field.text) for field in fields)


def _add_values(
    index: ValueIndex, fields: list[Field], model: Model | None, progress: ProgressCallback
) -> None:
    distinct_fields = list(dict.fromkeys(fields))
    spans_by_field = detect_values(distinct_fields, model, progress)
    for field, spans in zip(distinct_fields, spans_by_field, strict=True):
        for span in spans:
            index.add_span(field.text, span.start, span.end, span.label)


def _add_wrapped_values(index: ValueIndex, table: InputTable) -> None:
    """Register the values that continue, or have their label, on another line of a text file."""
    lines = (fold_text(str(row.model_input or "")).text for row in table.read_rows())
    last_line: tuple[str, ...] = ()
    for block in batched(lines, _LINES_PER_BLOCK):
        text = "\n".join(last_line + block)
        last_line = block[-1:]
        [spans] = detect_values([Field(text)], None, ignore_progress)
        for span in spans:
            index.add_span(text, span.start, span.end, span.label)
        for start, end, value in list(index.find_occurrences(text)):
            if "\n" in text[start:end]:
                for line in regex.finditer(r".+", text, pos=start, endpos=end):
                    index.add_fragment(text, *line.span(), value)
