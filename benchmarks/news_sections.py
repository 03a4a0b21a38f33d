"""Headlines labeled by their publisher's section, which may contain several topics."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from benchmarks.corpora import read_records
from seqdemo.data.records import ClassifiedText

# For each corpus and section, the topics that count as correct.
SECTION_TOPICS = {
    "news-en-2022": {
        "business": {"business"},
        "entertainment": {"entertainment", "lifestyle"},
        "health": {"health"},
        "science": {"science"},
        "sports": {"sport"},
        "technology": {"technology"},
    },
    "news-ko-2026": {
        "culture": {"lifestyle", "entertainment", "weather"},
        "economy": {"business", "technology"},
        "entertainment": {"entertainment"},
        "international": {"world", "weather"},
        "it": {"technology", "science"},
        "politics": {"politics"},
        "society": {"society", "health", "weather"},
        "sports": {"sport"},
    },
}


def read_sections(data_directory: Path, name: str) -> list[ClassifiedText]:
    """Read the corpus `name`, a key of `SECTION_TOPICS`. Each record's label is its section."""
    return read_records(data_directory / name / "eval.csv.gz", "classify")


def compute_section_accuracy(
    gold: list[ClassifiedText], labels: Iterable[str | None], correct_labels: dict[str, set[str]]
) -> dict[str, float]:
    """Return the accuracy in percent for each section, and their mean under the key "mean".

    Args:
        gold: The result of `read_sections`.
        labels: The predicted label of each record in `gold`.
        correct_labels: The labels that count as correct, by section.
    """
    outcomes = defaultdict(list)
    for record, label in zip(gold, labels, strict=True):
        section = str(record.label)
        outcomes[section].append(label in correct_labels[section])
    accuracies = {section: 100 * fmean(values) for section, values in sorted(outcomes.items())}
    return {"mean": fmean(accuracies.values()), **accuracies}
