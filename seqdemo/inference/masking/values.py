"""The distinct values of an input, and the search for their occurrences in any formatting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import phonenumbers
import regex

from seqdemo.inference.masking.folding import build_key, find_key_offsets, is_hangul
from seqdemo.inference.masking.name_forms import is_name_occurrence, split_name
from seqdemo.inference.masking.value_types import PERSON, PHONE

_PREFIX_LENGTH = 2
_CONTEXT_LENGTH = 3
_MIN_DISTINCTIVE_LENGTH = 5  # a shorter number or address is masked only where it was found
_MIN_EMBEDDED_LENGTH = 9  # a key of this length is masked inside a longer word or number too
_MAX_FULL_NAMES = 2  # enough to tell whether a name part is ambiguous
_NORTH_AMERICAN_PATTERN = regex.compile(r"1?[2-9]\d{9}")
_WORD_INTERIOR_PATTERN = regex.compile(
    r"(?<=\d)\d|(?<=[^\P{L}\p{Hangul}\p{Han}])\p{Ll}|(?<=\p{Lu})\p{Lu}"
)
_REDACTION_PATTERN = regex.compile(r"(?:-?[*●○]{3,}+)*+")


@dataclass(eq=False, slots=True)
class MaskedValue:
    """One distinct piece of personal data.

    Attributes:
        text: Its first spelling, folded and on one line.
        type: One of `MASK_TYPES`.
        number: Its number among the values of its type; 0 until it occurs.
        count: The number of its occurrences.
        is_masked: False if the user chose to keep it.
        is_manual: Whether the user added it.
        full_names: For a surname or given name, the first people who have it.
        parts: For a full name, its surname and given names.
    """

    text: str
    type: str
    number: int = 0
    count: int = 0
    is_masked: bool = True
    is_manual: bool = False
    full_names: list["MaskedValue"] = field(default_factory=list, repr=False)
    parts: tuple[str, ...] = ()

    @property
    def placeholder(self) -> str:
        """Its replacement, such as `[PERSON 1]`."""
        return f"[{self.type} {self.number}]"


class Occurrence(NamedTuple):
    """The offsets of a value in a text."""

    start: int
    end: int
    value: MaskedValue


class ValueIndex:
    """Values by key. All texts that its methods take are folded."""

    def __init__(self) -> None:
        self._values_by_key: dict[str, MaskedValue] = {}
        self._lengths_by_prefix: dict[str, list[int]] = {}
        # The neighborhoods in which a value was found although its key alone is inconclusive.
        self._contexts: set[tuple[str, str, str]] = set()
        self._fragment_keys: set[str] = set()

    def add_span(self, text: str, start: int, end: int, value_type: str) -> MaskedValue | None:
        """Register `text[start:end]` as a value, unless it has no letter or digit."""
        offsets = find_key_offsets(text[start:end])
        if not offsets:
            return None
        spelling = " ".join(text[start:end].split())
        key = build_key(spelling)
        keys = [key, *(_list_phone_keys(spelling) if value_type == PHONE else [])]
        value = next(filter(None, map(self._values_by_key.get, keys)), None)
        if value is None:
            value = MaskedValue(spelling, value_type)
            if value_type == PERSON:
                keys += self._add_name_parts(value)
        for alias in keys:
            self._add_key(alias, value)
        self._fragment_keys.discard(key)
        self._add_context(key, text, start + offsets[0], start + offsets[-1] + 1)
        return value

    def add_fragment(self, text: str, start: int, end: int, value: MaskedValue) -> None:
        """Register `text[start:end]`, one line of a wrapped `value`, in this context only."""
        if offsets := find_key_offsets(text[start:end]):
            key = build_key(text[start:end])
            if key not in self._values_by_key:
                self._fragment_keys.add(key)
                self._add_key(key, value)
            self._add_context(key, text, start + offsets[0], start + offsets[-1] + 1)

    def find_occurrences(self, text: str) -> Iterator[Occurrence]:
        """Yield all occurrences in `text`, including overlapping ones, in linear time."""
        text_key = build_key(text)
        offsets: Sequence[int] = []
        for index in range(len(text_key)):
            lengths = self._lengths_by_prefix.get(text_key[index : index + _PREFIX_LENGTH], [])
            if text_key[index] in self._values_by_key:
                lengths = [*lengths, 1]
            for length in lengths:
                key = text_key[index : index + length]
                if len(key) == length and (value := self._values_by_key.get(key)):
                    offsets = offsets or find_key_offsets(text)
                    start = offsets[index]
                    end = offsets[index + length - 1] + 1
                    if self._is_occurrence(key, text, start, end):
                        yield Occurrence(*_include_punctuation(text, start, end), value)

    def _add_key(self, key: str, value: MaskedValue) -> None:
        self._values_by_key.setdefault(key, value)
        if len(key) >= _PREFIX_LENGTH:
            lengths = self._lengths_by_prefix.setdefault(key[:_PREFIX_LENGTH], [])
            if len(key) not in lengths:
                lengths.append(len(key))

    def _add_context(self, key: str, text: str, start: int, end: int) -> None:
        if not self._is_occurrence(key, text, start, end):
            self._contexts.add(_get_context(key, text, start, end))

    def _add_name_parts(self, person: MaskedValue) -> list[str]:
        """Register the parts of a new full name. Return the keys of its other word orders."""
        parts = split_name(person.text)
        person.parts = tuple(map(build_key, parts))
        for part, key in zip(parts, person.parts, strict=True):
            self._add_key(key, MaskedValue(part, PERSON))
            full_names = self._values_by_key[key].full_names
            if len(full_names) < _MAX_FULL_NAMES:
                full_names.append(person)
        if len(parts) < 2 or is_hangul(person.text):
            return []
        first, *_, last = person.parts
        return [first + last, last + first]

    def _is_occurrence(self, key: str, text: str, start: int, end: int) -> bool:
        value = self._values_by_key[key]
        if _get_context(key, text, start, end) in self._contexts:
            return True
        if key in self._fragment_keys:
            return False
        is_single_name = value.type == PERSON and not value.parts
        can_be_embedded = len(key) >= _MIN_EMBEDDED_LENGTH and not is_single_name
        if not can_be_embedded and any(
            _WORD_INTERIOR_PATTERN.match(text, offset) for offset in (start, end)
        ):
            return False
        if value.is_manual:
            return True
        if value.type == PERSON:
            return is_name_occurrence(value.text, key, text, start, end)
        return len(key) >= _MIN_DISTINCTIVE_LENGTH


def _get_context(key: str, text: str, start: int, end: int) -> tuple[str, str, str]:
    """Return `key` with its neighboring characters on the same line."""
    before = text[max(0, start - _CONTEXT_LENGTH) : start].rpartition("\n")[2]
    after = text[end : end + _CONTEXT_LENGTH].partition("\n")[0]
    return before.strip(), key, after.strip()


def _include_punctuation(text: str, start: int, end: int) -> tuple[int, int]:
    """Extend a range over the punctuation of its value, as in "(02)", "+82" and "1******"."""
    occurrence = text[start:end]
    if text[start].isdecimal() and text[start - 1 : start] == "+":
        start -= 1
    bracket_balance = occurrence.count("(") - occurrence.count(")")
    if bracket_balance < 0 and text[start - 1 : start] == "(":
        start -= 1
    elif bracket_balance > 0 and text[end : end + 1] == ")":
        end += 1
    redaction = _REDACTION_PATTERN.match(text, end)
    return start, redaction.end() if redaction else end


def _list_phone_keys(spelling: str) -> list[str]:
    """Return the keys of a phone number's international and national forms."""
    is_north_american = _NORTH_AMERICAN_PATTERN.fullmatch(build_key(spelling))
    try:
        number = phonenumbers.parse(spelling, "US" if is_north_american else "KR")
    except phonenumbers.NumberParseException:
        return []
    national = phonenumbers.national_significant_number(number)
    if not phonenumbers.is_possible_number(number) or len(national) < _MIN_EMBEDDED_LENGTH - 1:
        return []
    country = number.country_code
    # A spreadsheet drops the leading zero of a number.
    return [f"{country}{national}", f"{country}0{national}", f"0{national}", national]
