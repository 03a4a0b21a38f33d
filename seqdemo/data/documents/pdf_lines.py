"""The lines and table cells of a PDF page, from the positions of its characters.

Lengths are measured along and across the writing direction, so rotation has no effect.
"""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median
from typing import Any

import regex

_LINE_END_HYPHEN = "\x02"  # PDFium's replacement for a hyphen and the line break after it
_LINE_PATTERN = regex.compile(r"[^\s\x02][^\r\n\x02]*\x02?")
_WORD_PATTERN = regex.compile(r"\S+")
_SCRIPT_CHANGE_PATTERN = regex.compile(r"\p{Hangul}[!-~]|[!-~]\p{Hangul}")
_BREAK_PATTERN = regex.compile(r"(?<=[^\s\x02]) ?\r\n ?(?=\S)")
_DIGIT_AFTER_LETTER_PATTERN = regex.compile(r"\p{L}{3}(?=\d)|\p{Hangul}(?=\d)")
_MAX_SUPERSCRIPT_SIZE_RATIO = 0.85
_MAX_FALLBACK_CHARACTERS = 3

# Gaps between words, in font sizes.
_MAX_LETTER_GAP = 0.1
_MAX_SCRIPT_GAP = 0.26  # word processors add up to a quarter between Hangul and Latin or digits
_MAX_SCRIPT_GAP_RATIO = 0.85  # to the median gap, which justification widens
_MIN_CELL_GAP = 1.2
# Only the gaps of a justified line are both wide and equal.
_MAX_JUSTIFIED_GAP = 3.0
_JUSTIFIED_GAP_TOLERANCE = 0.1


@dataclass(frozen=True, slots=True)
class Line:
    """A line, or the part of one in a table cell. Lengths are in points.

    Attributes:
        baseline: Its height on the page, increasing upward.
        follows_cell: Whether the previous line is the cell to its left.
        ends_with_space: Whether the file stores a space after `text`.
    """

    text: str
    left: float
    right: float
    first_word_width: float
    baseline: float
    font_size: float
    follows_cell: bool
    ends_with_space: bool


@dataclass(frozen=True)
class Page:
    """A page's `lines` in content order. `is_scanned` means that its content is not text."""

    lines: list[Line]
    width: float
    is_scanned: bool


@dataclass(frozen=True, slots=True)
class _Word:
    """A `text` without whitespace. PDFium infers the space after it unless `has_stored_space`."""

    text: str
    left: float
    right: float
    has_stored_space: bool


def extract_lines(text_page: Any, text: str) -> list[Line]:
    """Return the lines of PDFium's `text_page`, whose characters are `text`, in content order."""

    def replace_break(match: regex.Match[str]) -> str:  # PDFium breaks lines at superscripts too
        is_same_line = _is_beside(text_page, match.start() - 1, match.end())
        return " " * len(match[0]) if is_same_line else match[0]

    text = _BREAK_PATTERN.sub(replace_break, text)
    return [line for match in _LINE_PATTERN.finditer(text) for line in _read_line(text_page, match)]


def _is_beside(text_page: Any, index: int, next_index: int) -> bool:
    """Return whether the character at `next_index` is to the right of the one at `index`."""
    left, bottom, _, top = text_page.get_charbox(index, loose=True)
    next_left, next_bottom, _, next_top = text_page.get_charbox(next_index, loose=True)
    overlap = min(top, next_top) - max(bottom, next_bottom)
    return next_left > left and 2 * overlap > min(top - bottom, next_top - next_bottom)


def _find_word_ranges(text_page: Any, line_match: regex.Match[str]) -> Iterator[tuple[int, int]]:
    """Yield the offsets of each word of a line. A footnote's number is a word of its own."""
    for match in _WORD_PATTERN.finditer(line_match.string, *line_match.span()):
        digits = _DIGIT_AFTER_LETTER_PATTERN.finditer(match.string, *match.span())
        starts = [digit.end() for digit in digits if _is_superscript(text_page, digit.end())]
        yield from pairwise([match.start(), *starts, match.end()])


def _is_superscript(text_page: Any, index: int) -> bool:
    from pypdfium2 import raw

    size, previous_size = (raw.FPDFText_GetFontSize(text_page, i) for i in (index, index - 1))
    bottom, previous_bottom = (text_page.get_charbox(i, loose=True)[1] for i in (index, index - 1))
    return size < _MAX_SUPERSCRIPT_SIZE_RATIO * previous_size and bottom > previous_bottom


