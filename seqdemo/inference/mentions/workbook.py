"""Recover the predictions in a workbook of rows and mentions, so that no model has to run again."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import regex

from seqdemo.data.formats.reading import read_rows
from seqdemo.data.formats.rows import ReadOptions, SourceRow, join_text_cells
from seqdemo.data.formats.xlsx import list_sheet_names
from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.data.spooling import Spool
from seqdemo.data.topics import NEWS_TOPICS
from seqdemo.errors import UserError
from seqdemo.inference.batch.combined import MENTIONS_SHEET, ROWS_SHEET
from seqdemo.inference.mentions.table import MentionCollector, get_topic


@dataclass(frozen=True)
class SavedRows:
    """The `rows` of an exported workbook by column name, and the `collector` of their mentions."""

    rows: Spool[dict[str, Any]]
    collector: MentionCollector

    @classmethod
    def read(cls, path: Path, text_columns: list[str]) -> Self | None:
        """Return the content of `path`, or None if it is not a workbook with both sheets.

        Args:
            path: Any input.
            text_columns: The names of the columns that were joined into one text, if several were.

        Raises:
            UserError: A row's text or spans were edited, so that they no longer match.
        """
        is_workbook = path.suffix.lower() == ".xlsx" and path.is_file()
        if not is_workbook or not {ROWS_SHEET, MENTIONS_SHEET} <= set(list_sheet_names(path)):
            return None
        options = ReadOptions("ner", False, text_column="1", header_row=1, sheet=ROWS_SHEET)
        rows = Spool(read_rows(path, options).rows)
        topic_records = filter(None, map(_parse_topic_record, rows))
        topics = next((list(record.scores) for record in topic_records), [])
        # The scores are in the order of the network's outputs, and the columns in that of its card.
        collector = MentionCollector(NEWS_TOPICS if set(topics) == set(NEWS_TOPICS) else topics)
        for index, row in enumerate(rows):
            if spans := _get_result_cell(row, "(?:entities_)?spans"):
                topic = get_topic(_parse_topic_record(row))
                collector.add(index, _parse_record(path, row, spans, text_columns), topic)
        return cls(Spool(row.cells for row in rows), collector)


def _get_result_cell(row: SourceRow, column_pattern: str) -> str:
    """Return the last matching cell, as result columns follow the input's own, or else ""."""
    names = (
        name
        for name in reversed(row.cells)
        if regex.fullmatch(f"(?:predicted_)*{column_pattern}", name)
    )
    return str(row.cells.get(next(names, ""), ""))


def _parse_topic_record(row: SourceRow) -> ClassifiedText | None:
    """Return the topic of `row`, without its text, or None if it has no valid one."""
    try:
        scores = dict(json.loads(_get_result_cell(row, "topics_scores")))
    except (ValueError, TypeError):
        return None
    is_unsure = _get_result_cell(row, "topics_unsure").casefold() == "true"
    return ClassifiedText("", _get_result_cell(row, "topics_label") or None, scores, is_unsure)


def _parse_record(path: Path, row: SourceRow, cell: str, text_columns: list[str]) -> TaggedText:
    """Return the spans in `cell`, with the text of `row` that they index."""
    try:
        items = json.loads(cell)
        spans = [Span(item["start"], item["end"], str(item["label"])) for item in items]
        for text in _list_candidate_texts(row, text_columns):
            if all(text[item["start"] : item["end"]] == item["text"] for item in items):
                return TaggedText(text, spans)
    except (ValueError, KeyError, TypeError):
        pass
    raise UserError("mentions.edited_row", path=path, location=row.location)


def _list_candidate_texts(row: SourceRow, text_columns: list[str]) -> Iterator[str]:
    if any(text_columns):
        yield join_text_cells(row.cells.get(name) for name in text_columns)
    if "text" in row.cells:
        yield str(row.cells["text"])
    yield from map(str, row.cells.values())
