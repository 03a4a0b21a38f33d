"""Compare speed with the baseline libraries: python -m benchmarks.speed DATA SPACY_PYTHON"""

import argparse
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from benchmarks.corpora import EVALUATION_SETS, read_records, sample_rows
from benchmarks.measurement import (
    LATENCY_TEXT_COUNT,
    WARMUP_TEXT_COUNT,
    measure_at_best_batch_size,
    measure_system,
    print_measurement,
)
from benchmarks.tagger_speed import FASTEST_COMPARISONS, USUAL_COMPARISONS, benchmark_taggers
from benchmarks.timing import measure_seconds, read_news_sentences
from seqdemo.data.records import SentencePair, TaggedText, get_model_input
from seqdemo.environment import get_core_count
from seqdemo.evaluation.metrics import compute_spearman
from seqdemo.inference.loading import load_model, load_uncached_predictor
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.device import select_device
from seqdemo.models.engines.factory import create_default_engine
from seqdemo.models.tokenization import Features

_BULK_TEXT_COUNT = 1000


def benchmark_embedder(path: Path) -> None:
    """Print the speed and Spearman correlation of seqdemo and sentence-transformers."""
    gold: list[SentencePair] = read_records(path, "similarity")
    gold = sample_rows(gold, _BULK_TEXT_COUNT // 2)
    texts = [text for pair in gold for text in (pair.sentence1, pair.sentence2)]
    embedder = load_model("similarity").get_embedder()
    baseline = SentenceTransformer(
        embedder.components["score"].config.encoder, device=select_device().kind
    )
    print(f"{path.parent.name}: 1 sentence and {len(texts)} sentences")
    measurements = {
        "similarity": measure_system(embedder.embed, texts),
        "sentence-transformers": measure_at_best_batch_size(
            partial(baseline.encode, normalize_embeddings=True), texts
        ),
    }
    for system, measurement in measurements.items():
        embeddings = measurement.predictions
        cosines = (embeddings[::2] * embeddings[1::2]).sum(1)
        score = compute_spearman(cosines, np.array([pair.similarity for pair in gold]))
        print_measurement(system, measurement, measurements["similarity"], f"Spearman {score:.1f}")


class TimedEngine:
    """The default engine, run eagerly so that its time overlaps with no other work.

    Attributes:
        total_seconds: The time spent in `run`, summed over all instances.
    """

    total_seconds = 0.0

    def __init__(self, encoder: Encoder, config: ComponentConfig, weights: Weights) -> None:
        self._engine = create_default_engine(encoder, config, weights)

    def run(self, texts: Iterable[Features]) -> Iterator[np.ndarray]:
        """Consume all `texts`, and then time the engine on them."""
        inputs = list(texts)
        start_time = time.perf_counter()
        outputs = list(self._engine.run(inputs))
        TimedEngine.total_seconds += time.perf_counter() - start_time
        return iter(outputs)


def benchmark_overhead(model_name: str, path: Path) -> None:
    """Print the fraction of the prediction time that is spent outside the engine."""
    predictor = load_uncached_predictor(model_name, TimedEngine)
    inputs = [get_model_input(record) for record in read_records(path, predictor.card.task)]
    inputs = sample_rows(inputs, _BULK_TEXT_COUNT)
    predictor.predict(inputs[:WARMUP_TEXT_COUNT])
    single_batches = [[model_input] for model_input in inputs[:LATENCY_TEXT_COUNT]]
    for mode, batches in (("single", single_batches), ("bulk", [inputs])):
        TimedEngine.total_seconds = 0.0
        total_seconds = sum(measure_seconds(predictor.predict, batch) for batch in batches)
        overhead = 1 - TimedEngine.total_seconds / total_seconds
        print(f"{model_name}, time outside the engine, {mode}: {overhead:.1%}")


def benchmark_length_scaling(model_name: str, sentences: list[str]) -> None:
    """Print how the prediction time grows for a text that is 10 times as long."""
    model = load_model(model_name)
    text = " ".join(sentences)
    model(sentences[0])
    short_seconds = measure_seconds(model, text[:20_000])
    long_seconds = measure_seconds(model, text[:200_000])
    print(
        f"{model_name}: 20,000 characters {short_seconds:.2f} s, "
        f"200,000 {long_seconds:.1f} s ({long_seconds / short_seconds:.1f}x)"
    )


def main() -> None:
    """Run the speed benchmarks."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("spacy_python", help="the interpreter of spaCy's environment")
    parser.add_argument("--fastest", action="store_true", help="run only the fastest baselines")
    parser.add_argument("--sentences", type=int, default=_BULK_TEXT_COUNT, help="for each tagger")
    arguments = parser.parse_args()
    data_directory = arguments.data
    cpu_name = torch.cpu.get_capabilities()["cpu_name"]
    print(f"{select_device().description}, on {get_core_count()} cores of {cpu_name}")
    for comparison in FASTEST_COMPARISONS + (() if arguments.fastest else USUAL_COMPARISONS):
        benchmark_taggers(comparison, data_directory, arguments.sentences, arguments.spacy_python)
    if arguments.fastest:
        return
    benchmark_embedder(data_directory / "stsb/eval.csv.gz")
    first_test_sets = {test_set.model_name: test_set for test_set in reversed(EVALUATION_SETS)}
    for model_name, test_set in first_test_sets.items():
        benchmark_overhead(model_name, data_directory / test_set.relative_path)
    benchmark_length_scaling("ner-en", read_news_sentences(data_directory))
    korean: list[TaggedText] = read_records(data_directory / "klue-ner/train.jsonl.gz", "ner")
    benchmark_length_scaling("ner-ko", [record.text for record in korean])


if __name__ == "__main__":
    main()
