"""Measure fine-tuning with `seqdemo train`: python -m benchmarks.training DATA [BENCHMARK...]"""

import os
import random
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import psutil
import regex

from benchmarks.command_line import run_benchmarks
from benchmarks.corpora import KONEC_TEST_ROW_COUNT, read_records
from benchmarks.timing import CLI_COMMAND, measure_seconds, read_news_sentences, run_cli
from recipes.common import RecipeDirectories
from recipes.konec_projection import project_fine_types
from seqdemo.data.entity_types import get_coarse_konec_type
from seqdemo.data.records import Span, TaggedText
from seqdemo.data.task_spec import XLM_R
from seqdemo.evaluation.metrics import score_entities
from seqdemo.inference.loading import load_model
from seqdemo.inference.model import Model
from seqdemo.paths import ASSETS_DIRECTORY
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans, queue
from seqdemo.training.jobs.runs import ACTIVE_STATES, find_run, list_runs
from seqdemo.training.jobs.worker_process import start_worker_process

_KLUE_TO_NAVER = {"PS": "PER", "LC": "LOC", "OG": "ORG", "DT": "DAT", "TI": "TIM", "QT": "NUM"}
_TRAINING_ROW_COUNT = 7000
_UNKNOWN_TYPE_COUNT = 24
_UNKNOWN_TYPE_MINUTES = 2.5


def _format_run_result(run_name: str) -> str:
    result = find_run(run_name).read_result()
    assert result is not None, f"run {run_name} has no result"
    metric = next(iter(result.after.scores))
    return (
        f"{metric} {result.before.main_score:.1f} → {result.after.main_score:.1f} "
        f"on {result.after.row_count} rows"
    )


def benchmark_samples(data_directory: Path, home_directory: Path) -> None:
    """Fine-tune the default base model on each bundled sample dataset."""
    for path in sorted((ASSETS_DIRECTORY / "samples").glob("*.tsv")):
        task = path.stem.partition("-")[0]
        name = f"sample-{path.stem}"
        base = plans.select_default_base(task, read_records(path, task))
        seconds = measure_seconds(run_cli, "train", task, path, "--name", name, "--base", base)
        print(f"{path.stem:14}{seconds:5.0f} s  {_format_run_result(name)}", flush=True)


def _get_naver_tag(word: regex.Match[str], spans: list[Span], type_names: dict[str, str]) -> str:
    """Tag a whole word, including its particles, with the first entity that overlaps it."""
    for span in spans:
        if span.label in type_names and span.start < word.end() and word.start() < span.end:
            position = "I" if span.start < word.start() else "B"
            return f"{type_names[span.label]}_{position}"
    return "-"


