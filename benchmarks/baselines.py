"""Reproduce the published baselines: python -m benchmarks.baselines DATA WORK [BENCHMARK...]

The `headlines` benchmark saves its classifiers in WORK, where the `typos` benchmark loads them.
"""

import argparse
import gzip
import json
import random
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpora import KLUE_NER_PATH, read_records
from benchmarks.harness import open_browser_page
from seqdemo.data.records import TaggedText, get_model_input
from seqdemo.evaluation.evaluator import evaluate_typo_robustness
from seqdemo.evaluation.metrics import SCORERS, get_label_pairs
from seqdemo.inference.loading import load_model
from seqdemo.models.card import ModelArtifact
from seqdemo.models.linear import LinearWeights, extract_word_features
from seqdemo.models.serialization import write_artifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training import linear
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.linear_examples import LinearExample
from seqdemo.training.trainer import train_model
from seqdemo.ui.components import charts

_RANDOM_TEST_ROW_COUNT = 10_000
# Each feature set is a prefix of a word's features, given by its length.
_WORD_FEATURE_SETS = {"word only": 1, "window of one word": 3, "all features": None}


def _score_model(artifact: ModelArtifact, gold: list[Any]) -> dict[str, float]:
    predictions = create_predictor(artifact).predict([get_model_input(record) for record in gold])
    return SCORERS[artifact.card.task](gold, predictions).scores


def _train_linear_model(task: str, records: list[Any]) -> ModelArtifact:
    start_time = time.monotonic()
    artifact = linear.train_linear_model("linear", task, *plans.split_records(records))
    print(f"linear {task}: {len(records):,} rows in {time.monotonic() - start_time:.0f} s")
    return artifact


def _train_char_cnn(task: str, records: list[Any]) -> ModelArtifact:
    config = TrainingConfig(arch="char-cnn")
    artifact = train_model("char-cnn", task, *plans.split_records(records), "", config)
    metadata = artifact.card.training["main"]
    rows_per_second = metadata["rows"] * metadata["epochs"] / (60 * metadata["minutes"])
    print(f"char-cnn: {metadata['epochs']} epochs, {rows_per_second:.0f} rows per second")
    return artifact


def _report_feature_ablation(records: list[TaggedText], gold: list[TaggedText]) -> None:
    """Print the Penn tag accuracy on gold tokens for each feature set."""
    tags = dict.fromkeys(span.xpos for record in records + gold for span in record.spans)
    tag_ids = {tag: index for index, tag in enumerate(tags)}

    def build_examples(split: list[TaggedText], max_features: int | None) -> list[LinearExample]:
        examples: list[LinearExample] = []
        for record in split:
            offsets = [(span.start, span.end) for span in record.spans]
            word_features = extract_word_features(record.text, offsets)
            for span, features in zip(record.spans, word_features, strict=True):
                examples.append((features[:max_features], [tag_ids[span.xpos]]))
        return examples

    for name, max_features in _WORD_FEATURE_SETS.items():
        rows = (build_examples([record], max_features) for record in records)
        svm = LinearWeights(linear.fit_svms("words", rows, len(tags)))
        test_examples = build_examples(gold, max_features)
        feature_ids = np.array([svm.get_feature_ids(features) for features, _ in test_examples])
        predicted_ids = svm.compute_logits(feature_ids).argmax(1)
        gold_ids = [tag_id for _, [tag_id] in test_examples]
        print(f"Penn tags of gold tokens, {name}: {np.mean(predicted_ids == gold_ids):.2%}")


def benchmark_taggers(data_directory: Path, work_directory: Path) -> None:
    """Train and score linear taggers on UD English EWT and KLUE NER."""
    records = read_records(data_directory / "ud-english-ewt/train.conllu.gz", "pos")
    gold = read_records(data_directory / "ud-english-ewt/eval.conllu.gz", "pos")
    _report_feature_ablation(records, gold)
    print("  from raw text", _score_model(_train_linear_model("pos", records), gold))
    records = read_records(data_directory / "klue-ner/train.jsonl.gz", "ner")
    gold = read_records(data_directory / KLUE_NER_PATH, "ner")
    print("  KLUE", _score_model(_train_linear_model("ner", records), gold))


