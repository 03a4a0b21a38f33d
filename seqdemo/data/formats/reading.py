"""Read rows or a labeled dataset from a file in any registered format."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import regex

from seqdemo.data.formats import conll, documents
from seqdemo.data.formats.annotations import AnnotationConverter, is_rejected
from seqdemo.data.formats.detection import detect_token_reader, is_conll
from seqdemo.data.formats.record_parsing import (
    RECORD_PARSERS,
    parse_inline_tagged_text,
    parse_model_input,
)
from seqdemo.data.formats.registry import FORMATS_BY_SUFFIX, FileFormat
from seqdemo.data.formats.rows import LayoutError, ReadOptions, RowStream, SourceRow, TableLayout
from seqdemo.data.formats.streams import check_size, get_format_suffix, replace_undecoded_bytes
from seqdemo.data.formats.token_tables import read_token_table
from seqdemo.data.records import MAX_SIMILARITY, ModelInput, SentencePair, get_input_texts
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message, UserError

_UNDECODED_BYTE_PATTERN = regex.compile(r"[\udc80-\udcff]")  # from "surrogateescape"
_MAX_LISTED_LOCATIONS = 5
_NLI_CLASS_IDS = {0, 1, 2}


@dataclass(frozen=True)
class LabeledDataset:
    """The gold records of a file.

    Attributes:
        records: The records, whose type depends on the task.
        skipped_rows: "no_text", "no_label" or "rejected", by the location (a `Message`) of each
            skipped row.
        layout: The file's columns.
        reader_notes: Notices about how the file was interpreted, and about invalid rows.
        remaining_mapping: The entries of the label mapping that did not name a class ID.
    """

    records: list[Any]
    skipped_rows: dict[str, str]
    layout: TableLayout
    reader_notes: list[Message]
    remaining_mapping: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[Message]:
        """`reader_notes`, followed by a summary of `skipped_rows`."""
        notes = list(self.reader_notes)
        rejected = [location for location, why in self.skipped_rows.items() if why == "rejected"]
        empty = [location for location, why in self.skipped_rows.items() if why != "rejected"]
        if empty:
            notes.append(
                Message("formats.skipped_rows", count=len(empty), locations=_truncate(empty))
            )
        if rejected:
            notes.append(
                Message(
                    "annotations.rejected_rows", count=len(rejected), locations=_truncate(rejected)
                )
            )
        return notes


def _truncate(locations: list[str]) -> list[str]:
    if len(locations) <= _MAX_LISTED_LOCATIONS:
        return locations
    return [*locations[:_MAX_LISTED_LOCATIONS], "…"]


def read_rows(path: Path, options: ReadOptions) -> RowStream:
    """Open `path` as a lazy stream of rows, in the format that `options` or its suffix selects.

    Raises:
        UserError: The format is unknown, or the file is unreadable or exceeds a limit. Iterating
            over the rows can raise it too.
    """
    file_format = _select_format(path, options)
    if options.max_bytes:
        check_size(path, options.max_bytes)
    token_reader = detect_token_reader(path, options) if file_format.may_hold_token_lines else None
    if token_reader is None:
        stream = read_token_table(file_format.reader, path, options)
    else:
        stream = token_reader(path, options)
    if token_reader is conll.read_conll and not options.labeled:
        stream = replace(stream, notes=[Message("annotations.token_lines", path=path)])
    return replace(stream, rows=_validate_rows(path, stream.rows, options))


def _select_format(path: Path, options: ReadOptions) -> FileFormat:
    if file_format := FORMATS_BY_SUFFIX.get(options.format or get_format_suffix(path)):
        return file_format
    with suppress(UserError):  # a missing or binary file is not CoNLL
        if is_conll(path):  # corpora have names such as eng.testa
            return FORMATS_BY_SUFFIX[".conll"]
    suffixes = [suffix for suffix in FORMATS_BY_SUFFIX if suffix]
    raise UserError("formats.unknown_format", path=path, suffixes=suffixes)


def _validate_rows(
    path: Path, rows: Iterable[SourceRow], options: ReadOptions
) -> Iterator[SourceRow]:
    for row_count, row in enumerate(rows, 1):
        if options.max_rows and row_count > options.max_rows:
            raise UserError("formats.too_many_rows", path=path, max_rows=options.max_rows)
        if any(
            isinstance(cell, str) and _UNDECODED_BYTE_PATTERN.search(cell)
            for cell in row.cells.values()
        ):
            cells = {name: replace_undecoded_bytes(str(cell)) for name, cell in row.cells.items()}
            yield SourceRow(row.location, {}, cells, Message("formats.mixed_encoding"))
        elif options.has_sentence_labels:
            yield documents.parse_sentence_lists(row, options)
        else:
            yield row


def parse_row_input(row: SourceRow, options: ReadOptions) -> ModelInput:
    """Return the text or pair in `row`, or raise `UserError` if the row is invalid."""
    if row.error_message:
        raise UserError(row.error_message.code, **row.error_message.parameters)
    return parse_model_input(row.fields, options)


def read_labeled_dataset(
    path: Path,
    options: ReadOptions,
    lenient: bool = False,
    mapping: Mapping[str, str] | None = None,
    require_spans: bool = True,
) -> LabeledDataset:
    """Read the gold records of `path`, skipping rows that are rejected or have no text or label.

    Args:
        path: The file.
        options: How to interpret it. `options.task` must name a task.
        lenient: Whether to skip invalid rows with a note, provided that they do not outnumber
            the records.
        mapping: The user's label mapping. Its integer keys name the class IDs of token tags and
            pair labels, and the other entries become `remaining_mapping`.
        require_spans: Whether to refuse a file in which no text has a span. Corrections may
            have none, as they can remove a model's entities.

    Raises:
        LayoutError: A row is invalid, no row is labeled, or the labels are ambiguous.
    """
    stream = read_rows(path, options)
    rows = []
    skipped_rows: dict[str, str] = {}
    for row in stream.rows:
        if is_rejected(row.fields):
            skipped_rows[row.location] = "rejected"
        else:
            rows.append(row)
    converter = AnnotationConverter(path, options, stream.layout, mapping or {})
    rows = converter.convert(rows)
    layout = converter.layout
    if options.has_sentence_labels:
        rows = list(documents.group_sentence_rows(rows, options))
    records, row_errors = _parse_records(rows, options, skipped_rows)

    if row_errors and not (lenient and len(records) >= len(row_errors)):
        location, reason = row_errors[0]
        raise LayoutError(
            "formats.invalid_row", layout, path=path, location=location, reason=reason
        )
    if not records:
        raise LayoutError("formats.no_labeled_rows", layout, path=path)
    if options.expects_spans and require_spans and not any(record.spans for record in records):
        raise LayoutError("annotations.no_spans", layout, path=path)
    notes = stream.notes + converter.notes
    if options.takes_pairs and _has_unit_scores(path, layout, records, rows):
        records = [*map(_scale_unit_score, records)]
        notes.append(Message("annotations.scaled_scores", path=path))
    notes += [
        Message("formats.skipped_invalid_row", path=path, location=location, reason=reason)
        for location, reason in row_errors
    ]
    return LabeledDataset(records, skipped_rows, layout, notes, dict(converter.mapping))


def _parse_records(
    rows: list[SourceRow], options: ReadOptions, skipped_rows: dict[str, str]
) -> tuple[list[Any], list[tuple[Message, Message]]]:
    """Return the records and each invalid row's location and error. Extend `skipped_rows`."""
    parse_record = RECORD_PARSERS[TASK_SPECS[options.task].output_type]
    if options.expects_spans and not any(options.spans_key in row.fields for row in rows):
        parse_record = parse_inline_tagged_text
    records = []
    row_errors = []
    for row in rows:
        try:
            texts = get_input_texts(parse_row_input(row, options))
            if record := parse_record(row.fields, options):
                records.append(record)
            else:
                skipped_rows[row.location] = "no_label" if all(map(str.strip, texts)) else "no_text"
        except UserError as error:
            row_errors.append((row.location, error.message))
    return records, row_errors


def _has_unit_scores(
    path: Path, layout: TableLayout, pairs: list[SentencePair], rows: list[SourceRow]
) -> bool:
    """Return whether the scores of `pairs` are on a scale from 0 to 1.

    Raises:
        LayoutError: The scores could be the class IDs of entailment labels.
    """
    # seqdemo's own records have a `scores` field, and are on its scale however low they are.
    if all(row.fields.keys() >= {"similarity", "scores"} for row in rows):
        return False
    scores = {pair.similarity for pair in pairs if pair.similarity is not None}
    if len(scores) < 2:
        return False
    if scores <= _NLI_CLASS_IDS:
        class_ids = [f"{score:.0f}" for score in sorted(scores)]
        raise LayoutError("formats.ambiguous_pair_labels", layout, path=path, class_ids=class_ids)
    return max(scores) <= 1


def _scale_unit_score(pair: SentencePair) -> SentencePair:
    if pair.similarity is None:
        return pair
    return replace(pair, similarity=round(pair.similarity * MAX_SIMILARITY, 6))
