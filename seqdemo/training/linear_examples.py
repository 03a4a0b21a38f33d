"""Conversion of records to the sparse training examples of a linear model.

Each builder yields one list of examples per record, so that features can be counted by row.
"""

from collections.abc import Iterator, Sequence
from random import Random

import numpy as np

from seqdemo.data.augmentation import pack_sentences
from seqdemo.data.normalization import UNIT_PATTERN, normalize_text
from seqdemo.data.records import ClassifiedText, TaggedText
from seqdemo.models import linear
from seqdemo.tasks import pos

# Feature names, and the gold output id in each output group (-1 if it is unknown).
LinearExample = tuple[list[str], Sequence[int]]

_PACKED_FRACTION = 0.5


def build_text_examples(
    records: list[ClassifiedText], output_ids: dict[str, int]
) -> Iterator[list[LinearExample]]:
    """Yield an example for each text."""
    for record in records:
        features = linear.extract_text_features(normalize_text(record.text).text)
        yield [(features, [output_ids[str(record.label)]])]


def build_entity_examples(
    records: list[TaggedText], output_ids: dict[str, int]
) -> Iterator[list[LinearExample]]:
    """Yield an example for each match of `UNIT_PATTERN`, with its BIO tag."""
    for record in records:
        text, span_bounds = _normalize_record(record)
        unit_bounds = [match.span() for match in UNIT_PATTERN.finditer(text)]
        unit_starts = [start for start, _ in unit_bounds]
        tag_ids = np.zeros(len(unit_bounds), int)  # output 0 is O
        for span, bounds in zip(record.spans, span_bounds, strict=True):
            start_index, end_index = np.searchsorted(unit_starts, bounds)
            entity_tag_ids = tag_ids[start_index:end_index]
            entity_tag_ids[:] = output_ids[f"I-{span.label}"]
            entity_tag_ids[:1] = output_ids[f"B-{span.label}"]
        unit_features = linear.extract_word_features(text, unit_bounds)
        yield list(zip(unit_features, tag_ids[:, None].tolist(), strict=True))


def build_word_examples(
    records: list[TaggedText], output_ids: dict[str, int]
) -> Iterator[list[LinearExample]]:
    """Yield an example for each word, with its boundary type and its tags."""
    # Packed records teach the model where sentences end.
    for record in pack_sentences(records, Random(0), _PACKED_FRACTION):
        sentence_starts = {start for start, _ in record.sentences or []}
        word_features = linear.extract_word_features(*_normalize_record(record))
        examples: list[LinearExample] = []
        for span, features in zip(record.spans, word_features, strict=True):
            boundary = pos.BOUNDARY_OUTPUTS[2 if span.start in sentence_starts else 1]
            outputs = (boundary, *pos.get_span_outputs(span))
            examples.append((features, [output_ids.get(output, -1) for output in outputs]))
        yield examples


def build_boundary_examples(records: list[TaggedText]) -> Iterator[list[LinearExample]]:
    """Yield a binary example for each distinct context of a candidate word boundary."""
    seen_cases: set[tuple[str, bool]] = set()
    for text, span_bounds in map(_normalize_record, records):
        gold_boundaries = {offset for bounds in span_bounds for offset in bounds}
        examples: list[LinearExample] = []
        for offset, context in linear.find_boundary_candidates(text).items():
            is_boundary = offset in gold_boundaries
            if (context, is_boundary) not in seen_cases:
                seen_cases.add((context, is_boundary))
                examples.append((linear.extract_boundary_features(context), [int(is_boundary)]))
        yield examples


def _normalize_record(record: TaggedText) -> tuple[str, linear.Bounds]:
    """Return the normalized text, and the offsets of the record's spans in it."""
    normalized = normalize_text(record.text)
    original_offsets = [offset for span in record.spans for offset in (span.start, span.end)]
    offsets = np.searchsorted(normalized.starts, original_offsets).tolist()
    return normalized.text, list(zip(offsets[::2], offsets[1::2], strict=True))
