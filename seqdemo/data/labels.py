"""Collect and rename the labels of records."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from seqdemo.data.records import Record, TaggedText


def get_record_labels(record: Record) -> list[str]:
    """Return the label of each span of `record`, or its own label if it has one."""
    if isinstance(record, TaggedText):
        return [span.label for span in record.spans]
    return [] if record.label is None else [record.label]


def collect_labels(records: Iterable[Record]) -> list[str]:
    """Return the distinct labels of `records`, sorted."""
    return sorted({label for record in records for label in get_record_labels(record)})


def find_case_variants(records: Iterable[Record]) -> dict[str, str]:
    """Map each label to its most frequent spelling, if that differs from it only in case."""
    counts = Counter(label for record in records for label in get_record_labels(record))
    spellings: dict[str, str] = {}
    for label, _ in counts.most_common():
        spellings.setdefault(label.casefold(), label)
    return {
        label: spelling for label in counts if (spelling := spellings[label.casefold()]) != label
    }


def rename_labels(records: list[Any], mapping: Mapping[str, str]) -> list[Any]:
    """Return `records` with `mapping` applied to their labels.

    Mapping a label to "" removes its spans, or sets the record's label to None.
    """

    def rename_label(item: Any) -> Any:
        return replace(item, label=mapping[item.label] or None) if item.label in mapping else item

    return [
        replace(record, spans=[span for span in map(rename_label, record.spans) if span.label])
        if isinstance(record, TaggedText)
        else rename_label(record)
        for record in records
    ]
