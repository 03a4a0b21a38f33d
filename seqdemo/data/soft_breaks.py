"""Classification of line breaks: a soft one was inserted to fit a width, and a hard one typed."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean

import regex

from seqdemo.data.language import PREFIX_ABBREVIATION, is_written_in
from seqdemo.data.markup import find_addresses
from seqdemo.data.morphology import find_breaks_inside_words

_NEARBY_LINE_COUNT = 2  # on each side of a line; the widest of them estimates the margin
_MAX_WRAP_COLUMNS = 200
# A proportional font or a person wraps unevenly. The larger of these two tolerances applies.
_TOLERANCE_FRACTION = 0.15
_TOLERANCE_COLUMNS = 10
# A line that was cut inside a word was full. One that is much shorter than the next is a headline.
_MAX_NEXT_LINE_RATIO = 1.5
_MAX_NAME_WORDS = 3
_MIN_KOREAN_PROSE_COLUMNS = 22
# From this many consecutive lines on, the fraction of full ones distinguishes prose from a list.
_MIN_SAMPLE_LINES = 4
_MIN_FULL_FRACTION = 0.75
_MIN_PROSE_FRACTION = 0.5
# Korean that is wrapped at any character has about 70% of its breaks inside words. In Korean that
# is wrapped at spaces, 3% of the breaks appear to be.
_MIN_INSIDE_WORD_FRACTION = 0.3

_WIDE_PATTERN = regex.compile(r"\p{East_Asian_Width=Wide}+")
_ZERO_WIDTH_PATTERN = regex.compile(r"[\p{M}\p{Cf}\u1160-\u11ff]+")
_LOWERCASE_START_PATTERN = regex.compile(r"""["'“‘(]?\p{Ll}++(?!\p{Lu})""")  # but not "iPhone"
# A shorter word, such as "of" or "de", is common in names and job titles.
_LOWERCASE_WORD_PATTERN = regex.compile(r"(?<!\S)\p{Ll}{3,}+(?![\w@]|\.\w|:/)")
_INNER_PERIOD_PATTERN = regex.compile(r"""(?:\b\p{Ll}{3,}+|\p{Hangul})\.["'’”)]* """)
# These are matched backward from the end of a line.
_FINAL_PERIOD_PATTERN = regex.compile(r"""(?r)(?<!\.)[.。]["'’”)]*""")
_FINAL_MARK_PATTERN = regex.compile(r"""(?r)[!?:]["'’”)]*""")
_ABBREVIATION_PATTERN = regex.compile(rf"(?r)\b(?:{PREFIX_ABBREVIATION}|\p{{Lu}}\p{{Ll}}?)\.")


@dataclass(frozen=True, slots=True)
class Line:
    """A line's `text`, from offset `start`, without its quote markers and outer whitespace.

    Attributes:
        quote_depth: The number of `>` markers before the text.
        columns: The display width of the line, including its indentation and markers.
    """

    text: str
    start: int
    quote_depth: int
    columns: int


@dataclass(slots=True)
class LineBreak:
    """A break between the lines `before` and `after`, with the evidence that it is soft.

    Attributes:
        is_forced: Whether the first word of `after` would have crossed the margin in `before`.
        is_full: Whether it would have come within the tolerance of the margin.
        continues_in_lowercase: Whether `after` starts with a lowercase word.
        is_inside_word: Whether the break splits a Korean word.
    """

    before: Line
    after: Line
    is_forced: bool
    is_full: bool
    continues_in_lowercase: bool
    is_inside_word: bool = False
    is_soft: bool = False


def count_columns(text: str) -> int:
    """Return the width of `text` in a monospaced font, where a Hangul syllable takes 2 columns."""
    if text.isascii():
        return len(text)
    visible_text = _ZERO_WIDTH_PATTERN.sub("", text)
    return len(visible_text) + sum(map(len, _WIDE_PATTERN.findall(visible_text)))


def find_soft_breaks(block: list[Line]) -> list[LineBreak]:
    """Return the soft breaks between the consecutive, non-blank lines of `block`."""
    breaks = [_measure_break(block, index) for index in range(len(block) - 1)]
    for is_terminated, group in groupby(breaks, _follows_terminator):
        if not is_terminated:
            _classify_unterminated_breaks(list(group))

    # A sentence can end exactly at the margin, and a period can belong to an abbreviation.
    was_soft = [False, *(line_break.is_soft for line_break in breaks), False]
    for index, line_break in enumerate(breaks):
        if _follows_terminator(line_break):
            is_in_wrapped_text = was_soft[index] or was_soft[index + 2]
            line_break.is_soft = (line_break.is_full and is_in_wrapped_text) or (
                line_break.continues_in_lowercase and not line_break.before.text.endswith(":")
            )

    soft_breaks = [line_break for line_break in breaks if line_break.is_soft]
    korean_breaks = list(filter(_may_split_korean_word, soft_breaks))
    inside_word_count = sum(line_break.is_inside_word for line_break in korean_breaks)
    if inside_word_count < _MIN_INSIDE_WORD_FRACTION * len(korean_breaks):
        for line_break in korean_breaks:
            line_break.is_inside_word = False
    return soft_breaks


