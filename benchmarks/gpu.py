"""Compare GPU speed with the baseline libraries, offline: python -m benchmarks.gpu DATA

All systems run the same BERT-base in fp16. Its weights are random, which does not affect the
runtime, and its vocabulary is trained on the news corpus.
"""

import random
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
import transformers
from sentence_transformers import SentenceTransformer

import seqdemo
from benchmarks.timing import measure_seconds, read_news_sentences
from seqdemo.data.tag_schemes import build_bio_tags
from seqdemo.models.card import ComponentConfig, ModelCard
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.device import select_device
from seqdemo.models.engines.factory import create_default_engine
from seqdemo.tasks.similarity import SimilarityPredictor

_BATCH_SIZES = (16, 64, 256, 1024)
_LATENCY_SENTENCE_COUNT = 300
_BULK_SENTENCE_COUNT = 5000
_BULK_REPEAT_COUNT = 3
_VOCABULARY_SIZE = 12_000
# Decoding time grows with the number of entities, so their frequency is set to that of news text.
_ENTITY_TOKEN_FRACTION = 0.1

PredictFunction = Callable[..., object]


def _save_random_tagger(texts: list[str], model_directory: str) -> None:
    tokenizer = transformers.BertTokenizer(do_lower_case=False).train_new_from_iterator(
        texts, _VOCABULARY_SIZE, show_progress=False
    )
    labels = build_bio_tags(["PER", "ORG", "LOC", "MISC"])
    torch.manual_seed(0)
    config = transformers.BertConfig(id2label=dict(enumerate(labels)))
    model = transformers.BertForTokenClassification(config).eval()
    with torch.no_grad():
        batch = tokenizer(texts[:32], padding=True, return_tensors="pt")
        logits = model(**batch).logits[batch["attention_mask"].bool()]
        entity_margins = logits[:, 1:].amax(1) - logits[:, 0]  # output 0 is the tag "O"
        model.classifier.bias[0] += entity_margins.quantile(1 - _ENTITY_TOKEN_FRACTION)
    model.save_pretrained(model_directory)
    tokenizer.save_pretrained(model_directory)


def _measure_latency(predict: PredictFunction, sentences: list[str]) -> float:
    """Return the median seconds for one sentence, after a warmup pass."""
    sample = sentences[:_LATENCY_SENTENCE_COUNT]
    for text in sample:
        predict([text])
    return statistics.median(measure_seconds(predict, [text]) for text in sample)


def _measure_bulk_seconds(predict: PredictFunction, sentences: list[str]) -> float:
    return min(measure_seconds(predict, sentences) for _ in range(_BULK_REPEAT_COUNT))


def _compare_speed(
    baseline_name: str, baseline: PredictFunction, predict: PredictFunction, sentences: list[str]
) -> None:
    """Print the timings of `baseline`, at its best batch size, and of seqdemo's `predict`."""
    baseline_bulk_seconds, batch_size = min(
        (_measure_bulk_seconds(partial(baseline, batch_size=size), sentences), size)
        for size in _BATCH_SIZES
    )
    baseline_latency = _measure_latency(baseline, sentences)
    latency = _measure_latency(predict, sentences)
    bulk_seconds = _measure_bulk_seconds(predict, sentences)
    heading = f"{baseline_name}, batch size {batch_size}"
    print(f"{heading:42}{1000 * baseline_latency:5.2f} ms{baseline_bulk_seconds:14.2f} s")
    print(
        f"{'seqdemo':42}{1000 * latency:5.2f} ms ({baseline_latency / latency:.1f}x)"
        f"{bulk_seconds:7.2f} s ({baseline_bulk_seconds / bulk_seconds:.1f}x)"
    )


def main(data_directory: Path, model_directory: str) -> None:
    """Save a random tagger in `model_directory`, and time tagging and embedding with it."""
    texts = read_news_sentences(data_directory)
    device = select_device()
    if device.kind == "cpu":
        raise SystemExit("This benchmark requires a GPU. On a CPU, run benchmarks.speed.")
    _save_random_tagger(texts, model_directory)
    sentences = random.Random(1).sample(texts, _BULK_SENTENCE_COUNT)
    pipeline = transformers.pipeline(
        "token-classification",
        model_directory,
        aggregation_strategy="simple",
        device=device.kind,
        dtype=torch.float16,
    )
    sentence_transformer = SentenceTransformer(model_directory, device=device.kind).half()
    config = ComponentConfig(model_directory, "embedding", [])
    embedder = SimilarityPredictor(
        ModelCard("", "similarity", [], {"score": config}),
        {"score": LazyComponent(config, {}, create_default_engine)},
    )
    print(f"{device.description}: 1 sentence and {_BULK_SENTENCE_COUNT:,} sentences")
    _compare_speed("transformers.pipeline", pipeline, seqdemo.load(model_directory), sentences)
    encode = partial(sentence_transformer.encode, normalize_embeddings=True)
    _compare_speed("sentence-transformers", encode, embedder.embed, sentences)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(sys.argv[1]), temporary_directory)
