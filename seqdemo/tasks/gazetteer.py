"""A hashed gazetteer of taught names and sentences, which overrides a tagger's entities.

A linear layer generalizes from a few corrections, but can neither guarantee them nor find a name
in every context. All ranges here index a normalized text's non-space characters, so a match ignores
spacing.
"""

import zlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
import regex

from seqdemo.data.tag_schemes import parse_tag
from seqdemo.models.card import Weights

ENTRIES_TENSOR = "gazetteer.entries"
THRESHOLDS_TENSOR = "gazetteer.thresholds"
TENSOR_PREFIXES = ("gazetteer.", "names.")  # the second is that of `legacy_gazetteer`
NO_THRESHOLD = -1e4
MATCH_SCORE = 1.0

_NO_OUTPUT = -1
_CONTEXT_CHARACTERS = 60  # on each side of a name
# A predicted entity of another type that encloses a name and has more words overrides the name if
# its score is at least this.
_MIN_ENCLOSING_SCORE = 0.7

_PARTICLE = (
    "에서|에게|한테|께서|으로|부터|까지|처럼|보다|마다|조차|마저|밖에|만큼|같이|대로|하고"
    "|[은는이가을를의에와과도만로랑나든야요서써께뿐들님씨인일다란라고며]"
)
_COPULA = "입니|였|예요|이[었에지]|이?(?:라[는면서니]|네요|죠)|인[데지]|일까"
_START_PATTERN = regex.compile(r"(?<![\p{L}\p{N}])\S|(?<=\p{Hangul})[\p{Latin}\d]")
# A name ends with its word, or before particles. Any Hangul may follow a long or non-Hangul name.
_END_PATTERN = regex.compile(
    rf"(?!(?<=\d)[.,]\d)(?:{_PARTICLE}){{0,4}}(?:{_COPULA}|(?![\p{{L}}\p{{N}}]))"
    r"|(?<=\P{Hangul}|\p{Hangul}{4})\p{Hangul}"
)


class EntryKind(IntEnum):
    """The origin of an entry. The values are stored."""

    NAME = 0  # a name that a correction added, retyped or removed
    CATALOG = 1  # a name from a list
    SENTENCE = 2  # a corrected text, or one of its entities


class TextKey(NamedTuple):
    """Identifies a text without spaces. The key of a lowercase name matches any letter case."""

    initial: int
    length: int
    checksum: int

    @classmethod
    def from_text(cls, text: str) -> Self:
        """Return the key of the normalized, non-blank `text`."""
        characters = text.replace(" ", "")
        return cls(_get_initial(characters), len(characters), zlib.crc32(characters.encode()))


class Entry(NamedTuple):
    """Gives `label` to the range from `start` to `end` within each occurrence of `key`.

    An empty `label` removes entities. An occurrence whose sense score is below `threshold` is the
    ordinary use of a common word.
    """

    kind: EntryKind
    key: TextKey
    label: str
    start: int
    end: int
    threshold: float = NO_THRESHOLD


class Entity(NamedTuple):
    """An entity's character range, type and confidence."""

    start: int
    end: int
    label: str
    score: float


class Match(NamedTuple):
    """An occurrence of a name's entry, or of all entries of a sentence."""

    start: int
    end: int
    entries: list[Entry]


