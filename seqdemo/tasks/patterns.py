"""Addition of the entities that patterns find (EMAIL, PHONE, URL) to a tagger's predictions."""

import hashlib
from bisect import bisect_right
from dataclasses import replace
from operator import attrgetter

from seqdemo.data.contact_patterns import CONTACT_LABELS, find_contact_spans, merge_spans
from seqdemo.data.entity_types import is_standard_type
from seqdemo.data.records import Span, TaggedText
from seqdemo.models.card import ModelCard

# Short enough that hundreds of phone numbers share a key, so a card does not reveal one.
_KEY_HEX_DIGITS = 5


def compute_exception_key(text: str, span: Span) -> str:
    """Return the key of the value `span` covers in `text`, for `ModelCard.pattern_exceptions`."""
    value = text[span.start : span.end].casefold()
    return hashlib.sha256(value.encode(errors="replace")).hexdigest()[:_KEY_HEX_DIGITS]


def apply_patterns(card: ModelCard, records: list[TaggedText]) -> list[TaggedText]:
    """Return `records` with the spans of `card.pattern_labels` added.

    A match replaces the predicted spans that it overlaps, unless it is one of the card's
    exceptions or a span of a user's own type covers it.
    """
    if not card.pattern_labels:
        return records
    return [_add_matches(card, record) for record in records]


def _add_matches(card: ModelCard, record: TaggedText) -> TaggedText:
    matches = [
        span
        for span in find_contact_spans(record.text)
        if span.label in card.pattern_labels
        and compute_exception_key(record.text, span) not in card.pattern_exceptions
        and not _is_covered_by_custom_type(record, span)
    ]
    return replace(record, spans=merge_spans(matches, record.spans)) if matches else record


def _is_covered_by_custom_type(record: TaggedText, match: Span) -> bool:
    index = bisect_right(record.spans, match.start, key=attrgetter("start"))
    if not index:
        return False
    span = record.spans[index - 1]
    is_built_in = is_standard_type(span.label) or span.label in CONTACT_LABELS
    return span.end >= match.end and not is_built_in
