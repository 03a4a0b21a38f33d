"""Masking of whole rows with their results, and of the metadata that exports contain."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from seqdemo.data.documents.collection import SOURCE_COLUMN
from seqdemo.data.formats.registry import FORMATS_BY_SUFFIX, RowType, write_rows
from seqdemo.data.formats.rows import TableLayout
from seqdemo.data.records import ClassifiedText, Record, SentencePair, Span, TaggedText
from seqdemo.errors import UserError
from seqdemo.file_io import wrap_write_errors, write_atomically
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.masking.cells import iterate_texts, map_names, map_texts
from seqdemo.inference.masking.masker import MaskedText, Masker

MASKED_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".txt")


def mask_row(masker: Masker, row: ResultRow) -> ResultRow:
    """Return `row` without any masked value in its cells, column names, source or result."""
    masked_texts = masker.mask_texts(
        text for text, _ in iterate_texts([row.cells, row.model_input])
    )

    def get_masked_text(text: str) -> MaskedText:
        return masked_texts.get(text) or masker.mask_texts([text])[text]

    def mask_field(field: Any) -> Any:
        return map_texts(field, lambda text: get_masked_text(text).text)

    record: Record | None = row.record
    match record:
        case TaggedText():
            record = _shift_record(record, get_masked_text(record.text))
        case ClassifiedText():
            record = replace(record, text=mask_field(record.text))
        case SentencePair():
            sentence1, sentence2 = mask_field((record.sentence1, record.sentence2))
            record = replace(record, sentence1=sentence1, sentence2=sentence2)
    return ResultRow(
        mask_field(row.location),
        mask_field(row.cells),
        mask_field(row.model_input),
        mask_field(row.error_message),
        record,
        mask_field(row.extra_fields),
        mask_field(row.source),
    )


def mask_table(masker: Masker, table: InputTable) -> InputTable:
    """Return the metadata of `table` without masked values, for export. It has no rows to read."""

    def mask_field(field: Any) -> Any:
        return map_texts(field, masker.mask_text)

    def mask_layout(layout: TableLayout) -> TableLayout:
        return TableLayout(
            texts=mask_field(layout.texts),
            header_row=layout.header_row,
            delimiter=layout.delimiter,
            sheet=mask_field(layout.sheet),
            sheets=mask_field(layout.sheets),
        )

    sources = [
        replace(
            source,
            name=mask_field(source.name),
            layout=source.layout and mask_layout(source.layout),
            notes=mask_field(source.notes),
            error_message=mask_field(source.error_message),
        )
        for source in table.sources
    ]
    return replace(
        table,
        path=Path(masker.mask_text(table.path.name)),
        layout=mask_layout(table.layout),
        notes=mask_field(table.notes),
        columns=map_names(table.columns, masker.mask_text),
        sources=sources,
        cached_rows=(),
    )


def serialize_masked_row(row: ResultRow) -> dict[str, Any]:
    """Return the JSON form of a masked `row`: its source, if any, and its text or error."""
    source = {} if row.source is None else {SOURCE_COLUMN: row.source}
    if row.error_message:
        return source | {"error": f"{row.location}: {row.error_message}"}
    return source | {"text": row.model_input}


def check_output_suffix(path: Path) -> None:
    """Raise `UserError` unless the suffix of `path` is one of `MASKED_SUFFIXES`."""
    if path.suffix.lower() not in MASKED_SUFFIXES:
        raise UserError("formats.unsupported_export_format", path=path, suffixes=MASKED_SUFFIXES)


def write_masked_rows(masker: Masker, table: InputTable, path: Path) -> None:
    """Mask the rows of `table`, and write them to `path` as `export_rows` does."""
    rows = (mask_row(masker, row) for row in table.read_rows())
    export_rows(rows, map_names(table.columns, masker.mask_text), table.error_count > 0, path)


def export_rows(
    rows: Iterable[ResultRow], columns: list[str], has_errors: bool, path: Path
) -> None:
    """Write masked `rows` atomically. A .txt file has their texts, and any other all `columns`.

    Raises:
        UserError: `path` is not writable, or its suffix is not one of `MASKED_SUFFIXES`.
    """
    check_output_suffix(path)
    file_format = FORMATS_BY_SUFFIX[path.suffix.lower()]
    if file_format.writer is None:
        with (
            wrap_write_errors(path),
            write_atomically(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8", errors="replace", newline="") as file,
        ):
            file.writelines(map(_format_text, rows))
    elif file_format.row_type is RowType.NESTED:
        write_rows((serialize_masked_row(row) | row.cells for row in rows), path)
    else:
        write_rows(_build_tabular_rows(rows, columns, has_errors), path)


def _format_text(row: ResultRow) -> str:
    text = row.model_input or ""
    if row.source is None:
        return f"{text}\n"
    return f"# {row.location}\n{row.error_message or text}\n\n"


def _build_tabular_rows(
    rows: Iterable[ResultRow], columns: list[str], has_errors: bool
) -> Iterator[dict[str, Any]]:
    error_column = "error"
    while error_column in columns:
        error_column = f"masking_{error_column}"
    for row in rows:
        cells = {name: row.cells.get(name) for name in columns}
        yield (
            cells | {error_column: serialize_masked_row(row).get("error")} if has_errors else cells
        )


def _shift_record(record: TaggedText, masked: MaskedText) -> TaggedText:
    """Move the spans and sentences of `record` to `masked.text`, around whole placeholders."""
    replacements = masked.replacements
    starts = [start for start, _, _ in replacements]
    ends = [end for _, end, _ in replacements]
    growths = (len(value.placeholder) - (end - start) for start, end, value in replacements)
    shifts = [0, *accumulate(growths)]

    def shift_range(start: int, end: int) -> tuple[int, int]:
        first_index = bisect_right(ends, start)
        stop_index = bisect_left(starts, end)
        if first_index < stop_index:
            start = min(start, starts[first_index])
            end = max(end, ends[stop_index - 1])
        return start + shifts[first_index], end + shifts[stop_index]

    spans: list[Span] = []
    for original_span in record.spans:
        span = original_span
        start, end = shift_range(span.start, span.end)
        if spans and start < spans[-1].end:  # two words of one value
            span = spans.pop()
            start = span.start
        text = masked.text[start:end]
        if span.morphemes and text != record.text[original_span.start : original_span.end]:
            span = replace(span, morphemes=((text, span.morphemes[0][1]),))
        spans.append(replace(span, start=start, end=end))
    if record.sentences is None:
        return TaggedText(masked.text, spans)
    sentences: list[tuple[int, int]] = []
    for offsets in record.sentences:
        start, end = shift_range(*offsets)
        if sentences and start < sentences[-1][1]:
            start, _ = sentences.pop()
        sentences.append((start, end))
    return TaggedText(masked.text, spans, sentences)
