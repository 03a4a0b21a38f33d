"""Replacement of an input's values with placeholders, under the user's choices."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seqdemo.errors import UserError
from seqdemo.inference.masking.folding import PLACEHOLDER_PATTERN, build_key, fold_text
from seqdemo.inference.masking.value_types import MASK_TYPES, PERSON
from seqdemo.inference.masking.values import MaskedValue, Occurrence, ValueIndex

MAX_VALUE_CHARACTERS = 300


class MaskedText(NamedTuple):
    """A text after masking, and the ranges of the original text that were replaced."""

    text: str
    replacements: list[Occurrence]


class Masker:
    """The values of one input, each with one placeholder for all of its occurrences.

    Attributes:
        types: The types to mask. The values of other types are known too.
    """

    def __init__(
        self,
        index: ValueIndex,
        text_groups: Iterable[Sequence[str]],
        types: Iterable[str] = MASK_TYPES,
    ) -> None:
        """Number the values in `index` in the order of their first occurrences.

        Args:
            index: The values that were found.
            text_groups: The texts of each row of the input. It is iterated more than once.
            types: The types to mask.
        """
        self.types = frozenset(types)
        self._index = index
        self._text_groups = text_groups
        self._numbered_values: list[MaskedValue] = []
        self._last_numbers = Counter[str]()
        self._count_occurrences()

    @property
    def values(self) -> list[MaskedValue]:
        """The values that occur in the input and have a selected type, or were added manually."""
        return [
            value for value in self._numbered_values if value.count and self._is_selected(value)
        ]

    def select_types(self, types: Iterable[str]) -> None:
        """Mask the values of `types` only, besides those that were added manually."""
        self.types = frozenset(types)

    def set_masked(self, index: int, is_masked: bool) -> None:
        """Mask or keep all occurrences of `values[index]`."""
        self.values[index].is_masked = is_masked

    def add_value(self, text: str, value_type: str) -> MaskedValue:
        """Mask all occurrences of `text`, which was missed, as a value of `value_type`.

        Raises:
            UserError: `text` is too long, has no letter or digit, or does not occur in the input.
        """
        if len(text) > MAX_VALUE_CHARACTERS:
            raise UserError("masking.value_too_long", length=len(text), limit=MAX_VALUE_CHARACTERS)
        folded_text = fold_text(text).text.strip()
        probe_index = ValueIndex()
        if probe := probe_index.add_span(folded_text, 0, len(folded_text), value_type):
            probe.is_manual = True
        has_occurrence = any(
            occurrence.value is probe
            for texts in self._text_groups
            for input_text in texts
            for occurrence in probe_index.find_occurrences(fold_text(input_text).text)
        )
        if not probe:
            raise UserError("masking.empty_value")
        value = has_occurrence and self._index.add_span(
            folded_text, 0, len(folded_text), value_type
        )
        if not value:
            raise UserError("masking.value_not_found", value=text)
        if value.type != value_type and value.number:
            self._numbered_values.remove(value)
            value.number = 0
        value.type = value_type
        value.is_manual = True
        value.is_masked = True
        self._count_occurrences()
        return value

    def mask_text(self, text: str) -> str:
        """Return `text` with a placeholder for each occurrence of a masked value."""
        return self.mask_texts([text])[text].text

    def mask_texts(self, texts: Iterable[str]) -> dict[str, MaskedText]:
        """Mask the `texts` of one row, whose full names determine whom a surname refers to."""
        masked_texts = {}
        for text, occurrences in self._find_occurrences(texts).items():
            replacements = self._select_replacements(occurrences)
            fragments = []
            offset = 0
            for start, end, value in replacements:
                self._assign_number(value)
                fragments += [text[offset:start], value.placeholder]
                offset = end
            masked_texts[text] = MaskedText("".join([*fragments, text[offset:]]), replacements)
        return masked_texts

    def _is_selected(self, value: MaskedValue) -> bool:
        return value.is_manual or value.type in self.types

    def _assign_number(self, value: MaskedValue) -> None:
        if not value.number:
            self._last_numbers[value.type] += 1
            value.number = self._last_numbers[value.type]
            self._numbered_values.append(value)

    def _count_occurrences(self) -> None:
        for value in self._numbered_values:
            value.count = 0
        counts = Counter[MaskedValue]()
        for texts in self._text_groups:
            occurrences_by_text = self._find_occurrences(texts)
            for text in texts:
                counts.update(value for *_, value in _remove_overlaps(occurrences_by_text[text]))
                # The placeholders of an earlier run keep their meaning.
                for match in PLACEHOLDER_PATTERN.finditer(text):
                    self._last_numbers |= {match["type"]: int(match["number"])}
        for value, count in counts.items():
            self._assign_number(value)
            value.count = count

    def _find_occurrences(self, texts: Iterable[str]) -> dict[str, list[Occurrence]]:
        """Return each text's occurrences, sorted by start and then by descending length."""
        occurrences_by_text = {}
        for text in dict.fromkeys(texts):
            folded = fold_text(text)
            occurrences = [
                Occurrence(int(folded.starts[start]), int(folded.ends[end - 1]), value)
                for start, end, value in self._index.find_occurrences(folded.text)
            ]
            occurrences_by_text[text] = sorted(
                occurrences, key=lambda item: (item.start, -item.end)
            )
        _resolve_name_parts(list(occurrences_by_text.values()))
        return occurrences_by_text

    def _select_replacements(self, occurrences: list[Occurrence]) -> list[Occurrence]:
        """Return the ranges to replace. A name in a mail address that is kept is still masked."""
        selected = []
        kept_name_end = 0
        for occurrence in occurrences:
            value = occurrence.value
            if value.type == PERSON and not value.is_masked:
                kept_name_end = max(kept_name_end, occurrence.end)
            is_in_kept_name = occurrence.end <= kept_name_end and not value.is_manual
            if value.is_masked and self._is_selected(value) and not is_in_kept_name:
                selected.append(occurrence)
        return _remove_overlaps(selected)


def _remove_overlaps(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Drop the sorted `occurrences` that another contains, and clip those that overlap one."""
    disjoint: list[Occurrence] = []
    for start, end, value in occurrences:
        previous_end = disjoint[-1].end if disjoint else 0
        if end <= previous_end:
            continue
        if start < previous_end and value is disjoint[-1].value:
            disjoint[-1] = disjoint[-1]._replace(end=end)
        else:
            disjoint.append(Occurrence(max(start, previous_end), end, value))
    return disjoint


def _resolve_name_parts(occurrence_lists: list[list[Occurrence]]) -> None:
    """Attribute each surname or given name to a full name, in place.

    That is the nearest preceding one in the row, else the row's first, else the input's only one.
    """
    people_by_part: dict[str, MaskedValue] = {}
    for occurrences in reversed(occurrence_lists):
        for *_, value in reversed(occurrences):
            people_by_part |= dict.fromkeys(value.parts, value)
    for occurrences in occurrence_lists:
        for index, occurrence in enumerate(occurrences):
            value = occurrence.value
            people_by_part |= dict.fromkeys(value.parts, value)
            if value.type == PERSON and value.full_names and not value.is_manual:
                default = value.full_names[0] if len(value.full_names) == 1 else value
                person = people_by_part.get(build_key(value.text), default)
                occurrences[index] = occurrence._replace(value=person)
