"""Parse one field's classes, tags or spans, in any of the tools' notations."""

from collections.abc import Iterator
from typing import Any

from seqdemo.data.formats.field_paths import (
    SPAN_FIELD_KEYS,
    Fields,
    decode_cell,
    find_key,
    normalize_fields,
)
from seqdemo.data.formats.rows import normalize_column_name

_MIN_POSITIVE_SCORE = 0.5  # of a class in spaCy's `cats`


def parse_class_labels(value: Any) -> list[Any]:
    """Return the classes in a plain label, a list of them, or an object."""
    decoded_value = decode_cell(value)
    match decoded_value:
        case {"label": label}:  # KLUE-STS
            return [label]
        case {"choices": list(labels)} | list(labels):
            return labels
        case dict(scores) if all(isinstance(score, int | float) for score in scores.values()):
            return [label for label, score in scores.items() if score >= _MIN_POSITIVE_SCORE]
    return [] if value is None else [value]


def parse_tags(value: Any) -> list[str]:
    """Return the tags in a list or a space-separated string."""
    value = decode_cell(value)
    if isinstance(value, str):
        return value.split()
    if isinstance(value, list) and all(isinstance(tag, str | int) for tag in value):
        return [str(tag).strip() for tag in value]
    return []


def is_span_list(value: Any) -> bool:
    """Return whether `value` is, or spells, a list whose first item is a span."""
    match decode_cell(value):
        case [[int(), int(), *_], *_]:
            return True
        case [dict(span), *_]:
            return any(normalize_column_name(str(key)) in SPAN_FIELD_KEYS["start"] for key in span)
    return False


def parse_spans(fields: Fields, spans_key: str) -> Any:
    """Return the row's span dicts, "" if it is unlabeled, or an invalid value unchanged."""
    value = decode_cell(fields.get(spans_key))
    if isinstance(value, list):
        return [span for item in value for span in _convert_span(item)]
    if value not in (None, ""):
        return value
    # Prodigy and Label Studio omit the field from an annotated text that has no spans.
    is_annotated = fields.get("answer") == "accept" or bool(fields.get("annotator"))
    return [] if is_annotated and (spans_key, value) != ("spans", "") else ""


def _convert_span(item: Any) -> Iterator[Any]:
    """Yield one span dict per label of `item`, or `item` itself if it is invalid."""
    match item:
        case {"answer": "reject"}:
            return
        case {"start": _, "end": _, "label": str()}:
            yield item
        case [start, end, label]:
            yield {"start": start, "end": end, "label": label}
        case dict():
            fields = normalize_fields({str(key): value for key, value in item.items()})
            span = {
                name: fields[key]
                for name, keys in SPAN_FIELD_KEYS.items()
                if (key := find_key(fields, keys))
            }
            labels = span.get("label")
            if not isinstance(labels, list):
                labels = [labels]
            yield from (span | {"label": label} for label in labels or [None])
        case _:
            yield item
