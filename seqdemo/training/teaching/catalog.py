"""Catalogs: lists of names that teach an entity type without sentences."""

import csv
from dataclasses import dataclass
from typing import Self

import regex

from seqdemo.data.normalization import has_words, normalize_to_line
from seqdemo.data.records import TaggedText
from seqdemo.errors import Message, UserError
from seqdemo.models.card import Weights
from seqdemo.tasks.gazetteer import NO_THRESHOLD, Entry, EntryKind, Gazetteer, TextKey
from seqdemo.training.teaching.entities import NAME_SENSE_THRESHOLD
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.word_senses import fit_sense_layer

MAX_CATALOG_NAMES = 100_000
MAX_NAME_CHARACTERS = 100

# In order of precedence: a line from a spreadsheet has tabs, and its names may have commas.
_DELIMITERS = "\t|;,"
_LIST_MARKER_PATTERN = regex.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_HEADER_PATTERN = regex.compile(
    r"(?i)(?:(?:product[ _]?)?(?:name|alias(?:es)?|synonym|variant)s?|products?"
    r"|이름|별칭|명칭|[제상]품명?)[ _]?\d*"
)
_CAPITALIZED_WORD_PATTERN = regex.compile(r"\p{Lu}\p{Latin}+")


@dataclass(frozen=True)
class Catalog:
    """The `names` of the entity type `label`, aliases included."""

    label: str
    names: list[str]

    @classmethod
    def parse(cls, label: str, text: str) -> Self:
        """Read `text`, which has a name and its delimited aliases on each line.

        Raises:
            UserError: `label` is blank, there is no name, or a limit is exceeded.
        """
        label = normalize_to_line(label)
        if not has_words(label):
            raise UserError("teaching.catalog_type_required")
        rows = [row for line in text.splitlines() if (row := _split_line(line))]
        if len(rows) > 1 and all(map(_HEADER_PATTERN.fullmatch, rows[0])):
            del rows[0]
        names = list(dict.fromkeys(name for row in rows for name in row))
        if not names:
            raise UserError("teaching.catalog_empty")
        if len(names) > MAX_CATALOG_NAMES:
            raise UserError("teaching.catalog_too_large", count=len(names), limit=MAX_CATALOG_NAMES)
        if len(longest := max(names, key=len)) > MAX_NAME_CHARACTERS:
            name = longest[:MAX_NAME_CHARACTERS]
            raise UserError("teaching.catalog_name_too_long", name=name, limit=MAX_NAME_CHARACTERS)
        return cls(label, names)

    def describe(self) -> Message:
        """Return the notice that the catalog was taught."""
        return Message("teaching.catalog_taught", count=len(self.names), label=self.label)


def _split_line(line: str) -> list[str]:
    delimiter = next((character for character in _DELIMITERS if character in line), ",")
    line = _LIST_MARKER_PATTERN.sub("", line)
    try:
        [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:  # a cell is over the reader's size limit, and so over that of a name
        cells = [line]
    return [normalize_to_line(cell) for cell in cells if has_words(cell)]


def teach_catalog(problem: TeachingProblem[TaggedText], catalog: Catalog) -> Weights:
    """Return the component's weights, with the names of `catalog` in its gazetteer.

    A capitalized name whose lowercase form is a word of the vocabulary gets a sense threshold.
    """
    component = problem.component
    outputs = component.config.outputs
    words = list(filter(_CAPITALIZED_WORD_PATTERN.fullmatch, catalog.names))
    token_ids = component.load().tokenizer.encode_batch_ids([f" {word.lower()}" for word in words])
    common_words = {word for word, ids in zip(words, token_ids, strict=True) if len(ids) == 1}
    entries = {}
    for name in catalog.names:
        key = TextKey.from_text(name.lower())
        threshold = NAME_SENSE_THRESHOLD if name in common_words else NO_THRESHOLD
        entries[key] = Entry(EntryKind.CATALOG, key, catalog.label, 0, key.length, threshold)
    inherited = [
        entry
        for entry in Gazetteer.from_weights(component.weights, outputs).entries
        if entry.kind != EntryKind.CATALOG or entry.key not in entries
    ]
    weights = component.weights | Gazetteer([*inherited, *entries.values()]).to_weights(outputs)
    return weights | fit_sense_layer(problem) if common_words else weights