def _measure_break(block: list[Line], index: int) -> LineBreak:
    before, after = block[index : index + 2]
    nearby_lines = block[max(0, index - _NEARBY_LINE_COUNT) : index + _NEARBY_LINE_COUNT + 1]
    # A line of one word, such as a URL, can overflow the margin.
    margin = max((line.columns for line in nearby_lines if " " in line.text), default=0)
    next_word = after.text.split(maxsplit=1)[0]
    overflow = before.columns + 1 + count_columns(next_word) - margin
    tolerance = max(_TOLERANCE_FRACTION * margin, _TOLERANCE_COLUMNS)
    can_be_wrapped = before.columns <= _MAX_WRAP_COLUMNS
    return LineBreak(
        before,
        after,
        is_forced=can_be_wrapped and overflow > 0,
        is_full=can_be_wrapped and overflow > -tolerance,
        continues_in_lowercase=(
            _LOWERCASE_START_PATTERN.match(next_word) is not None
            and not find_addresses(next_word)
            and not is_written_in(before.text, ["ko"])  # where a Latin name may be lowercase
        ),
    )


def _follows_terminator(line_break: LineBreak) -> bool:
    text = line_break.before.text
    ends_with_period = _FINAL_PERIOD_PATTERN.match(text) and not _ABBREVIATION_PATTERN.match(text)
    return bool(ends_with_period or _FINAL_MARK_PATTERN.match(text))


def _classify_unterminated_breaks(breaks: list[LineBreak]) -> None:
    """Set `is_soft` and `is_inside_word` for consecutive breaks that follow no sentence end."""
    if not _is_prose(breaks):
        return
    _mark_breaks_inside_words(breaks)
    has_lowercase = any(line_break.continues_in_lowercase for line_break in breaks)
    ends_with_period = _FINAL_PERIOD_PATTERN.match(breaks[-1].after.text) is not None
    is_continuation = False
    for line_break in breaks:
        before = line_break.before
        resembles_prose = _resembles_prose(before)
        if line_break.continues_in_lowercase or (line_break.is_inside_word and " " in before.text):
            line_break.is_soft = True
        elif line_break.is_full:
            is_name = len(before.text.split()) <= _MAX_NAME_WORDS and not resembles_prose
            line_break.is_soft = (
                is_continuation or not is_name or (has_lowercase and line_break.is_forced)
            )
        else:  # editing a wrapped paragraph leaves short lines inside its sentences
            line_break.is_soft = is_continuation and ends_with_period and resembles_prose
        is_continuation = line_break.is_soft


def _is_prose(breaks: list[LineBreak]) -> bool:
    """Return whether the lines around `breaks` are running text, and not a list or a signature."""
    lines = [breaks[0].before, *(line_break.after for line_break in breaks)]
    has_period = _FINAL_PERIOD_PATTERN.match(lines[-1].text) or any(
        _INNER_PERIOD_PATTERN.search(line.text) for line in lines
    )
    word_count = fmean(len(line.text.split()) for line in lines[:-1])
    if any(line_break.continues_in_lowercase for line_break in breaks):
        is_list_shaped = word_count <= _MAX_NAME_WORDS and (
            len(breaks) > 1 or lines[0].text.islower()
        )
        return bool(has_period) or not is_list_shaped

    prose_breaks = [line_break for line_break in breaks if _resembles_prose(line_break.before)]
    is_mostly_prose = len(prose_breaks) >= _MIN_PROSE_FRACTION * len(breaks)
    is_evenly_wrapped = all(line_break.is_forced for line_break in breaks)
    if not has_period:  # headlines end with "?" or "!" too, so more evidence is necessary
        has_final_mark = _FINAL_MARK_PATTERN.match(lines[-1].text) is not None
        return has_final_mark and is_mostly_prose and is_evenly_wrapped
    if is_mostly_prose:
        return not _is_ragged(line_break.is_full for line_break in prose_breaks)
    if word_count > _MAX_NAME_WORDS + 1:  # in capitals or in title case
        return is_evenly_wrapped
    if all(" " in line.text for line in lines[:-1]):  # a very narrow column of Korean
        _mark_breaks_inside_words(breaks)
    return all(line_break.is_inside_word for line_break in breaks)


def _is_ragged(are_full: Iterable[bool]) -> bool:
    fills = list(are_full)
    return len(fills) >= _MIN_SAMPLE_LINES and fmean(fills) < _MIN_FULL_FRACTION


def _resembles_prose(line: Line) -> bool:
    """Return whether `line` has more than a name or a job title would."""
    if is_written_in(line.text, ["ko"]):
        return line.columns >= _MIN_KOREAN_PROSE_COLUMNS or len(line.text.split()) > _MAX_NAME_WORDS
    return _LOWERCASE_WORD_PATTERN.search(line.text) is not None


def _may_split_korean_word(line_break: LineBreak) -> bool:
    left_word = line_break.before.text.rsplit(maxsplit=1)[-1]
    right_word = line_break.after.text.split(maxsplit=1)[0]
    is_between_latin = is_written_in(left_word[-1], ["en"]) and is_written_in(right_word[0], ["en"])
    return is_written_in(left_word + right_word, ["ko"]) and not is_between_latin


def _mark_breaks_inside_words(breaks: list[LineBreak]) -> None:
    candidates = [
        line_break
        for line_break in filter(_may_split_korean_word, breaks)
        if line_break.after.columns <= _MAX_NEXT_LINE_RATIO * line_break.before.columns
    ]
    if not candidates:  # English text must not load Kiwi
        return
    line_pairs = [(candidate.before.text, candidate.after.text) for candidate in candidates]
    for candidate, is_inside in zip(candidates, find_breaks_inside_words(line_pairs), strict=True):
        candidate.is_inside_word = is_inside
