"""Measure few-shot classifiers: python -m benchmarks.few_shot DATA [BENCHMARK...]"""

import os
import random
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NoReturn

from benchmarks.command_line import run_benchmarks
from benchmarks.corpora import read_records
from benchmarks.features.measurement import read_cpu_seconds
from benchmarks.news_sections import SECTION_TOPICS, compute_section_accuracy, read_sections
from benchmarks.timing import measure_seconds, run_cli
from seqdemo import load
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.labels import collect_labels
from seqdemo.data.records import ClassifiedText
from seqdemo.inference.loading import load_few_shot_encoders
from seqdemo.progress import ignore_progress
from seqdemo.tasks.few_shot.classifier import predict_with_encoder
from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.jobs.automatic import train_automatically

_CORPORA = ("clinc150", "parakqc")
_ROWS_PER_LABEL = 5
_DRAW_COUNT = 5
_OUT_OF_SCOPE_LABEL = "oos"
_KOREAN_SECTION_NAMES = {
    "culture": "문화",
    "economy": "경제",
    "entertainment": "연예",
    "international": "국제",
    "it": "IT",
    "politics": "정치",
    "society": "사회",
    "sports": "스포츠",
}


def draw_rows(data_directory: Path, corpus: str, seed: int) -> list[ClassifiedText]:
    """Return `_ROWS_PER_LABEL` random training rows of each label of `corpus`."""
    records = read_records(data_directory / corpus / "train.csv.gz", "classify")
    rng = random.Random(seed)
    return [
        record
        for label in collect_labels(records)
        for record in rng.sample([row for row in records if row.label == label], _ROWS_PER_LABEL)
    ]


def benchmark_accuracy(data_directory: Path) -> None:
    """Print the scores of the default `train classify` for each draw, and their means."""
    for corpus in _CORPORA:
        gold = read_records(data_directory / corpus / "eval.csv.gz", "classify")
        in_scope = [record for record in gold if record.label != _OUT_OF_SCOPE_LABEL]
        draws = []
        for seed in range(_DRAW_COUNT):
            rows = draw_rows(data_directory, corpus, seed)
            base = plans.select_default_base("classify", rows)
            plan = plans.plan_fine_tuning(
                corpus, "classify", base, *plans.split_records(rows), in_scope, TrainingConfig()
            )
            artifact, result = train_automatically(plan, TrainingCallback(), _refuse_fine_tuning)
            scores = {"typed labels": result.before.main_score, "trained": result.after.main_score}
            for name, is_in_scope in (("in scope", True), ("out of scope", False)):
                texts = [
                    row.text for row in gold if (row.label != _OUT_OF_SCOPE_LABEL) == is_in_scope
                ]
                encoder = load_few_shot_encoders().sentences
                if records := predict_with_encoder(encoder, artifact, texts, ignore_progress):
                    scores[f"unsure {name}"] = 100 * fmean(record.unsure for record in records)
            print(corpus, f"draw {seed}:", _format_scores(scores), artifact.card.training["main"])
            draws.append(scores)
        means = {name: fmean(scores[name] for scores in draws) for name in draws[0]}
        print(corpus, "mean:", _format_scores(means))


def benchmark_time(data_directory: Path) -> None:
    """Print the wall-clock and CPU time of `seqdemo train classify` on the first draws."""
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SEQDEMO_HOME"] = directory
        for corpus in _CORPORA:
            rows = draw_rows(data_directory, corpus, seed=0)
            path = Path(directory, f"{corpus}.csv")
            write_rows(({"text": row.text, "label": row.label} for row in rows), path)
            start_cpu_seconds = read_cpu_seconds()
            seconds = measure_seconds(run_cli, "train", "classify", path, "--name", corpus)
            cpu_seconds = read_cpu_seconds() - start_cpu_seconds
            print(f"{corpus}, {len(rows)} rows: {seconds:.1f} s, {cpu_seconds:.1f} s of CPU time")


def benchmark_topics(data_directory: Path) -> None:
    """Print the mean accuracy over sections, with the sections' names as typed labels."""
    for corpus, sections in SECTION_TOPICS.items():
        gold = read_sections(data_directory, corpus)
        name_tables = [{section: section for section in sections}]
        if sections.keys() == _KOREAN_SECTION_NAMES.keys():
            name_tables.append(_KOREAN_SECTION_NAMES)
        for names in name_tables:
            results = load("headlines", list(names.values()))([row.text for row in gold])
            correct_labels = {section: {name} for section, name in names.items()}
            labels = (result.label for result in results)
            print(corpus, _format_scores(compute_section_accuracy(gold, labels, correct_labels)))


def _refuse_fine_tuning(*arguments: object) -> NoReturn:
    raise AssertionError(f"{_ROWS_PER_LABEL} rows per label are too few for a fine-tuning plan.")


def _format_scores(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {score:.1f}" for name, score in scores.items())


_BENCHMARKS = {"accuracy": benchmark_accuracy, "time": benchmark_time, "topics": benchmark_topics}

if __name__ == "__main__":
    run_benchmarks(__doc__, _BENCHMARKS)
