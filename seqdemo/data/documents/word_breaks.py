"""Joining of wrapped lines: whether a break stood for a space, a hyphen or nothing."""

from itertools import compress, pairwise
from typing import NamedTuple

import regex

from seqdemo.data.morphology import analyze_morphemes, find_breaks_inside_words

# A producer that keeps the space at a break has one at about 30% of the breaks in Korean that is
# wrapped at any character.
_MIN_STORED_SPACE_FRACTION = 0.1
# Such text has about 70% of its breaks inside words. In Korean that is wrapped at spaces, 3% of
# the breaks appear to be.
_MIN_INSIDE_WORD_FRACTION = 0.2

_WORD_PATTERN = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_HANGUL_PATTERN = regex.compile(r"\p{Hangul}")
_KOREAN_BREAK_PATTERN = regex.compile(r"[\p{Hangul}\p{Han}][^\s]|[\p{L}\d)'’”%]\p{Hangul}")
_CONTEXT_CHARACTERS = 12  # analyzed on each side of a break
_NOUN_TAG_PREFIXES = ("NNG", "NNP", "XPN", "XSN", "SH", "SL", "SN", "SSO")
_MIN_PREFIX_CHARACTERS = 3  # of a split word that is recognized elsewhere in the document
# These are matched backward from the end of a line.
_FINAL_HYPHEN_PATTERN = regex.compile(r"(?r)(?P<word>[\p{L}\d.-]*[\p{L}\d.])[-\u00ad\u2010–—]")
# A romanized Korean given name has a hyphen between its syllables, as in "Lee Jae-yong".
_GIVEN_NAME_START_PATTERN = regex.compile(
    r"(?r)\b(?:Ahn|Bae|Ban|Cho|Choi|Chung|Han|Hong|Hwang|Jang|Jeong|Jung|Kang|Kim|Ko|Kwon|Lee|Lim"
    r"|Moon|Oh|Park|Ryu|Seo|Shin|Son|Song|Yang|Yoo|Yoon) \p{Lu}\p{Ll}{0,5}-"
)
_MAX_SYLLABLE_LETTERS = 6
_PARTICIPLE_PATTERN = regex.compile(r"led|\p{Ll}{3,}ed|\p{Ll}{4,}ing")  # as in "Seoul-based"


class WrappedLine(NamedTuple):
    """A line's `text`, and the `separator` after it: None if the line is wrapped."""

    text: str
    ends_with_space: bool
    separator: str | None


def join_wrapped_lines(lines: list[WrappedLine]) -> str:
    """Concatenate the `lines` of one document, and restore the words that wrapping split."""
    vocabulary = _collect_words(lines)
    inside_word_indexes = _find_korean_word_breaks(lines, vocabulary)
    fragments = []
    for index, (line, next_line) in enumerate(pairwise(lines)):
        if line.separator in (None, "\n") and _is_hyphenated(line.text, next_line.text):
            is_kept = _is_hyphen_part_of_word(line.text, next_line.text, vocabulary)
            fragments.append(line.text if is_kept else line.text[:-1])
        elif index in inside_word_indexes:
            fragments.append(line.text)
        else:
            fragments.append(line.text + (line.separator or " "))
    return "".join([*fragments, *(line.text for line in lines[-1:])])


def _collect_words(lines: list[WrappedLine]) -> set[str]:
    """Return the casefolded words of `lines`, except the parts of those that a hyphen splits."""
    vocabulary = set[str]()
    follows_hyphen = False
    for line in lines:
        ends_with_hyphen = _FINAL_HYPHEN_PATTERN.match(line.text) is not None
        words = _WORD_PATTERN.findall(line.text.casefold())
        vocabulary.update(words[1 if follows_hyphen else 0 : -1 if ends_with_hyphen else None])
        follows_hyphen = ends_with_hyphen
    return vocabulary


def _is_hyphenated(text: str, next_text: str) -> bool:
    return _FINAL_HYPHEN_PATTERN.match(text) is not None and next_text[0].isalnum()


