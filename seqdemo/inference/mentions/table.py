"""The mentions table: counts by name, document and topic, and each name's sentences."""

import heapq
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import batched, groupby
from pathlib import Path
from typing import Any, NamedTuple

from seqdemo.data.entity_types import get_canonical_type, is_person_type
from seqdemo.data.formats.delimited import Table
from seqdemo.data.formats.registry import get_writable_suffixes, write_rows
from seqdemo.data.language import find_sentence_boundaries
from seqdemo.data.line_wrapping import unwrap_lines
from seqdemo.data.records import ClassifiedText, Record, TaggedText
from seqdemo.data.task_spec import OutputType
from seqdemo.data.topics import is_unsure_news
from seqdemo.errors import UserError
from seqdemo.inference.mentions.aliases import Aliases
from seqdemo.inference.mentions.names import normalize_spelling, strip_affixes
from seqdemo.inference.mentions.people import resolve_people

MENTION_SUFFIXES = get_writable_suffixes(OutputType.TEXT_LABEL)
_COLUMNS = ("name", "type", "mentions", "documents", "variants")
# Canonical types whose spans are values rather than names.
_VALUE_TYPES = frozenset(
    "CARDINAL DATE EMAIL MONEY NUM ORDINAL PERCENT PHONE QUANTITY TIME URL".split()
)
_MAX_CONTEXT_CHARACTERS = 300  # on each side of a mention in its sentence


class MentionSentence(NamedTuple):
    """A sentence of the row `row_index`, in which `text[start:end]` is the mention."""

    row_index: int
    text: str
    start: int
    end: int


class _Variant(NamedTuple):
    """A `spelling` with an entity type `label`, and the `name` that it means in its document."""

    spelling: str
    label: str
    name: str


@dataclass
class _Occurrences:
    """The mentions of one variant. `offsets` has the row index, start and end of each."""

    offsets: array[int] = field(default_factory=lambda: array("I"))
    topic_counts: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.offsets) // 3


@dataclass(frozen=True)
class Mention:
    """One row of the table: a name, with all of its variants.

    Attributes:
        name: The name that the user chose, or else its most frequent plain spelling.
        type: Its most frequent entity type.
        mention_count: How often it occurs.
        document_count: The number of documents or table rows that it occurs in.
        variants: The count of each spelling, most frequent first.
        topic_counts: Its mentions, by the topic of their document.
    """

    name: str
    type: str
    mention_count: int
    document_count: int
    variants: dict[str, int]
    topic_counts: dict[str, int]
    _occurrences: list[_Occurrences] = field(repr=False, compare=False)

    def iterate_occurrences(self) -> Iterator[tuple[int, ...]]:
        """Yield the row index, start and end of each mention, in input order."""
        return heapq.merge(*(batched(part.offsets, 3) for part in self._occurrences))

    def iterate_sentences(self, get_text: Callable[[int], str]) -> Iterator[MentionSentence]:
        """Yield the sentence of each mention, reading one row at a time with `get_text(index)`."""
        for row_index, occurrences in groupby(self.iterate_occurrences(), lambda item: item[0]):
            text = get_text(row_index)
            boundaries = find_sentence_boundaries(unwrap_lines(text))
            for _, start, end in occurrences:
                sentence_start = boundaries[bisect_right(boundaries, start) - 1]
                sentence_end = boundaries[bisect_left(boundaries, end)]
                left = max(sentence_start, start - _MAX_CONTEXT_CHARACTERS)
                right = min(sentence_end, end + _MAX_CONTEXT_CHARACTERS)
                before = ("…" if left > sentence_start else "") + text[left:start].lstrip()
                after = text[end:right].rstrip() + ("…" if right < sentence_end else "")
                sentence = before + text[start:end] + after
                yield MentionSentence(row_index, sentence, len(before), len(before) + end - start)


@dataclass(frozen=True)
class MentionTable:
    """The `mentions`, most frequent first, and the `topics` that each has a column."""

    mentions: list[Mention]
    topics: list[str]

    def to_rows(self) -> Table:
        """Return the rows of an export. A topic that has a fixed column's name gets a prefix."""
        topic_columns = [f"topic_{topic}" if topic in _COLUMNS else topic for topic in self.topics]
        columns = [*_COLUMNS, *topic_columns]
        rows = [dict(zip(columns, self._list_cells(row), strict=True)) for row in self.mentions]
        return Table(columns, rows)

    def write(self, path: Path) -> None:
        """Write the table alone, atomically, in the format that the suffix of `path` selects."""
        check_mention_suffix(path)
        write_rows(self.to_rows(), path)

    def _list_cells(self, mention: Mention) -> list[Any]:
        return [
            mention.name,
            mention.type,
            mention.mention_count,
            mention.document_count,
            "; ".join(mention.variants),
            *(mention.topic_counts.get(topic, 0) for topic in self.topics),
        ]


