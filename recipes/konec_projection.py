"""Projection of KoNEC's entity list onto KLUE's training sentences, as OntoNotes types.

The list has each entity's form, fine type and frequency, but no offsets. KLUE's own spans and the
word boundaries rank the occurrences of a form, and a sentence is dropped if the frequency leaves
one of its occurrences undecided. No model is needed.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import groupby

import regex

from recipes.common import RecipeDirectories, read_tagged_texts
from recipes.corpus_files import read_rows
from recipes.konec_types import get_listed_type, get_ontonotes_type, is_mapping_ambiguous
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.span_editing import find_overlapping_spans

_MAX_ENTITY_CHARACTERS = 40
# Equally ranked occurrences are all entities if the remaining frequency covers this share of them,
# and none is if it covers less than the second share.
_MIN_ACCEPTED_SHARE = 0.6
_MAX_REJECTED_SHARE = 0.2
_KLUE_TYPES_BY_PREFIX = {
    "PS": ("PS",),
    "LC": ("LC", "OG"),
    "OG": ("OG", "LC"),
    "AF": ("LC", "OG"),
    "DT": ("DT",),
    "TI": ("TI",),
    "QT": ("QT",),
}
_WORD_END_PATTERN = regex.compile(
    r"(?:[은는이가을를의에와과도만로으엔]|에서|에게|부터|까지|보다|처럼|이[다라었나]\w*)*\b"
)
# OntoNotes excludes particles from a span, and annotates both ends of a range separately.
_RANGE_PART_PATTERN = regex.compile(r"(\S.*?) ?(?:(?:부터|까지|쯤)+|$)")
TEMPORAL_TYPES = ("DATE", "TIME")


def read_fine_type_counts(directories: RecipeDirectories) -> dict[str, Counter[str]]:
    """Return the frequency of each fine type, by surface form."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_rows(directories.data / "konec/train-entities.tsv.gz"):
        counts[row["form"].strip()][row["label"]] += int(row["count"])
    return dict(counts)


def find_occurrences(text: str, forms: Container[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each substring of `text` that is in `forms`."""
    for start in range(len(text)):
        for end in range(start + 1, min(start + _MAX_ENTITY_CHARACTERS, len(text)) + 1):
            if text[start:end] in forms:
                yield start, end


def convert_konec_spans(record: TaggedText) -> TaggedText:
    """Convert a record with KoNEC's fine types to the OntoNotes types and boundaries."""
    spans = []
    for span in sorted(record.spans, key=lambda span: span.start):
        label = get_ontonotes_type(record.text[span.start : span.end], span.label)
        if label in TEMPORAL_TYPES:
            parts = _RANGE_PART_PATTERN.finditer(record.text, span.start, span.end)
            spans += [Span(*part.span(1), label) for part in parts]
        elif label:
            spans.append(Span(span.start, span.end, label))
    return TaggedText(record.text, spans)


def _rank_occurrence(
    record: TaggedText, start: int, form: str, type_counts: Counter[str]
) -> tuple[int, str]:
    """Return the rank of an occurrence (higher is more likely an entity) and its fine type.

    The rank adds 1 for ending a word or preceding a particle, 2 for starting a word, and 4 for
    overlapping a KLUE span of a matching type, or 8 for coinciding with it.
    """
    text = record.text
    end = start + len(form)
    starts_word = start == 0 or not text[start - 1].isalnum()
    rank = 2 * starts_word + bool(_WORD_END_PATTERN.match(text, end))
    fine_types = [fine_type for fine_type, _ in type_counts.most_common()]
    for klue_span in find_overlapping_spans(record.spans, start, end):
        for fine_type in fine_types:
            if klue_span.label in _KLUE_TYPES_BY_PREFIX.get(fine_type[:2], ()):
                is_exact = (klue_span.start, klue_span.end) == (start, end)
                return rank + (8 if is_exact else 4), fine_type
    return rank, fine_types[0]


def _index_occurrences(
    records: list[TaggedText], forms: Container[str]
) -> dict[str, list[tuple[int, int]]]:
    """Return the record index and start offset of each occurrence, by form."""
    occurrences = defaultdict(list)
    for record_index, record in enumerate(records):
        for start, end in find_occurrences(record.text, forms):
            occurrences[record.text[start:end]].append((record_index, start))
    return occurrences


def project_fine_types(directories: RecipeDirectories) -> list[TaggedText]:
    """Return the KLUE training sentences whose entities the list determines, with fine types."""
    records = read_tagged_texts(directories.data / "klue-ner/train.jsonl.gz", "ner")
    counts = read_fine_type_counts(directories)
    occurrences = _index_occurrences(records, counts)
    spans_by_record: list[list[Span]] = [[] for _ in records]
    undecided_indexes = set()
    for form in sorted(occurrences, key=len, reverse=True):
        candidates = [
            (*_rank_occurrence(records[index], start, form, counts[form]), index, start)
            for index, start in occurrences[form]
            if not find_overlapping_spans(spans_by_record[index], start, start + len(form))
        ]
        remaining_count = counts[form].total()
        for rank, group in groupby(sorted(candidates, reverse=True), lambda item: item[0]):
            tied = list(group)
            share = remaining_count / len(tied)
            remaining_count -= len(tied)
            for _, fine_type, index, start in tied:
                end = start + len(form)
                if find_overlapping_spans(spans_by_record[index], start, end):
                    continue
                if share >= _MIN_ACCEPTED_SHARE and rank > 0:
                    spans_by_record[index].append(Span(start, end, fine_type))
                elif share > _MAX_REJECTED_SHARE and get_listed_type(fine_type):
                    undecided_indexes.add(index)
    return [
        TaggedText(record.text, sorted(spans, key=lambda span: span.start))
        for index, (record, spans) in enumerate(zip(records, spans_by_record, strict=True))
        if index not in undecided_indexes
        and all(find_overlapping_spans(spans, span.start, span.end) for span in record.spans)
    ]


def project_entity_list(directories: RecipeDirectories) -> list[TaggedText]:
    """Return the projected sentences that have a reliable mapping, with OntoNotes types."""
    return [
        convert_konec_spans(record)
        for record in project_fine_types(directories)
        if not any(
            is_mapping_ambiguous(record.text[span.start : span.end], span.label)
            for span in record.spans
        )
    ]