def _read_line(text_page: Any, line_match: regex.Match[str]) -> list[Line]:
    """Return the line that `line_match` covers, or one per cell if it is a row of a table."""
    from pypdfium2 import raw

    ranges = list(_find_word_ranges(text_page, line_match))
    sample_index, _ = max(ranges, key=lambda offsets: offsets[1] - offsets[0])
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(text_page, sample_index, matrix)
    scale = math.hypot(matrix.c, matrix.d)
    font_size = abs(raw.FPDFText_GetFontSize(text_page, sample_index)) * scale or 1.0
    angle = math.atan2(matrix.b, matrix.a)
    x = ctypes.c_double()
    y = ctypes.c_double()
    raw.FPDFText_GetCharOrigin(text_page, sample_index, x, y)
    baseline = y.value * math.cos(angle) - x.value * math.sin(angle)

    words = [_measure_word(text_page, line_match.string, *offsets, angle) for offsets in ranges]
    words = _restore_words(words, font_size)
    return [
        Line(
            text=_clean_text(" ".join(word.text for word in words[start:end])),
            left=words[start].left,
            right=words[end - 1].right,
            first_word_width=words[start].right - words[start].left,
            baseline=baseline,
            font_size=font_size,
            follows_cell=start > 0,
            ends_with_space=words[end - 1].has_stored_space,
        )
        for start, end in pairwise([0, *_find_cell_starts(words, font_size), len(words)])
    ]


def _measure_word(text_page: Any, text: str, start: int, end: int, angle: float) -> _Word:
    from pypdfium2 import raw

    boxes = [text_page.get_charbox(index, loose=True) for index in (start, end - 1)]
    positions = [
        x * math.cos(angle) + y * math.sin(angle) for box in boxes for x, y in (box[:2], box[2:])
    ]
    following = text[end : end + 1]  # a digit is a footnote's number, which must stay apart
    has_space = following == " " or following.isdigit()
    has_stored_space = has_space and not raw.FPDFText_IsGenerated(text_page, end)
    return _Word(text[start:end], min(positions), max(positions), has_stored_space)


def _restore_words(words: list[_Word], font_size: float) -> list[_Word]:
    """Remove the spaces that PDFium inferred inside words, as in `SK텔레콤` and `Erdoğan`."""
    # A glyph from a fallback font may be drawn after the rest of its line.
    late_words = [after for before, after in pairwise(words) if after.left < before.left]
    is_reordered = any(len(word.text) <= _MAX_FALLBACK_CHARACTERS for word in late_words)
    if is_reordered:
        words = sorted(words, key=lambda word: word.left)
    gaps = _measure_gaps(words, font_size)
    max_script_gap = max(_MAX_SCRIPT_GAP, _MAX_SCRIPT_GAP_RATIO * median(gaps or [0]))
    restored = words[:1]
    for gap, word in zip(gaps, words[1:], strict=True):
        before = restored[-1]
        is_script_gap = (
            not before.has_stored_space
            and abs(gap) < min(max_script_gap, _MIN_CELL_GAP / 2)
            and _SCRIPT_CHANGE_PATTERN.match(before.text[-1] + word.text[0])
        )
        if is_script_gap or (is_reordered and abs(gap) < _MAX_LETTER_GAP):
            restored[-1] = replace(word, text=before.text + word.text, left=before.left)
        else:
            restored.append(word)
    return restored


def _measure_gaps(words: list[_Word], font_size: float) -> list[float]:
    return [(after.left - before.right) / font_size for before, after in pairwise(words)]


def _find_cell_starts(words: list[_Word], font_size: float) -> list[int]:
    """Return the index of each word that starts a table cell, other than the first."""
    gaps = _measure_gaps(words, font_size)
    is_justified = (
        len(gaps) > 1
        and max(gaps) < _MAX_JUSTIFIED_GAP
        and max(gaps) - min(gaps) < _JUSTIFIED_GAP_TOLERANCE
    )
    has_list_marker = not any(map(str.isalpha, words[0].text))
    return [
        index
        for index, gap in enumerate(gaps, 1)
        if gap > _MIN_CELL_GAP and not is_justified and not (index == 1 and has_list_marker)
    ]


def _clean_text(text: str) -> str:
    """Restore a final hyphen, combine surrogate pairs, and replace glyphs that have no Unicode."""
    text = text.replace(_LINE_END_HYPHEN, "-")
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return regex.sub(r"[\p{Cc}\ufffe\uffff]", "\ufffd", text)