def get_topic(record: Record | None) -> str | None:
    """Return the topic that a classifier's `record` counts under. Unsure news has none."""
    return (
        record.label if isinstance(record, ClassifiedText) and not is_unsure_news(record) else None
    )


def check_mention_suffix(path: Path) -> None:
    """Raise `UserError` unless the format of `path` can hold a mentions table."""
    if path.suffix.lower() not in MENTION_SUFFIXES:
        raise UserError("formats.unsupported_export_format", path=path, suffixes=MENTION_SUFFIXES)


class MentionCollector:
    """Accumulates the entities of tagged rows. It keeps no text, and 12 bytes for each mention."""

    def __init__(self, topics: Iterable[str] = ()) -> None:
        self._topics = dict.fromkeys(topics)
        self._occurrences: defaultdict[_Variant, _Occurrences] = defaultdict(_Occurrences)

    def add(self, row_index: int, record: TaggedText, topic: str | None = None) -> None:
        """Count the names in `record`, which is one document. `row_index` must increase."""
        if topic is not None:
            self._topics.setdefault(topic)
        spans = [
            span for span in record.spans if get_canonical_type(span.label) not in _VALUE_TYPES
        ]
        if not spans:
            return
        text = unwrap_lines(record.text)  # a name may be wrapped inside a word
        people = iter(resolve_people(text, [span for span in spans if _is_person(span.label)]))
        for span in spans:
            if _is_person(span.label):
                spelling, name = next(people)
            else:
                spelling = normalize_spelling(text[span.start : span.end])
                name = spelling
            occurrences = self._occurrences[_Variant(spelling, span.label, name)]
            occurrences.offsets.extend((row_index, span.start, span.end))
            if topic is not None:
                occurrences.topic_counts[topic] += 1

    def build(self, aliases: Aliases | None = None) -> MentionTable:
        """Group the variants into rows. It may be called again, with other `aliases`."""
        aliases = aliases or Aliases()
        # A person stays apart from a namesake company or place, unless the user merged them.
        # Taggers confuse the other types too often for a row each.
        groups: defaultdict[tuple[str, bool], list[_Variant]] = defaultdict(list)
        chosen_names = {}
        for variant in self._occurrences:
            target = aliases.resolve(variant.spelling, variant.name)
            group_key = (target.key, target.name is None and _is_person(variant.label))
            groups[group_key].append(variant)
            chosen_names[group_key] = target.name
        mentions = [self._build_mention(groups[key], chosen_names[key]) for key in groups]
        mentions.sort(key=lambda row: (-row.mention_count, -row.document_count, row.name, row.type))
        return MentionTable(mentions, list(self._topics))

    def _build_mention(self, variants: list[_Variant], chosen_name: str | None) -> Mention:
        spellings = Counter[str]()
        names = Counter[str]()
        labels = Counter[str]()
        topic_counts = Counter[str]()
        parts = [self._occurrences[variant] for variant in variants]
        for variant, part in zip(variants, parts, strict=True):
            spellings[variant.spelling] += len(part)
            names[variant.name] += len(part)
            labels[variant.label] += len(part)
            topic_counts.update(part.topic_counts)
        default_name = max(
            names,
            key=lambda name: (
                strip_affixes(name) == name,
                names[name],
                not name.isupper(),
                -len(name),
            ),
        )
        if default_name.count("(") != default_name.count(")"):  # the span cut `(주)` short
            default_name = strip_affixes(default_name)
        return Mention(
            name=chosen_name or default_name,
            type=labels.most_common(1)[0][0],
            mention_count=spellings.total(),
            document_count=len({index for part in parts for index in part.offsets[::3]}),
            variants=dict(spellings.most_common()),
            topic_counts=dict(topic_counts),
            _occurrences=parts,
        )


def _is_person(label: str) -> bool:
    return is_person_type(label.upper())
