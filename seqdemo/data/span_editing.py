"""Operations for correcting one span of a tagged text."""

from bisect import bisect_left, bisect_right
from dataclasses import replace

import regex

from seqdemo.data.language import find_sentence_boundaries
from seqdemo.data.line_wrapping import FILLER, strip_offsets, unwrap_lines
from seqdemo.data.normalization import GRAPHEME_PATTERN, UNSPLITTABLE_PATTERN, find_paragraphs
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.spans import join_tagged_texts, slice_tagged_text

# A tagger never splits a Latin word, a number or a grapheme, so a correction must not either.
_UNIT_PATTERN = regex.compile(rf"(?:{UNSPLITTABLE_PATTERN}\p{{M}}*)+|(?=\S){GRAPHEME_PATTERN}")
_MAX_CONTEXT_CHARACTERS = 500  # searched for units on each side of a selection
_MAX_PHRASE_CANDIDATES = 50


def snap_selection(
    text: str, start: int, end: int, shifts: tuple[int, int] = (0, 0)
) -> tuple[int, int] | None:
    """Expand `text[start:end]` to whole units, and trim the whitespace at its ends.

    Args:
        text: The whole text.
        start: The start offset of the selection.
        end: Its exclusive end offset.
        shifts: The number of units by which to move the start and the end afterwards.

    Returns:
        The new offsets, or None if they are out of range or cover no unit.
    """
    window_start = max(0, start - _MAX_CONTEXT_CHARACTERS)
    units = list(_UNIT_PATTERN.finditer(text, window_start, end + _MAX_CONTEXT_CHARACTERS))
    start_shift, end_shift = shifts
    start_index = bisect_right(units, start, key=lambda unit: unit.end()) + start_shift
    end_index = bisect_left(units, end, key=lambda unit: unit.start()) + end_shift
    if not 0 <= start_index < end_index <= len(units):
        return None
    return units[start_index].start(), units[end_index - 1].end()


def locate_phrase(
    text: str, phrase: str, anchor_offset: int, existing_spans: list[Span]
) -> tuple[int, int] | None:
    """Return the snapped offsets of the best occurrence of `phrase` in `text`, if any.

    In order of priority, the best one consists of whole units, overlaps none of
    `existing_spans`, and is nearest to `anchor_offset`.
    """
    words = (f"{FILLER}*+".join(map(regex.escape, word)) for word in phrase.split())
    pattern = rf"[\s{FILLER}]++".join(words)
    if not pattern:
        return None
    candidates = [
        match.span()
        for searched_text in dict.fromkeys([text, unwrap_lines(text)])
        for match in regex.finditer(pattern, searched_text)
    ]
    if not candidates:
        return None
    candidates.sort(key=lambda offsets: abs(offsets[0] - anchor_offset))

    def rank_candidate(offsets: tuple[int, int]) -> tuple[bool, bool]:
        splits_unit = snap_selection(text, *offsets) != offsets
        return splits_unit, bool(find_overlapping_spans(existing_spans, *offsets))

    return snap_selection(text, *min(candidates[:_MAX_PHRASE_CANDIDATES], key=rank_candidate))


def find_overlapping_spans(spans: list[Span], start: int, end: int) -> list[Span]:
    """Return the spans that overlap the range from `start` to `end`."""
    return [span for span in spans if span.start < end and start < span.end]


def find_enclosing_sentence(record: TaggedText, start: int, end: int) -> tuple[int, int]:
    """Return the offsets of the sentences that overlap a range, without surrounding whitespace.

    Sentence boundaries inside a span are ignored. If the wrapped lines of the sentences would not
    be recognized as such without their context, the result is the whole paragraph.
    """
    text = unwrap_lines(record.text)
    if record.sentences:
        boundaries = [offset for offset, _ in record.sentences]
    else:
        boundaries = find_sentence_boundaries(text)
    inner_offsets = {offset for span in record.spans for offset in range(span.start + 1, span.end)}
    boundaries = [offset for offset in boundaries if offset not in inner_offsets]
    sentence_start = max((offset for offset in boundaries if offset <= start), default=0)
    sentence_end = min((offset for offset in boundaries if offset >= end), default=len(text))
    start, end = strip_offsets(text, sentence_start, sentence_end)
    if unwrap_lines(record.text[start:end]) == text[start:end]:
        return start, end
    paragraphs = [
        offsets for offsets in find_paragraphs(text) if offsets[0] < end and start < offsets[1]
    ]
    return strip_offsets(text, paragraphs[0][0], paragraphs[-1][1])


def replace_spans(record: TaggedText, start: int, end: int, new_span: Span | None) -> TaggedText:
    """Remove the spans that overlap the range from `start` to `end`, and add `new_span` if any."""
    overlapping_spans = set(find_overlapping_spans(record.spans, start, end))
    spans = [span for span in record.spans if span not in overlapping_spans]
    if new_span:
        spans.append(new_span)
    return replace(record, spans=sorted(spans, key=lambda span: span.start))


def splice_sentence(record: TaggedText, start: int, sentence: TaggedText) -> TaggedText:
    """Replace the spans of the sentence at offset `start` with those of `sentence`."""
    prefix = slice_tagged_text(record, 0, start)
    suffix = slice_tagged_text(record, start + len(sentence.text), len(record.text))
    return replace(join_tagged_texts([prefix, sentence, suffix]), sentences=record.sentences)