class Gazetteer:
    """An index of `entries`. Its lookup time is independent of their number."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        self._names: dict[TextKey, Entry] = {}
        self._sentences = defaultdict[TextKey, list[Entry]](list)
        lengths_by_initial = defaultdict[int, set[int]](set)
        for entry in sorted(self.entries, key=lambda entry: entry.kind != EntryKind.CATALOG):
            lengths_by_initial[entry.key.initial].add(entry.key.length)
            if entry.kind == EntryKind.SENTENCE:
                self._sentences[entry.key].append(entry)
            else:
                self._names[entry.key] = entry
        self._lengths = {
            initial: sorted(lengths, reverse=True)
            for initial, lengths in lengths_by_initial.items()
        }

    @classmethod
    def from_weights(cls, weights: Weights, outputs: list[str]) -> Self:
        """Read the gazetteer of a component with `outputs`. It is empty if there is none."""
        if ENTRIES_TENSOR not in weights:
            return cls([])
        labels = dict(enumerate(parse_tag(output)[1] for output in outputs)) | {_NO_OUTPUT: ""}
        rows = zip(
            weights[ENTRIES_TENSOR].tolist(), weights[THRESHOLDS_TENSOR].tolist(), strict=True
        )
        return cls(
            Entry(EntryKind(kind), TextKey(*key), labels[output], start, end, threshold)
            for (kind, *key, output, start, end), threshold in rows
        )

    def to_weights(self, outputs: list[str]) -> Weights:
        """Return the stored form, without the entries whose label is not among `outputs`."""
        output_indexes = {parse_tag(output)[1]: index for index, output in enumerate(outputs)}
        output_indexes[""] = _NO_OUTPUT
        entries = [entry for entry in self.entries if entry.label in output_indexes]
        rows = [
            (entry.kind, *entry.key, output_indexes[entry.label], entry.start, entry.end)
            for entry in entries
        ]
        return {
            ENTRIES_TENSOR: np.array(rows, np.int64).reshape(-1, 7),
            THRESHOLDS_TENSOR: np.array([entry.threshold for entry in entries], np.float32),
        }

    def find_matches(self, text: str) -> Iterator[Match]:
        """Yield all matches in the normalized `text`, by their start and then longest first."""
        characters = text.replace(" ", "")
        offsets = [offset for offset, character in enumerate(text) if character != " "]
        for word in _START_PATTERN.finditer(text):
            start = bisect_left(offsets, word.start())
            for length in self._lengths.get(_get_initial(word[0]), []):
                end = start + length
                if end > len(characters):
                    continue
                phrase = characters[start:end]
                key = TextKey.from_text(phrase)
                if key in self._sentences and _is_whole_sentence(characters, start, end):
                    yield Match(start, end, self._sentences[key])
                entry = self._names.get(key) or self._names.get(TextKey.from_text(phrase.lower()))
                if entry and _END_PATTERN.match(text, offsets[end - 1] + 1):
                    yield Match(start, end, [entry])

    def apply(self, text: str, entities: list[Entity], sense_logits: np.ndarray) -> list[Entity]:
        """Return the sorted `entities` of the normalized `text`, as overridden by the entries.

        `sense_logits` has a row per character, and no columns if the network has no sense layer.
        """
        if not self.entries:
            return entities
        entities = list(entities)
        matches = list(self.find_matches(text))
        word_ends = np.cumsum([len(word) for word in text.split()]).tolist()
        names = (match for match in matches if match.entries[0].kind != EntryKind.SENTENCE)
        for match in _skip_overlaps(names):
            _apply_name(match, entities, word_ends, sense_logits)
        sentences = (match for match in matches if match.entries[0].kind == EntryKind.SENTENCE)
        for start, end, entries in _skip_overlaps(sentences):
            entities[_find_overlaps(entities, start, end)] = [
                Entity(start + entry.start, start + entry.end, entry.label, MATCH_SCORE)
                for entry in entries
                if entry.label
            ]
        return entities


def pool_name_and_context(rows: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of the character `rows` from `start` to `end`, and that of their context."""
    context = rows[max(0, start - _CONTEXT_CHARACTERS) : end + _CONTEXT_CHARACTERS]
    return rows[start:end].mean(0, np.float32), context.mean(0, np.float32)


def compute_sense_score(sense_logits: np.ndarray, start: int, end: int) -> float:
    """Return about 1 if the range is used as a name, and about -1 if as an ordinary word."""
    name_logits, context_logits = pool_name_and_context(sense_logits, start, end)
    return float(name_logits[0] + context_logits[1])


def _get_initial(text: str) -> int:
    return ord(text[0].lower()[0])


def _is_whole_sentence(characters: str, start: int, end: int) -> bool:
    follows_word = characters[max(0, start - 1) : start].isalnum()
    return not follows_word and (end == len(characters) or not characters[end - 1].isalnum())


def _skip_overlaps(matches: Iterable[Match]) -> Iterator[Match]:
    previous_end = 0
    for match in matches:
        if match.start >= previous_end:
            previous_end = match.end
            yield match


def _find_overlaps(entities: list[Entity], start: int, end: int) -> slice:
    return slice(
        bisect_right(entities, start, key=attrgetter("end")),
        bisect_left(entities, end, key=attrgetter("start")),
    )


def _apply_name(
    match: Match, entities: list[Entity], word_ends: list[int], sense_logits: np.ndarray
) -> None:
    """Update `entities` in place for the name `match`."""
    start, end, [entry] = match
    overlaps = _find_overlaps(entities, start, end)
    predicted = entities[overlaps]

    def is_longer_name(entity: Entity) -> bool:
        has_earlier_word = entity.start < start and entity.end >= end
        word_end = word_ends[bisect_left(word_ends, end)]
        has_later_word = entity.start <= start and entity.end > word_end
        is_trusted = entity.label == entry.label or entity.score >= _MIN_ENCLOSING_SCORE
        return is_trusted and (has_earlier_word or has_later_word)

    if not entry.label:
        entities[overlaps] = [entity for entity in predicted if entity[:2] != (start, end)]
    elif sense_logits.size and compute_sense_score(sense_logits, start, end) < entry.threshold:
        entities[overlaps] = [entity for entity in predicted if entity.label != entry.label]
    elif entry.kind == EntryKind.CATALOG or not any(map(is_longer_name, predicted)):
        entities[overlaps] = [Entity(start, end, entry.label, MATCH_SCORE)]
