"""Convert the span offsets of browser-based annotation tools to code points."""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import regex

SpanDict = dict[str, Any]

_AMBIGUOUS_CHARACTER_PATTERN = regex.compile(r"[\U00010000-\U0010ffff]|\r\n")
_GRAPHEME_PATTERN = regex.compile(r"\X")
# Whitespace, or a word's interior. A Korean name ends inside a word, before its particle.
_MISALIGNED_START_PATTERN = regex.compile(r"\s|(?<=\w)\w")
_MISALIGNED_END_PATTERN = regex.compile(r"(?<=\s)|(?<=\w)[^\W\p{Hangul}]")
_SPLIT_CHARACTER_PATTERN = regex.compile(r"[\p{M}\u1160-\u11ff]")  # never starts a character
_INVALID_SPAN_COST = 10  # far more than that of a span with two misaligned ends
# Offsets refer to the composed text only if the stored text makes them invalid.
_COMPOSED_SPAN_COST = 2


@dataclass(frozen=True)
class _OffsetUnit:
    """How a tool counts characters.

    Attributes:
        is_utf16: Whether an emoji or other supplementary character counts twice, as in JavaScript.
        merges_crlf: Whether CRLF counts once, as in HTML.
        is_composed: Whether the offsets were counted before the text was decomposed (NFD).
    """

    is_utf16: bool
    merges_crlf: bool
    is_composed: bool

    def convert_spans(self, text: str, spans: list[SpanDict]) -> list[SpanDict] | None:
        """Return `spans` in code points, or None if an offset is not a character boundary."""
        code_point_offsets = {0: 0}
        offset = 0
        index = 0
        for grapheme in _GRAPHEME_PATTERN.findall(text):
            is_merged = self.merges_crlf if grapheme == "\r\n" else self.is_composed
            for characters in [grapheme] if is_merged else grapheme:
                offset += self._count_units(characters)
                index += len(characters)
                code_point_offsets[offset] = index
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            return [
                span | {key: code_point_offsets[int(span[key])] for key in ("start", "end")}
                for span in spans
            ]
        return None

    def _count_units(self, characters: str) -> int:
        if len(characters) > 1:
            characters = unicodedata.normalize("NFC", characters.removeprefix("\r"))
        if self.is_utf16:
            return len(characters.encode("utf-16-le", "surrogatepass")) // 2
        return len(characters)


# Code points come first, so that they win a tie.
_OFFSET_UNITS = [_OffsetUnit(*flags) for flags in product((False, True), repeat=3)]


def has_ambiguous_offsets(text: str, spans: list[SpanDict]) -> bool:
    """Return whether tools disagree on the offsets in `text`, and `spans` do not settle it."""
    is_composed = unicodedata.is_normalized("NFC", text)
    if is_composed and not _AMBIGUOUS_CHARACTER_PATTERN.search(text):
        return False
    with suppress(KeyError, TypeError):
        return any(text[span["start"] : span["end"]] != span["text"] for span in spans)
    return True


def matches_span_text(actual: str, expected: str) -> bool:
    """Compare a span's text with the file's copy, in which Label Studio escapes line breaks."""
    return actual == expected or actual.split() in (
        expected.split(),
        expected.replace("\\n", "\n").split(),
    )


def convert_offsets(texts_with_spans: list[tuple[str, list[SpanDict]]]) -> list[list[SpanDict]]:
    """Return each text's spans in code points.

    If a text's spans have a copy of their text, the unit is the one that matches it. Otherwise it
    is the one under which most of the whole file's spans start and end at word boundaries.
    """
    costs_by_text = [
        {unit: _compute_cost(text, spans, unit) for unit in _OFFSET_UNITS}
        for text, spans in texts_with_spans
    ]
    file_costs = Counter[_OffsetUnit]()
    for costs in costs_by_text:
        file_costs.update(costs)
    converted_spans = []
    for (text, spans), costs in zip(texts_with_spans, costs_by_text, strict=True):
        has_copies = all(isinstance(span.get("text"), str) for span in spans)
        unit = min(_OFFSET_UNITS, key=(costs if has_copies else file_costs).__getitem__)
        converted_spans.append(unit.convert_spans(text, spans) or spans)
    return converted_spans


def _compute_cost(text: str, spans: list[SpanDict], unit: _OffsetUnit) -> int:
    """Return a measure of how implausible `spans` are if their offsets are in `unit`."""
    converted_spans = unit.convert_spans(text, spans)
    if converted_spans is None:
        return _INVALID_SPAN_COST * len(spans)
    is_recomposed = unit.is_composed and not unicodedata.is_normalized("NFC", text)
    cost = 0
    for span in converted_spans:
        start = span["start"]
        end = span["end"]
        if isinstance(span.get("text"), str):
            cost += 0 if matches_span_text(text[start:end], span["text"]) else _INVALID_SPAN_COST
        elif any(_SPLIT_CHARACTER_PATTERN.match(text, offset) for offset in (start, end)):
            cost += _INVALID_SPAN_COST
        elif is_recomposed:
            cost += _COMPOSED_SPAN_COST
        else:
            cost += _MISALIGNED_START_PATTERN.match(text, start) is not None
            cost += _MISALIGNED_END_PATTERN.match(text, end) is not None
    return cost
