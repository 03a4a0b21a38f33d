"""The forms of a text in which formatting no longer distinguishes two spellings of a value."""

import html
import unicodedata
from array import array
from collections.abc import Sequence
from urllib.parse import unquote

import regex

from seqdemo.data.normalization import NormalizedText, join_replacements, normalize_text
from seqdemo.inference.masking.value_types import MASK_TYPES

PLACEHOLDER_PATTERN = regex.compile(rf"\[(?P<type>{'|'.join(MASK_TYPES)}) (?P<number>\d{{1,9}})\]")

_DASH_PATTERN = regex.compile(r"[\p{Pd}−ー─]|(?<=\d ?)ㅡ(?= ?\d)")
_ENCODED_CHARACTER_PATTERN = regex.compile(
    r"(?i:&(?:#\d{2,6}|#x[\da-f]{2,5}|[a-z]{2,8});"  # HTML
    r"|%(?:2[\da-f]|3[a-f]|40)|%[c-e][\da-f](?:%[89ab][\da-f]){1,2})"  # a URL
    # JSON, but not a Windows path such as C:\nancy.
    r"|\\u[\da-fA-F]{4}|\\r(?=\\n)|\\[nt](?!\p{Ll})"
    r"|[\U0001d400-\U0001d7ff]|\d\ufe0f?\u20e3"  # a styled letter, or a keycap emoji
)
_ENCODED_UNIT_PATTERN = regex.compile(rf"(?s){_ENCODED_CHARACTER_PATTERN.pattern}|.")
_QUOTE_PREFIX_PATTERN = regex.compile(r"(?m)^ *+>[> ]*+")
_KEY_CHARACTER_PATTERN = regex.compile(r"[\p{L}\p{N}]")
_LAYOUT_CHARACTERS = dict.fromkeys("\n\v\f\u2028\u2029", "\n") | {"\t": "\t"}


def fold_text(original: str) -> NormalizedText:
    """Return the form of `original` on which all patterns run.

    It has ASCII digits, spaces and hyphens, and keeps line breaks and tabs. Escape sequences are
    decoded. Quote markers and the placeholders of an earlier run are blanked.
    """
    if not _ENCODED_CHARACTER_PATTERN.search(original):
        return _fold_characters(original)
    units = _ENCODED_UNIT_PATTERN.findall(original)
    decoded = join_replacements(units, list(map(_decode_unit, units)))
    folded = _fold_characters(decoded.text)
    return NormalizedText(folded.text, decoded.starts[folded.starts], decoded.ends[folded.ends - 1])


def _decode_unit(unit: str) -> str:
    if unit.startswith("&"):
        return html.unescape(unit)
    if unit.startswith("%"):
        return unquote(unit)
    if unit.startswith("\\") and len(unit) > 1:
        return unit.encode().decode("unicode_escape")
    is_styled = _ENCODED_CHARACTER_PATTERN.match(unit)
    return unicodedata.normalize("NFKC", unit[0]) if is_styled else unit


def _fold_characters(original: str) -> NormalizedText:
    normalized = normalize_text(original)

    def restore_layout(space: regex.Match[str]) -> str:
        return _LAYOUT_CHARACTERS.get(original[normalized.starts[space.start()]], " ")

    text = normalized.text
    if not original.isprintable():
        text = regex.sub(" ", restore_layout, text)
    text = _QUOTE_PREFIX_PATTERN.sub(lambda match: " " * len(match[0]), text)
    text = PLACEHOLDER_PATTERN.sub(lambda match: "#" * len(match[0]), text)
    return NormalizedText(_DASH_PATTERN.sub("-", text), normalized.starts, normalized.ends)


def build_key(folded_text: str) -> str:
    """Return the letters and digits of `folded_text`, one for one, without case or accents."""
    return "".join(_KEY_CHARACTER_PATTERN.findall(folded_text)).translate(_KEY_TABLE)


def find_key_offsets(folded_text: str) -> Sequence[int]:
    """Return the offset in `folded_text` of each character of its key."""
    return array("q", (match.start() for match in _KEY_CHARACTER_PATTERN.finditer(folded_text)))


def is_hangul(text: str) -> bool:
    """Return whether `text` starts with a Hangul syllable."""
    return "가" <= text[:1] <= "힣"


class _KeyTable(dict[int, str]):
    """A translation table that computes each entry on first use."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        if character.isdecimal():
            character = str(int(character))
        elif not is_hangul(character):
            character = unicodedata.normalize("NFD", character.lower())[0]
        self[code_point] = character
        return character


_KEY_TABLE = _KeyTable()
