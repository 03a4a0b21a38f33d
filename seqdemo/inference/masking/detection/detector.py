"""The combination of all detectors, in order of precedence."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from seqdemo.data.contact_patterns import merge_spans
from seqdemo.data.documents.collection import INPUT_SUFFIXES
from seqdemo.data.entity_types import LOCATION_TYPES, get_canonical_type, is_person_type
from seqdemo.data.records import Span
from seqdemo.inference.masking.detection import numbers
from seqdemo.inference.masking.detection.columns import (
    classify_cell,
    get_column_type,
    is_common_column_name,
    is_impersonal_number,
)
from seqdemo.inference.masking.detection.korean_addresses import find_korean_addresses
from seqdemo.inference.masking.detection.korean_names import find_korean_names
from seqdemo.inference.masking.detection.mail_addresses import find_mail_addresses
from seqdemo.inference.masking.detection.person_tagging import tag_entities
from seqdemo.inference.masking.value_types import ADDRESS, EMAIL, PERSON
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback

_BLANK = "\0"  # replaces what was found, so that later patterns neither match nor cross it
_LETTER_PATTERN = regex.compile(r"\p{L}")
_SUFFIX_PATTERN = regex.compile(r"(?i)\L<suffixes>(?:\.gz)?$", suffixes=INPUT_SUFFIXES)
_NAME_SEPARATOR_PATTERN = regex.compile(r"[_/\\]|(?<=\p{L})[-.](?=\p{L})")


class Field(NamedTuple):
    """A folded text to search, its column, and whether it names a file, sheet or column."""

    text: str
    column: str = ""
    is_name: bool = False


def detect_values(
    fields: list[Field], model: Model | None, progress: ProgressCallback
) -> list[list[Span]]:
    """Return the disjoint spans of personal data in each field, labeled with their types.

    Without a `model`, only the patterns run.
    """
    cell_spans = [classify_cell(field.text, field.column) for field in fields]
    texts = [
        "" if span else _prepare_text(field) for field, span in zip(fields, cell_spans, strict=True)
    ]
    entities_by_text: dict[str, list[Span]] = {}
    if model:
        tagged_texts = [*dict.fromkeys(filter(_LETTER_PATTERN.search, texts))]
        entity_lists = tag_entities(model, tagged_texts, progress)
        entities_by_text = dict(zip(tagged_texts, entity_lists, strict=True))
    return [
        [span] if span else _detect_in_text(field, text, entities_by_text.get(text, []))
        for field, span, text in zip(fields, cell_spans, texts, strict=True)
    ]


def _prepare_text(field: Field) -> str:
    """Return the text of `field` as prose of the same length."""
    text = field.text
    if is_impersonal_number(text, field.column):
        return " " * len(text)
    if not field.is_name:
        return text
    if is_common_column_name(text):
        return " " * len(text)
    stem = _SUFFIX_PATTERN.sub("", text)
    return _NAME_SEPARATOR_PATTERN.sub(" ", stem).ljust(len(text))


def _detect_in_text(field: Field, text: str, entities: list[Span]) -> list[Span]:
    # Deferred, as compiling their patterns would delay the server's start.
    from seqdemo.inference.masking.detection.latin_addresses import find_latin_addresses
    from seqdemo.inference.masking.detection.latin_names import find_latin_names

    people = [span for span in entities if is_person_type(span.label)]
    locations = [span for span in entities if get_canonical_type(span.label) in LOCATION_TYPES]
    spans: list[Span] = []

    def add_spans(candidates: Iterable[Span]) -> None:
        nonlocal spans, text
        if new_spans := list(_join_overlaps(candidates)):
            spans = merge_spans(spans, new_spans)
            text = _blank_spans(text, spans)

    add_spans(Span(*offsets, EMAIL) for offsets in find_mail_addresses(field.text))
    if numbers.has_long_number(text):
        unblanked_text = text
        add_spans(numbers.find_formatted_numbers(text))
        add_spans(numbers.find_labeled_numbers(text))
        add_spans(numbers.find_valid_phone_numbers(text))
        add_spans(
            numbers.find_plausible_numbers(text, unblanked_text, get_column_type(field.column))
        )
    addresses = [*find_korean_addresses(text), *find_latin_addresses(text, people, locations)]
    add_spans(Span(*offsets, ADDRESS) for offsets in addresses)
    names = [*find_korean_names(text, people, locations), *find_latin_names(text, people)]
    add_spans(Span(*offsets, PERSON) for offsets in names)
    return spans


def _join_overlaps(spans: Iterable[Span]) -> Iterator[Span]:
    """Yield the union of each group of overlapping `spans`, with the label of its first."""
    joined = None
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined.end:
            joined = Span(joined.start, max(joined.end, span.end), joined.label)
            continue
        if joined:
            yield joined
        joined = span
    if joined:
        yield joined


def _blank_spans(text: str, spans: list[Span]) -> str:
    fragments = []
    offset = 0
    for span in spans:
        fragments += [text[offset : span.start], _BLANK * (span.end - span.start)]
        offset = span.end
    return "".join([*fragments, text[offset:]])
