"""Measure the topic classifiers: python -m benchmarks.topics DATA [BENCHMARK...]"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean

from benchmarks.command_line import run_benchmarks
from benchmarks.corpora import WRITTEN_DIRECTORY, read_records
from benchmarks.news_sections import SECTION_TOPICS, compute_section_accuracy, read_sections
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText
from seqdemo.inference.loading import load_model

_SUBJECTS_PATH = WRITTEN_DIRECTORY / "headline-subjects.tsv"
_NOT_NEWS_PATH = WRITTEN_DIRECTORY / "not-news.tsv"  # labeled by language


def benchmark_news_sections(data_directory: Path) -> None:
    """Print the accuracy of `headlines` by section, and how often it is unsure."""
    model = load_model("headlines")
    for name, section_topics in SECTION_TOPICS.items():
        gold = read_sections(data_directory, name)
        results = model([record.text for record in gold])
        labels = (result.label for result in results)
        accuracies = compute_section_accuracy(gold, labels, section_topics)
        print(name, ", ".join(f"{section} {score:.1f}" for section, score in accuracies.items()))
        unsure_rate = fmean(result.unsure for result in results)
        confidence = fmean(max(result.scores.values(), default=0) for result in results)
        print(f"  {unsure_rate:.1%} unsure, mean confidence {confidence:.1%}")
    not_news = read_records(_NOT_NEWS_PATH, "classify")
    for language in model.card.languages:
        results = model([record.text for record in not_news if record.label == language])
        print(f"not news, {language}: {fmean(result.unsure for result in results):.1%} unsure")


def benchmark_off_topic_detection(data_directory: Path) -> None:
    """Print how often headlines-en is unsure, on its topics and on each other subject."""
    model = load_model("headlines-en")
    options = ReadOptions("classify", label_column="subject")
    groups: dict[str, list[ClassifiedText]] = defaultdict(list)
    for record in read_labeled_dataset(_SUBJECTS_PATH, options).records:
        groups["on-topic" if record.label in model.card.labels else record.label].append(record)
    groups["UCI"] = read_records(data_directory / "uci-news/eval.tsv.gz", "classify")
    for name, records in groups.items():
        unsure_rate = fmean(result.unsure for result in model([record.text for record in records]))
        print(f"{name:14}{len(records):5} headlines, {unsure_rate:.1%} unsure")


_BENCHMARKS = {"sections": benchmark_news_sections, "off-topic": benchmark_off_topic_detection}

if __name__ == "__main__":
    run_benchmarks(__doc__, _BENCHMARKS)
