"""Train/validation splitting, deduplication and leakage checks."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from seqdemo.data.labels import get_record_labels
from seqdemo.data.normalization import normalize_to_line
from seqdemo.data.records import Record, SentencePair, get_input_texts, get_model_input

# The validation set is a tenth of the records, or up to a fifth where that gives fewer than this.
_PREFERRED_MIN_VALIDATION_ROWS = 100
_SPLIT_SEED = 0


def _normalize_texts(record: Record) -> list[str]:
    texts = get_input_texts(get_model_input(record))
    return [normalize_to_line(text).casefold() for text in texts]


def get_duplicate_key(record: Record) -> Hashable:
    """Return a key that ignores case, whitespace, and the order of a pair's texts."""
    return tuple(sorted(_normalize_texts(record)))


def count_shared_inputs(records: list[Record], other_records: list[Record]) -> int:
    """Return how many of `records` are duplicates of one of `other_records`."""
    other_keys = set(map(get_duplicate_key, other_records)) if records else set()
    return sum(get_duplicate_key(record) in other_keys for record in records)


def deduplicate_by_input(records: list[Record]) -> list[Record]:
    """Return the last record for each distinct input."""
    return list({get_model_input(record): record for record in records}.values())


def split_validation(
    records: list[Any],
    max_rows: int = 1000,
    get_group_key: Callable[[Any], Hashable] | None = None,
) -> tuple[list[Any], list[Any]]:
    """Split `records` deterministically, keeping every label in the training set.

    Args:
        records: The labeled records.
        max_rows: The limit on the validation set's target size. Its last group may exceed it.
        get_group_key: Records with equal keys stay on the same side of the split. By default,
            records that share a text do. If shared texts connect nearly all pairs of a dataset,
            only duplicate pairs do, in either order.

    Returns:
        The training records and the validation records.
    """
    min_rows = min(_PREFERRED_MIN_VALIDATION_ROWS, len(records) // 5)
    target_rows = min(max_rows, max(1, len(records) // 10, min_rows))
    if get_group_key is None and records and isinstance(records[0], SentencePair):
        keys = _find_connected_components(records)
        train_records, validation_records = _split_groups(records, keys, target_rows, target_rows)
        if 2 * len(validation_records) >= target_rows:
            return train_records, validation_records
    keys = list(map(get_group_key or get_duplicate_key, records))
    return _split_groups(records, keys, target_rows, max_group_rows=len(records))


def _find_connected_components(pairs: list[SentencePair]) -> list[Hashable]:
    """Return a key for each pair, which is equal for pairs that are linked by shared texts."""
    from scipy.cluster.hierarchy import DisjointSet  # deferred, as it is slow to import

    edges = list(map(_normalize_texts, pairs))
    components = DisjointSet(text for edge in edges for text in edge)
    for first_text, second_text in edges:
        components.merge(first_text, second_text)
    return [components[first_text] for first_text, _ in edges]


def _split_groups(
    records: list[Any], keys: list[Hashable], target_rows: int, max_group_rows: int
) -> tuple[list[Any], list[Any]]:
    """Move random groups of at most `max_group_rows` to validation, until it has `target_rows`."""
    groups = defaultdict(list)
    for key, record in zip(keys, records, strict=True):
        groups[key].append(record)
    remaining_rows = target_rows
    train_label_counts = _count_labels(records)
    validation_keys: set[Hashable] = set()
    shuffled_keys = random.Random(_SPLIT_SEED).sample(list(groups), len(groups))
    for key in shuffled_keys[1:]:  # the first group keeps the training set non-empty
        if remaining_rows <= 0:
            break
        if len(groups[key]) > max_group_rows:
            continue
        label_counts = _count_labels(groups[key])
        if all(train_label_counts[label] > count for label, count in label_counts.items()):
            validation_keys.add(key)
            train_label_counts -= label_counts
            remaining_rows -= len(groups[key])

    train_records = [
        record for key, record in zip(keys, records, strict=True) if key not in validation_keys
    ]
    validation_records = [
        record for key, group in groups.items() if key in validation_keys for record in group
    ]
    return train_records, validation_records


def _count_labels(records: list[Record]) -> Counter[str]:
    return Counter(label for record in records for label in get_record_labels(record))