def _write_naver_format(records: list[TaggedText], type_names: dict[str, str], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for record in records:
            for word_number, word in enumerate(regex.finditer(r"\S+", record.text), 1):
                tag = _get_naver_tag(word, record.spans, type_names)
                print(word_number, word[0], tag, sep="\t", file=file)
            print(file=file)


def _keep_unannotated_types(record: TaggedText) -> TaggedText:
    """Keep the spans of the KoNEC types that the converted KLUE data does not annotate."""
    spans = (Span(span.start, span.end, get_coarse_konec_type(span.label)) for span in record.spans)
    return TaggedText(
        record.text, [span for span in spans if span.label not in _KLUE_TO_NAVER.values()]
    )


def benchmark_naver_format(data_directory: Path, home_directory: Path) -> None:
    """Fine-tune ner-ko-fine on KLUE in Naver's format, and measure forgetting of other types."""
    records = read_records(data_directory / "klue-ner/train.jsonl.gz", "ner")
    test_records = read_records(data_directory / "klue-ner/eval.tsv.gz", "ner")
    train_path = home_directory / "train.txt"
    test_path = home_directory / "test.txt"
    _write_naver_format(
        random.Random(0).sample(records, _TRAINING_ROW_COUNT), _KLUE_TO_NAVER, train_path
    )
    # KoNEC annotates the same sentences, so ner-ko-fine was trained on the preceding ones.
    _write_naver_format(test_records[-KONEC_TEST_ROW_COUNT:], _KLUE_TO_NAVER, test_path)
    options = ["--eval", test_path, "--name", "naver", "--base", "ner-ko-fine", "--max-minutes", 5]
    seconds = measure_seconds(run_cli, "train", "ner", train_path, *options)
    print(f"naver  {seconds:.0f} s  {_format_run_result('naver')}")

    konec_records = read_records(data_directory / "konec/gold.tsv.gz", "ner")
    gold = [_keep_unannotated_types(record) for record in konec_records[-KONEC_TEST_ROW_COUNT:]]
    for model in map(load_model, ("ner-ko-fine", "naver")):
        results = model([record.text for record in gold])
        predictions = [
            _keep_unannotated_types(TaggedText(result.text, result.spans)) for result in results
        ]
        f1 = score_entities(gold, predictions).main_score
        print(f"  {model.card.name}: F1 {f1:.1f} on the 8 unannotated types")


def benchmark_unknown_types(data_directory: Path, home_directory: Path) -> None:
    """Fine-tune ner-ko-fine on KoNEC's most frequent fine types, under names that it lacks."""
    projected = project_fine_types(RecipeDirectories(data_directory, home_directory))
    records = random.Random(0).sample(projected, _TRAINING_ROW_COUNT)
    counts = Counter(span.label for record in records for span in record.spans)
    frequent_types = counts.most_common(_UNKNOWN_TYPE_COUNT)
    type_names = {label: f"T{index}" for index, (label, _) in enumerate(frequent_types)}
    test_records = read_records(data_directory / "konec/gold.tsv.gz", "ner")
    train_path = home_directory / "train.txt"
    test_path = home_directory / "test.txt"
    _write_naver_format(records, type_names, train_path)
    _write_naver_format(test_records[-KONEC_TEST_ROW_COUNT:], type_names, test_path)
    options = ["--base", "ner-ko-fine", "--drop-types", "--max-minutes", _UNKNOWN_TYPE_MINUTES]
    seconds = measure_seconds(run_cli, "train", "ner", train_path, "--name", "unknown", *options)
    print(f"unknown  {seconds:.0f} s  {_format_run_result('unknown')}", flush=True)
    gold = read_records(test_path, "ner")
    results = load_model("unknown")([record.text for record in gold])
    predictions = [TaggedText(result.text, result.spans) for result in results]
    print(f"  F1 {score_entities(gold, predictions).main_score:.1f} on KoNEC's gold")


def _has_started_training(run_name: str) -> bool:
    return any(
        run.read_progress().curves for run in list_runs() if run.read_status().job.name == run_name
    )


def benchmark_large_dataset(data_directory: Path, home_directory: Path) -> None:
    """Print the time to the first step and the peak memory, on all UCI headlines."""
    path = str(data_directory / "uci-news/train.csv.gz")
    arguments = ["train", "classify", path, "--name", "large", "--max-minutes", "1"]
    start_time = time.monotonic()
    peak_bytes = 0
    has_started = False
    with psutil.Popen([*CLI_COMMAND, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            if not has_started and _has_started_training("large"):
                has_started = True
                print(
                    f"large  first step after {time.monotonic() - start_time:.0f} s, "
                    f"in {peak_bytes / 1e9:.2f} GB",
                    flush=True,
                )
            time.sleep(0.25)
    print(
        f"  with one minute of training: {time.monotonic() - start_time:.0f} s, "
        f"{peak_bytes / 1e9:.2f} GB, {_format_run_result('large')}"
    )


def _measure_interactive_latency(model: Model, sentences: list[str]) -> str:
    """Predict one sentence at a time with pauses, as for an interactive user."""
    milliseconds = []
    for text in sentences:
        time.sleep(0.1)
        milliseconds.append(1000 * measure_seconds(model, text))
    p95 = sorted(milliseconds)[len(milliseconds) * 95 // 100 - 1]
    return f"median {statistics.median(milliseconds):.1f} ms, p95 {p95:.1f} ms"


def benchmark_concurrent_inference(data_directory: Path, home_directory: Path) -> None:
    """Print the prediction latency with and without a background training job."""
    model = load_model("ner")
    sentences = read_news_sentences(data_directory)[:100]
    model(sentences)
    print(f"concurrent  idle: {_measure_interactive_latency(model, sentences)}")
    records = read_records(data_directory / "ynat/train.csv.gz", "classify")
    plan = plans.plan_fine_tuning(
        "concurrent", "classify", XLM_R, *plans.split_records(records), [], TrainingConfig()
    )
    run, _ = queue.submit_run(plan, start_worker_process)
    while run.read_progress().stage != "train" and run.read_status().state in ACTIVE_STATES:
        time.sleep(0.5)
    print(f"  during training: {_measure_interactive_latency(model, sentences)}")
    queue.request_stop(run)
    while run.read_status().state in ACTIVE_STATES:
        time.sleep(0.5)


BENCHMARKS = {
    "samples": benchmark_samples,
    "naver": benchmark_naver_format,
    "unknown": benchmark_unknown_types,
    "large": benchmark_large_dataset,
    "concurrent": benchmark_concurrent_inference,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["SEQDEMO_HOME"] = temporary_directory
        benchmarks = {
            name: partial(benchmark, home_directory=Path(temporary_directory))
            for name, benchmark in BENCHMARKS.items()
        }
        run_benchmarks(__doc__, benchmarks)