def benchmark_classifiers(data_directory: Path, work_directory: Path) -> None:
    """Train, save and score a linear and a character CNN classifier on UCI headlines."""
    records = read_records(data_directory / "uci-news/train.csv.gz", "classify")
    random.Random(0).shuffle(records)
    test_sets = {
        "random split": records[:_RANDOM_TEST_ROW_COUNT],
        "split by story": read_records(data_directory / "uci-news/eval.tsv.gz", "classify"),
    }
    records = records[_RANDOM_TEST_ROW_COUNT:]
    for train_classifier in (_train_linear_model, _train_char_cnn):
        artifact = train_classifier("classify", records)
        write_artifact(artifact, work_directory / artifact.card.name)
        for name, gold in test_sets.items():
            print(f"  {name}", _score_model(artifact, gold), flush=True)


def benchmark_typo_robustness(data_directory: Path, work_directory: Path) -> None:
    """Plot the accuracy of three classifiers against the typo rate, as `typos.png`."""
    gold = read_records(data_directory / "uci-news/eval.tsv.gz", "classify")
    model_names = {
        "transformer": "headlines-en",
        "char-cnn": str(work_directory / "char-cnn"),
        "linear": str(work_directory / "linear"),
    }
    curves = []
    for architecture, model_name in model_names.items():
        curve = evaluate_typo_robustness(load_model(model_name), gold)
        print(architecture, curve, flush=True)
        curves.append((architecture, curve))
    figure = charts.build_line_chart(curves, "Words with a typo (%)", "Accuracy (%)")
    with open_browser_page() as page:
        page.set_viewport_size({"width": 640, "height": 280})
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.screenshot(path=work_directory / "typos.png")


def benchmark_bilstm_head(data_directory: Path, work_directory: Path) -> None:
    """Train and score a BiLSTM head on SNLI."""
    start_time = time.monotonic()
    config = TrainingConfig(arch="bilstm-head", epochs=1)
    dataset = read_records(data_directory / "snli/train.csv.gz", "similarity")
    records, validation = plans.split_records(dataset)
    artifact = train_model(
        "bilstm", "similarity", records, validation, "FacebookAI/roberta-base", config
    )
    minutes = (time.monotonic() - start_time) / 60
    print(f"bilstm-head: {len(records):,} pairs in {minutes:.0f} min")
    gold = read_records(data_directory / "snli/eval.csv.gz", "similarity")
    print("  SNLI", _score_model(artifact, gold))


def benchmark_sections(data_directory: Path, work_directory: Path) -> None:
    """Print the accuracy of sections-en by annotator agreement, which is often low."""
    path = data_directory / "csabstruct/eval.jsonl.gz"
    gold: list[TaggedText] = read_records(path, "sections")
    with gzip.open(path) as file:
        agreement = np.array([value for line in file for value in json.loads(line)["confs"]])
    predictions = load_model("sections-en").predictor.predict([record.text for record in gold])
    is_correct = np.array(
        [
            gold_label == predicted_label
            for record, prediction in zip(gold, predictions, strict=True)
            for gold_label, predicted_label in get_label_pairs("sections", record, prediction)
        ]
    )
    for threshold in (0, 0.6, 0.8):
        subset = is_correct[agreement > threshold]
        print(
            f"sections, agreement > {threshold}: {subset.mean():.1%} of {len(subset):,} sentences"
        )


_BENCHMARKS = {
    "tagging": benchmark_taggers,
    "headlines": benchmark_classifiers,
    "typos": benchmark_typo_robustness,
    "pairs": benchmark_bilstm_head,
    "sections": benchmark_sections,
}


def main() -> None:
    """Run the selected benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="directory of the corpora")
    parser.add_argument("work", type=Path, help="directory for the classifiers and the chart")
    parser.add_argument("names", nargs="*", choices=_BENCHMARKS, help="default: all")
    arguments = parser.parse_args()
    for name, run_benchmark in _BENCHMARKS.items():
        if not arguments.names or name in arguments.names:
            run_benchmark(arguments.data, arguments.work)


if __name__ == "__main__":
    main()
