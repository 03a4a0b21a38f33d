"""Documents with sentence labels, stored as parallel lists or as one sentence per row."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from seqdemo.data.formats.field_paths import find_key
from seqdemo.data.formats.rows import DOCUMENT_ID_KEYS, ReadOptions, SourceRow
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.spans import join_tagged_texts
from seqdemo.errors import Message


def parse_sentence_lists(row: SourceRow, options: ReadOptions) -> SourceRow:
    """Convert a row's `sentences` and `labels` lists to a text with spans, unless it has a text."""
    sentences = row.fields.get("sentences")
    if "text" in row.fields or not isinstance(sentences, list):
        return row
    labels = row.fields.get("labels") if options.labeled else [""] * len(sentences)
    if not isinstance(labels, list) or len(labels) != len(sentences):
        return replace(row, error_message=Message("formats.invalid_sentence_labels"))
    return replace(row, fields=_build_document(zip(sentences, labels, strict=True)))


def group_sentence_rows(rows: list[SourceRow], options: ReadOptions) -> Iterator[SourceRow]:
    """Merge consecutive rows with one document ID into a row with a text and spans.

    An empty ID continues the previous document. Rows that are already documents pass through.
    """
    valid_rows = [row for row in rows if not row.error_message]
    fields = valid_rows[0].fields if valid_rows else {}
    text_key, label_key, id_key = (
        find_key(fields, keys)
        for keys in (options.text_keys[0], options.label_keys, DOCUMENT_ID_KEYS)
    )
    if not text_key or not label_key or "spans" in fields or isinstance(fields[label_key], list):
        yield from rows
        return
    if not id_key:
        yield replace(rows[0], error_message=Message("formats.missing_document_id"))
        return
    yield from (row for row in rows if row.error_message)
    current_id = None

    def get_document_id(row: SourceRow) -> object:
        nonlocal current_id
        if row.fields.get(id_key) not in ("", None):
            current_id = row.fields[id_key]
        return current_id

    for _, group in groupby(valid_rows, get_document_id):
        sentence_rows = list(group)
        document = _build_document(
            (row.fields.get(text_key), row.fields.get(label_key)) for row in sentence_rows
        )
        aliases = {text_key: document["text"], label_key: document["spans"]}
        yield replace(sentence_rows[0], fields=document | aliases)


def _build_document(labeled_sentences: Iterable[tuple[object, object]]) -> dict[str, object]:
    sentences = []
    for cells in labeled_sentences:
        text, label = ("" if cell is None else str(cell).strip() for cell in cells)
        if text:
            sentences.append(TaggedText(text, [Span(0, len(text), label)] if label else []))
    return join_tagged_texts(sentences, " ").to_dict()
