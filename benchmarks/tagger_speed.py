"""Speed and F1 of the built-in taggers beside spaCy, transformers and ONNX Runtime."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import transformers

from benchmarks.corpora import (
    KLUE_NER_PATH,
    KONEC_PATH,
    read_korean_test_records,
    read_records,
    sample_rows,
)
from benchmarks.measurement import (
    LATENCY_TEXT_COUNT,
    Measurement,
    measure_at_best_batch_size,
    measure_system,
    print_measurement,
)
from benchmarks.onnx_baseline import load_baseline
from recipes.konec_projection import convert_konec_spans
from seqdemo.data.entity_types import get_comparable_type
from seqdemo.data.labels import collect_labels, rename_labels
from seqdemo.data.records import Span, TaggedText
from seqdemo.evaluation.alignment import LabelAlignment, widen_to_words
from seqdemo.inference.loading import load_model
from seqdemo.models.card import ModelCard
from seqdemo.models.engines.device import select_device

_PIPELINE_MODEL = "dslim/bert-base-NER"
_PIPELINE = f"pipeline, {_PIPELINE_MODEL}"
_ONNX_EXPORT = f"ONNX Runtime, {_PIPELINE_MODEL}"
_WIKIGOLD_PATH = "wikigold/eval.conll.gz"
_KLUE_TYPES = ("PER", "ORG", "LOC", "DATE", "TIME", "NUM")


@dataclass(frozen=True)
class Comparison:
    """Systems that tag the same sentences.

    Attributes:
        relative_path: The test file's path in the data directory.
        task: The key of the task in `TASK_SPECS`.
        systems: Names of seqdemo's or spaCy's models, `_PIPELINE` or `_ONNX_EXPORT`. The first is
            the reference of the ratios.
    """

    relative_path: str
    task: str
    systems: tuple[str, ...]


FASTEST_COMPARISONS = (
    Comparison(_WIKIGOLD_PATH, "ner", ("ner-fast", "en_core_web_lg", "ner", _ONNX_EXPORT)),
    Comparison(KLUE_NER_PATH, "ner", ("ner-fast", "ko_core_news_lg", "ner")),
)
USUAL_COMPARISONS = (
    Comparison(_WIKIGOLD_PATH, "ner", ("ner-en", "en_core_web_trf", _PIPELINE, _PIPELINE_MODEL)),
    Comparison(KLUE_NER_PATH, "ner", ("ner-ko", "ko_core_news_lg")),
    Comparison("ud-english-ewt/eval.conllu.gz", "pos", ("pos-en", "en_core_web_lg")),
    Comparison("ud-korean-gsd/eval.conllu.gz", "pos", ("pos-ko", "ko_core_news_lg")),
)


def _measure_transformers_pipeline(texts: list[str]) -> Measurement:
    pipeline = transformers.pipeline(
        "token-classification",
        _PIPELINE_MODEL,
        aggregation_strategy="first",
        device=select_device().kind,
    )
    measurement = measure_at_best_batch_size(pipeline, texts)
    spans = [
        [Span(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]
        for entities in measurement.predictions
    ]
    predictions = list(map(TaggedText, texts, spans))
    return Measurement(measurement.latency_seconds, measurement.bulk_seconds, predictions)


def _measure_spacy(spacy_python: str, model_name: str, task: str, texts: list[str]) -> Measurement:
    script = Path(__file__).with_name("spacy_baseline.py")
    command = [spacy_python, str(script), model_name, task, str(LATENCY_TEXT_COUNT)]
    output = subprocess.check_output(command, input=json.dumps(texts).encode())
    latency_seconds, bulk_seconds, documents = json.loads(output)
    spans = [[Span(*fields) for fields in document] for document in documents]
    return Measurement(latency_seconds, bulk_seconds, list(map(TaggedText, texts, spans)))


def _compute_f1(task: str, gold: list[TaggedText], predictions: list[TaggedText]) -> float:
    """Score any tagger's predictions with the label alignment of `seqdemo evaluate`."""
    card = ModelCard("", task, collect_labels(predictions), {})
    alignment = LabelAlignment.create(card, [], gold, {})
    return alignment.score_predictions(predictions)[0].main_score


def _widen_spans(record: TaggedText) -> TaggedText:
    return TaggedText(record.text, [widen_to_words(record.text, span) for span in record.spans])


def _measure_tagger(system: str, task: str, texts: list[str], spacy_python: str) -> Measurement:
    if system == _PIPELINE:
        return _measure_transformers_pipeline(texts)
    if system == _ONNX_EXPORT:
        return measure_at_best_batch_size(load_baseline(_PIPELINE_MODEL).predict, texts)
    if "_core_" in system:
        return _measure_spacy(spacy_python, system, task, texts)
    return measure_system(load_model(system).predictor.predict, texts)


def _read_konec_gold(data_directory: Path) -> dict[str, TaggedText]:
    """Return KoNEC's test records by text, in the conventions of `ner` and as KLUE's six types."""
    records = read_korean_test_records(data_directory, KONEC_PATH)
    gold = list(map(convert_konec_spans, records))
    types = {label: get_comparable_type(label, _KLUE_TYPES) for label in collect_labels(gold)}
    mapping = {label: name if name in _KLUE_TYPES else "" for label, name in types.items()}
    return {record.text: record for record in rename_labels(gold, mapping)}


def benchmark_taggers(
    comparison: Comparison, data_directory: Path, text_count: int, spacy_python: str
) -> None:
    """Print the speed and F1 of each system on a sample of `text_count` test sentences."""
    path = data_directory / comparison.relative_path
    is_klue = comparison.relative_path == KLUE_NER_PATH
    gold: list[TaggedText] = read_records(path, comparison.task)
    if is_klue:  # ner-ko-18 descends from a model that was trained on the other sentences
        konec_gold = _read_konec_gold(data_directory)
        gold = [record for record in gold if record.text in konec_gold]
    gold = sample_rows(gold, text_count)
    texts = [record.text for record in gold]
    gold_variants = {"F1": gold}
    if is_klue:
        gold_variants["by whole words"] = list(map(_widen_spans, gold))
        gold_variants["by KoNEC's whole words"] = [_widen_spans(konec_gold[text]) for text in texts]
    print(f"{path.parent.name}: 1 sentence and {len(texts)} sentences")
    reference = None
    for system in comparison.systems:
        measurement = _measure_tagger(system, comparison.task, texts, spacy_python)
        reference = reference or measurement
        summary = ", ".join(
            f"{name} {_compute_f1(comparison.task, records, measurement.predictions):.1f}"
            for name, records in gold_variants.items()
        )
        print_measurement(system, measurement, reference, summary)
