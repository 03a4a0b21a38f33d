"""Joining of hard-wrapped lines, as in mail and in text that is copied from a PDF."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from seqdemo.data.markup import LIST_NUMBER_PATTERN
from seqdemo.data.normalization import find_paragraphs, has_words
from seqdemo.data.soft_breaks import Line, count_columns, find_soft_breaks

FILLER = "\u2060"  # WORD JOINER, which `normalize_text` removes
_PARAGRAPH_SEPARATORS = str.maketrans("\r\n", "\u2029\u2029")
_KOREAN_LIST_LETTERS = "가나다라마바사아자차카타파하"

_LINE_PATTERN = regex.compile(r"(?P<prefix>(?:[^\S\r\n]|>)*+)(?P<text>[^\r\n]*+)(?:\r\n?|\n|\Z)")
_BULLET_PATTERN = regex.compile(r"(?:[-*+–·ㆍoㅇ]|#+|\(?[a-z][.)])\s|[•※①-⑳■-◿]")
_KOREAN_LIST_LETTER_PATTERN = regex.compile(rf"\(?([{_KOREAN_LIST_LETTERS}])[.)]\s")
_FIELD_PATTERN = regex.compile(r"[\p{Lu}\p{Hangul}][\w-]*+(?: [\w-]++)? ?:\s")  # "Subject: "
_TABLE_ROW_PATTERN = regex.compile(r"[\t|]|\S {4}")
_FINAL_HYPHEN_PATTERN = regex.compile(r"(?r)[\p{L}\d.][-\u00ad\u2010]")  # matched backward


def unwrap_lines(text: str) -> str:
    """Return `text` with its wrapped lines joined. Its length, and so every offset, is unchanged.

    A soft break, with the whitespace and quote markers around it, becomes one space, or none
    inside a word, and is padded with `FILLER`. A hard break becomes U+2029, so that unwrapping
    any part of the result changes nothing.
    """
    if "\n" not in text and "\r" not in text:
        return text
    fragments = []
    offset = 0
    for block in _find_blocks(text):
        for line_break in find_soft_breaks(block):
            before = line_break.before
            gap_start = before.start + len(before.text)
            is_joined = line_break.is_inside_word or _FINAL_HYPHEN_PATTERN.match(before.text)
            gap = ("" if is_joined else " ").ljust(line_break.after.start - gap_start, FILLER)
            fragments += [text[offset:gap_start], gap]
            offset = line_break.after.start
    return "".join([*fragments, text[offset:]]).translate(_PARAGRAPH_SEPARATORS)


def crosses_hard_break(text: str, start: int, end: int) -> bool:
    """Return whether `text[start:end]` has a hard line break, which no tagger's span crosses."""
    return len(find_paragraphs(unwrap_lines(text)[start:end])) > 1


def strip_offsets(unwrapped_text: str, start: int, end: int) -> tuple[int, int]:
    """Return the range from `start` to `end` without the whitespace and filler at its ends."""
    text = unwrapped_text[start:end].replace(FILLER, " ")
    return end - len(text.lstrip()), start + len(text.rstrip())


def _find_blocks(text: str) -> Iterator[list[Line]]:
    """Yield each sequence of lines that no blank line, change of quoting or markup separates."""
    lines = list(map(_parse_line, _LINE_PATTERN.finditer(text)))
    item_numbers = [_parse_item_number(line.text) for line in lines]
    known_numbers = set(item_numbers)
    block = lines[:1]
    for (before, after), number in zip(pairwise(lines), item_numbers[1:], strict=True):
        # Without a neighbor in the sequence, "15." or "다." is the end of a wrapped sentence.
        starts_item = number is not None and (
            number == 1 or not known_numbers.isdisjoint([number - 1, number + 1])
        )
        if starts_item or _is_block_boundary(before, after):
            yield block
            block = []
        block.append(after)
    yield block


def _parse_line(match: regex.Match[str]) -> Line:
    text = match["text"].rstrip()
    prefix = match["prefix"]
    return Line(text, match.start("text"), prefix.count(">"), len(prefix) + count_columns(text))


def _parse_item_number(line: str) -> int | None:
    """Return the list number that starts `line`. Letters count down from -1, a separate range."""
    if match := LIST_NUMBER_PATTERN.match(line):
        return int(match["number"])
    if match := _KOREAN_LIST_LETTER_PATTERN.match(line):
        return -1 - _KOREAN_LIST_LETTERS.index(match[1])
    return None


def _is_block_boundary(before: Line, after: Line) -> bool:
    return bool(
        not has_words(before.text)
        or not has_words(after.text)
        or before.quote_depth != after.quote_depth
        or _BULLET_PATTERN.match(after.text)
        or (_FIELD_PATTERN.match(before.text) and _FIELD_PATTERN.match(after.text))
        or (_TABLE_ROW_PATTERN.search(before.text) and _TABLE_ROW_PATTERN.search(after.text))
    )
