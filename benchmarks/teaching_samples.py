"""Sample the training and test sentences of an entity type that no built-in model has."""

import random
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpora import KONEC_PATH, KONEC_TEST_ROW_COUNT, read_records
from seqdemo.data.records import TaggedText

TRAIN_SENTENCE_COUNT = 20
_MAX_POSITIVE_TEST_COUNT = 80
_FEW_NERD_POOL_SIZE = 8000  # its eval file has too few mentions of most types for a test set


class EntityType(NamedTuple):
    """A type to teach as `label`, which the corpus of `language` annotates as `corpus_label`."""

    language: str
    corpus_label: str
    label: str


ENTITY_TYPES = [
    EntityType("en", "other-disease", "DISEASE"),
    EntityType("en", "product-food", "FOOD"),
    EntityType("en", "other-award", "AWARD"),
    EntityType("ko", "CV_OCCUPATION", "OCCUPATION"),
    EntityType("ko", "AM_PART", "BODY_PART"),
    EntityType("ko", "AF_TRANSPORT", "VEHICLE"),
]


@cache
def _read_pools(data_directory: Path, language: str) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return the disjoint records from which training and test sentences are sampled."""
    if language == "ko":
        records = read_records(data_directory / KONEC_PATH, "ner")
        return records[:-KONEC_TEST_ROW_COUNT], records[-KONEC_TEST_ROW_COUNT:]
    records = read_records(data_directory / "few-nerd/train.conll.gz", "ner")
    random.Random(0).shuffle(records)
    return records[:_FEW_NERD_POOL_SIZE], records[_FEW_NERD_POOL_SIZE:]


def sample_sentences(
    data_directory: Path, entity_type: EntityType
) -> tuple[list[TaggedText], list[TaggedText]]:
    """Return training sentences that all have the type, and test sentences of which half do."""
    rng = random.Random(0)
    train_pool, test_pool = (
        [_keep_only_type(record, entity_type) for record in pool]
        for pool in _read_pools(data_directory, entity_type.language)
    )
    train = rng.sample([record for record in train_pool if record.spans], TRAIN_SENTENCE_COUNT)
    positives = [record for record in test_pool if record.spans][:_MAX_POSITIVE_TEST_COUNT]
    negatives = [record for record in test_pool if not record.spans][: len(positives)]
    return train, positives + negatives


def _keep_only_type(record: TaggedText, entity_type: EntityType) -> TaggedText:
    spans = [span for span in record.spans if span.label == entity_type.corpus_label]
    return replace(record, spans=[replace(span, label=entity_type.label) for span in spans])