def _is_hyphen_part_of_word(text: str, next_text: str, vocabulary: set[str]) -> bool:
    """Return whether the hyphen that ends `text` would also be written within a line.

    Args:
        text: The line.
        next_text: The line after it.
        vocabulary: The document's casefolded words, whose spelling takes precedence.
    """
    hyphen_match = _FINAL_HYPHEN_PATTERN.match(text)
    right_match = _WORD_PATTERN.match(next_text)
    if text.endswith("\u00ad"):
        return False
    if (
        text.endswith(("–", "—"))
        or not hyphen_match
        or not right_match
        or _HANGUL_PATTERN.match(next_text)
    ):
        return True
    left = hyphen_match["word"]
    right = right_match[0]
    if (left + right).casefold() in vocabulary:
        return False
    return (
        f"{left}-{right}".casefold() in vocabulary
        or not (left + right).isalpha()
        or {left.casefold(), right.casefold()} <= vocabulary
        or (right[0].isupper() and not (left + right).isupper())
        or (left.isupper() and right.islower())
        or (left.istitle() and _PARTICIPLE_PATTERN.fullmatch(right) is not None)
        or (len(right) <= _MAX_SYLLABLE_LETTERS and bool(_GIVEN_NAME_START_PATTERN.match(text)))
    )


def _find_korean_word_breaks(lines: list[WrappedLine], vocabulary: set[str]) -> set[int]:
    """Return the indexes of the wrapped lines that end inside a Korean word."""
    indexes = [
        index
        for index, (line, next_line) in enumerate(pairwise(lines))
        if line.separator is None and _KOREAN_BREAK_PATTERN.match(line.text[-1] + next_line.text[0])
    ]
    unspaced_indexes = [index for index in indexes if not lines[index].ends_with_space]
    if not unspaced_indexes:  # English text must not load Kiwi
        return set()
    line_pairs = {index: (lines[index].text, lines[index + 1].text) for index in unspaced_indexes}
    inside_indexes = set(compress(line_pairs, find_breaks_inside_words([*line_pairs.values()])))
    other_pairs = {index: pair for index, pair in line_pairs.items() if index not in inside_indexes}
    # A break between nouns may be a space, or the middle of a name such as 공정거래위원회. Even a
    # producer that stores the spaces at breaks omits some, so an ending or a particle overrides it.
    noun_indexes = set(compress(other_pairs, _find_breaks_between_nouns([*other_pairs.values()])))
    has_stored_spaces = len(unspaced_indexes) <= (1 - _MIN_STORED_SPACE_FRACTION) * len(indexes)
    prefix_lengths = range(_MIN_PREFIX_CHARACTERS, _CONTEXT_CHARACTERS)
    word_prefixes = {word[:length] for word in vocabulary for length in prefix_lengths}
    for index, (text, next_text) in other_pairs.items():
        left = text.split()[-1]
        right = next_text.split()[0]
        is_fragment = min(len(left), len(right)) == 1
        is_known = (left + right[:2]).casefold() in word_prefixes
        if is_known or (index in noun_indexes and (has_stored_spaces or is_fragment)):
            inside_indexes.add(index)
    is_wrapped_anywhere = len(inside_indexes) >= _MIN_INSIDE_WORD_FRACTION * len(indexes)
    return inside_indexes if is_wrapped_anywhere else set()


def _find_breaks_between_nouns(line_pairs: list[tuple[str, str]]) -> list[bool]:
    """Return whether each of `line_pairs` has nouns, numbers or an opening bracket at its break."""
    contexts = [
        (line[-_CONTEXT_CHARACTERS:], next_line[:_CONTEXT_CHARACTERS])
        for line, next_line in line_pairs
    ]
    analyses = analyze_morphemes([left + right for left, right in contexts])
    return [
        all(
            tag.startswith(_NOUN_TAG_PREFIXES)
            for start, end, _, tag in analysis
            if len(left) in (start, end)
        )
        for (left, _), analysis in zip(contexts, analyses, strict=True)
    ]
