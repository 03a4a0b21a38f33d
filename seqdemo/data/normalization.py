"""Text normalization that preserves the offsets into the original text."""

import sys
import unicodedata
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import regex

_WORD_CHARACTER = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"
_NUMBER_SEPARATOR = "[.,]"
# Characters between which no span boundary may fall. In Korean and other scripts without spaces
# around names, a boundary may fall anywhere.
UNSPLITTABLE_PATTERN = rf"(?:{_WORD_CHARACTER}++|(?<=\d){_NUMBER_SEPARATOR}(?=\d))"
# `\X`, without two quadratic cases: it counts all preceding regional indicators for each flag, and
# NFC sorts a grapheme's marks by insertion. The limit of 30 marks is that of UAX #15.
GRAPHEME_PATTERN = r"(?:\p{RI}{2}(?=\p{RI})|\S[\p{M}\u200c\u200d]{30}(?=[\p{M}\u200c\u200d])|\X)"
# The smallest unit that a tagger labels.
UNIT_PATTERN = regex.compile(rf"{UNSPLITTABLE_PATTERN}++|[^ ]")

_TRANSLATION_TABLE = (
    {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width ASCII
    | dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)  # lone surrogates, which tokenizers reject
    | dict(zip(map(ord, "‘’“”"), map(ord, "''\"\""), strict=True))
)
_BLANK_PATTERN = regex.compile(r"[\s\p{Cc}\u2800\u3164]")
_INVISIBLE_PATTERN = regex.compile(r"\p{Cf}")
_COMBINING_PATTERN = regex.compile(r"[\p{M}\p{Cf}\p{Emoji_Modifier}\p{RI}\u1100-\u11ff]")
_GRAPHEME_PATTERN = regex.compile(GRAPHEME_PATTERN)
_ALPHANUMERIC_PATTERN = regex.compile(r"[\p{L}\p{N}]")
_PARAGRAPH_PATTERN = regex.compile(r"\S[^\r\n\u2028\u2029]*")

# The number of the matching group is a character's class.
_CLASS_PATTERN = regex.compile(rf"(?s)(\d)|({_WORD_CHARACTER})|({_NUMBER_SEPARATOR})|(.)")
_UNCLASSIFIED, _DIGIT, _LETTER, _SEPARATOR = range(4)
# Filled on demand, since classifying all of Unicode would delay the first prediction.
_CLASS_BY_CODE_POINT = np.zeros(sys.maxunicode + 1, np.uint8)


@dataclass(frozen=True, slots=True)
class NormalizedText:
    """A normalized text, in which `text[i]` corresponds to `original[starts[i]:ends[i]]`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray


def normalize_text(original: str) -> NormalizedText:
    """Apply NFC, remove format characters, and map spaces, quotes and full widths to ASCII."""
    text, needs_composition = _map_characters(original)
    if needs_composition:
        return _compose_graphemes(text)
    starts = np.arange(len(text))
    return NormalizedText(text, starts, starts + 1)


def normalize_to_line(original: str) -> str:
    """Return the text of `normalize_text(original)`, stripped and with single spaces."""
    return " ".join(normalize_text(original).text.split())


def normalize_texts(originals: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Normalize each of `originals` as `normalize_text` does, without arrays for each.

    Returns:
        The normalized texts, and the start and end offset in its own original of each character
        of `" ".join(texts)`. The offsets of a joining space are undefined.
    """
    texts: list[str] = []
    compositions = {}
    for text, needs_composition in map(_map_characters, originals):
        if needs_composition:
            compositions[len(texts)] = composition = _compose_graphemes(text)
            text = composition.text
        texts.append(text)
    offsets = get_joined_offsets(texts)
    lengths = offsets[1:] - offsets[:-1]
    starts = np.arange(offsets[-1]) - offsets[:-1].repeat(lengths)
    ends = starts + 1
    for index, composition in compositions.items():
        characters = slice(offsets[index], offsets[index + 1] - 1)
        starts[characters] = composition.starts
        ends[characters] = composition.ends
    return texts, starts, ends


def get_joined_offsets(texts: list[str]) -> np.ndarray:
    """Return the offset of each text in `" ".join(texts)`, and that of a text after the last."""
    return np.array([0, *accumulate([len(text) + 1 for text in texts])])


def _map_characters(original: str) -> tuple[str, bool]:
    """Map each character to one, and return whether the result needs `_compose_graphemes`."""
    if original.isascii() and original.isprintable():
        return original, False
    text = _BLANK_PATTERN.sub(" ", original.translate(_TRANSLATION_TABLE))
    return text, bool(_COMBINING_PATTERN.search(text)) or not unicodedata.is_normalized("NFC", text)


def _compose_graphemes(text: str) -> NormalizedText:
    graphemes = _GRAPHEME_PATTERN.findall(text)
    normalized_graphemes = [
        unicodedata.normalize("NFC", _INVISIBLE_PATTERN.sub("", grapheme)) for grapheme in graphemes
    ]
    return join_replacements(graphemes, normalized_graphemes)


def join_replacements(units: list[str], replacements: list[str]) -> NormalizedText:
    """Join the `replacements` of an original text's `units`, each with its unit's offsets."""
    offsets = np.cumsum([0, *map(len, units)])
    lengths = [len(replacement) for replacement in replacements]
    return NormalizedText(
        "".join(replacements), offsets[:-1].repeat(lengths), offsets[1:].repeat(lengths)
    )


def get_code_points(text: str) -> np.ndarray:
    """Return the code points of `text` as an int64 array."""
    return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)


def find_unit_continuations(code_points: np.ndarray) -> np.ndarray:
    """Return a mask of the `code_points` that continue a match of `UNIT_PATTERN`."""
    classes = _classify_characters(code_points)
    is_digit = classes == _DIGIT
    is_unsplittable = is_digit | (classes == _LETTER)
    is_unsplittable[1:-1] |= (classes[1:-1] == _SEPARATOR) & is_digit[:-2] & is_digit[2:]
    is_continuation = np.zeros(len(classes), bool)
    is_continuation[1:] = is_unsplittable[1:] & is_unsplittable[:-1]
    return is_continuation


def _classify_characters(code_points: np.ndarray) -> np.ndarray:
    classes = _CLASS_BY_CODE_POINT[code_points]
    if np.count_nonzero(classes) == len(classes):
        return classes
    characters = "".join(map(chr, set(code_points[classes == _UNCLASSIFIED].tolist())))
    for match in _CLASS_PATTERN.finditer(characters):
        _CLASS_BY_CODE_POINT[ord(match[0])] = match.lastindex or _UNCLASSIFIED
    return _CLASS_BY_CODE_POINT[code_points]


def find_value_changes(values: np.ndarray) -> np.ndarray:
    """Return a mask of the first value, and of each value that differs from the previous one."""
    # `np.diff` is much slower on sentence-length arrays.
    is_changed = np.empty(len(values), bool)
    is_changed[:1] = True
    is_changed[1:] = values[1:] != values[:-1]
    return is_changed


def has_words(text: str) -> bool:
    """Return whether `text` contains a letter or a digit."""
    return _ALPHANUMERIC_PATTERN.search(text) is not None


def find_paragraphs(text: str) -> list[tuple[int, int]]:
    """Return the offsets of each non-blank line, which is a paragraph after `unwrap_lines`."""
    if text[:1].strip() and text.isprintable():  # one line; several times as fast as the pattern
        return [(0, len(text))]
    return [match.span() for match in _PARAGRAPH_PATTERN.finditer(text)]
