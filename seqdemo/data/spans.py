"""Slice, join and query tagged texts, keeping their offsets consistent."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from operator import attrgetter

from seqdemo.data.records import Record, Span, TaggedText

_MAX_PREVIEW_CHARACTERS = 600


def get_majority_label(record: TaggedText, start: int, end: int) -> str:
    """Return the label that covers the most characters from `start` to `end`, or "" if none."""
    start_index = bisect_right(record.spans, start, key=attrgetter("end"))
    end_index = bisect_left(record.spans, end, key=attrgetter("start"))
    character_counts = Counter[str]()
    for span in record.spans[start_index:end_index]:
        character_counts[span.label] += min(end, span.end) - max(start, span.start)
    return max(character_counts, key=character_counts.__getitem__, default="")


def slice_tagged_text(record: TaggedText, start: int, end: int) -> TaggedText:
    """Return `record.text[start:end]` with the spans and sentences that start in that range."""
    start_index = bisect_left(record.spans, start, key=attrgetter("start"))
    end_index = bisect_left(record.spans, end, key=attrgetter("start"))
    spans = _shift_spans(record.spans[start_index:end_index], -start)
    sentences = record.sentences
    if sentences:
        sentences = sentences[bisect_left(sentences, (start,)) : bisect_left(sentences, (end,))]
        sentences = [(offsets[0] - start, offsets[1] - start) for offsets in sentences]
    return TaggedText(record.text[start:end], spans, sentences)


def truncate_record(record: Record, max_characters: int = _MAX_PREVIEW_CHARACTERS) -> Record:
    """Shorten a long tagged text for display. A span that crosses the limit is kept whole."""
    if not isinstance(record, TaggedText) or len(record.text) <= max_characters:
        return record
    span_ends = (span.end for span in record.spans if span.start < max_characters)
    prefix = slice_tagged_text(record, 0, max([max_characters, *span_ends]))
    return replace(prefix, text=f"{prefix.text}…")


def join_tagged_texts(records: Iterable[TaggedText], separator: str = "") -> TaggedText:
    """Concatenate `records`, shifting the offsets of their spans and sentences."""
    texts: list[str] = []
    spans: list[Span] = []
    sentences: list[tuple[int, int]] | None = None
    offset = 0
    for record in records:
        texts.append(record.text)
        spans += _shift_spans(record.spans, offset)
        if record.sentences is not None:
            sentences = sentences or []
            sentences += [(start + offset, end + offset) for start, end in record.sentences]
        offset += len(record.text) + len(separator)
    return TaggedText(separator.join(texts), spans, sentences)


def _shift_spans(spans: list[Span], offset: int) -> list[Span]:
    if not offset:
        return spans
    return [replace(span, start=span.start + offset, end=span.end + offset) for span in spans]
