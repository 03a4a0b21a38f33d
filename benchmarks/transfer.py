"""Measure cross-lingual transfer of a tagger to Dutch: python -m benchmarks.transfer DATA"""

import sys
import time
from pathlib import Path
from typing import cast

import regex
from sklearn.metrics import f1_score

from benchmarks.corpora import read_records
from seqdemo.data.records import TaggedText
from seqdemo.data.task_spec import XLM_R
from seqdemo.evaluation.alignment import align_predictions
from seqdemo.models.card import ModelArtifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans
from seqdemo.training.trainer import train_model

_PUBLISHED_F1 = {"LOC": 0.85, "MISC": 0.76, "ORG": 0.78, "PER": 0.89}
_LABELS = list(_PUBLISHED_F1)
_SOURCE_TAGGER = "ner-en"


def _get_token_labels(records: list[TaggedText]) -> list[str]:
    """Return the entity type, or "O", of each whitespace-separated token."""
    return [
        next((span.label for span in record.spans if span.start <= token.start() < span.end), "O")
        for record in records
        for token in regex.finditer(r"\S+", record.text)
    ]


def _report_token_f1(
    name: str, artifact: ModelArtifact, gold: list[TaggedText], training_minutes: float
) -> None:
    texts = [record.text for record in gold]
    predictions = cast(list[TaggedText], create_predictor(artifact).predict(texts))
    predictions = align_predictions(gold, predictions, _LABELS)
    scores = f1_score(
        _get_token_labels(gold), _get_token_labels(predictions), labels=_LABELS, average=None
    )
    cells = [f"{score:.3f}" for score in scores]
    print(f"{name:34}", *cells, f"{training_minutes:.1f} min", flush=True)


def main(data_directory: Path) -> None:
    """Print token F1 on Dutch CoNLL-2002 for ner-en, before and after training, and for XLM-R."""
    dataset = read_records(data_directory / "conll2002-dutch/train.conll.gz", "ner")
    gold = read_records(data_directory / "conll2002-dutch/eval.conll.gz", "ner")
    records, validation = plans.split_records(dataset)
    config = TrainingConfig(epochs=2, learning_rate=1e-3, layers=8, frozen_layers=0, noise=0)
    print(f"{'Token F1':34}", *(f"{label:5}" for label in _LABELS))
    print(f"{'Published':34}", *(f"{score:.3f}" for score in _PUBLISHED_F1.values()))
    bases = {f"{_SOURCE_TAGGER}, fine-tuned": _SOURCE_TAGGER, "XLM-R with a new head": XLM_R}
    for name, base in bases.items():
        plan = plans.plan_fine_tuning(
            "dutch", "ner", base, records, validation, [], config, keep_base_labels=False
        )
        if isinstance(plan.base, ModelArtifact):  # the plan has renamed its labels to the dataset's
            _report_token_f1(f"{_SOURCE_TAGGER}, zero-shot", plan.base, gold, 0)
        start_time = time.monotonic()
        artifact = train_model("dutch", "ner", records, validation, plan.base, config)
        _report_token_f1(name, artifact, gold, (time.monotonic() - start_time) / 60)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
