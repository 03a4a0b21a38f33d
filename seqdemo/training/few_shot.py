"""Selection of a few-shot classifier by cross-validation. This module must not import torch."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from seqdemo.data.records import ClassifiedText
from seqdemo.data.splits import get_duplicate_key
from seqdemo.progress import ProgressCallback, scale_progress
from seqdemo.tasks.classification import decode_classification
from seqdemo.tasks.few_shot.encoders import FewShotEncoders
from seqdemo.tasks.few_shot.methods import (
    FitMethod,
    FitSettings,
    PrototypeMethod,
    assign_folds,
    create_methods,
    split_folds,
)

# A name weight of 0 suits labels that are codes, and no enforcement suits noisy labels.
_ALTERNATIVE_SETTINGS = [
    FitSettings(shrinkage, name_weight, enforces_examples=False)
    for shrinkage, name_weight in product((0.2, 1.0, 5.0), (FitSettings().name_weight, 0.0))
]
_MIN_Z_SCORE = 1.64  # one-sided, at the 5% level
_EMBEDDING_TIME_FRACTION = 0.7


@dataclass(frozen=True)
class Candidate:
    """A way to fit the head, with its out-of-fold `predictions` for every record."""

    method: FitMethod
    settings: FitSettings
    predictions: list[ClassifiedText]


def select_candidate(
    encoders: FewShotEncoders,
    labels: list[str],
    records: list[ClassifiedText],
    progress: ProgressCallback,
) -> Candidate:
    """Return the method of typed labels with `records` as examples, unless another clearly wins.

    Args:
        encoders: The shared encoders.
        labels: The distinct labels of `records`.
        records: The labeled texts. Duplicates share a fold.
        progress: Receives the stages "download" and "analyse".
    """
    examples = [(record.text, str(record.label)) for record in records]
    embedding_progress = scale_progress(progress, 0, _EMBEDDING_TIME_FRACTION)
    options = [
        (method, settings)
        for method in create_methods(encoders, labels, examples, embedding_progress)
        for settings in [FitSettings(), *_list_alternatives(method)]
    ]
    first_indexes: dict[object, int] = {}
    group_ids = [
        first_indexes.setdefault(get_duplicate_key(record), index)
        for index, record in enumerate(records)
    ]
    unique_indexes, inverse = np.unique(group_ids, return_inverse=True)
    fold_ids = assign_folds(options[0][0].label_ids[unique_indexes])[inverse]

    candidates = []
    for index, (method, settings) in enumerate(options):
        progress(
            "analyse", float(np.interp(index, (0, len(options)), (_EMBEDDING_TIME_FRACTION, 1)))
        )
        logits = np.zeros((len(records), len(labels) + 1))
        for train_indexes, test_indexes in split_folds(fold_ids):
            head = method.fit(settings, train_indexes)
            logits[test_indexes] = head.compute_logits(method.features.select_rows(test_indexes))
        predictions = [
            decode_classification(record.text, [*labels, ""], row)
            for record, row in zip(records, logits, strict=True)
        ]
        candidates.append(Candidate(method, settings, predictions))
    default = candidates[0]
    best = max(
        candidates, key=lambda candidate: _mark_correct(records, candidate.predictions).sum()
    )
    z_score = compute_z_score(records, best.predictions, default.predictions)
    return best if z_score >= _MIN_Z_SCORE else default


def _list_alternatives(method: FitMethod) -> list[FitSettings]:
    return _ALTERNATIVE_SETTINGS if isinstance(method, PrototypeMethod) else []


def _mark_correct(gold: list[ClassifiedText], predictions: list[ClassifiedText]) -> np.ndarray:
    pairs = zip(gold, predictions, strict=True)
    return np.array([record.label == prediction.label for record, prediction in pairs], int)


def compute_z_score(
    gold: list[ClassifiedText], predictions: list[ClassifiedText], baseline: list[ClassifiedText]
) -> float:
    """Return McNemar's statistic: by how many standard errors `predictions` beat `baseline`."""
    differences = _mark_correct(gold, predictions) - _mark_correct(gold, baseline)
    return float(differences.sum() / np.sqrt(np.abs(differences).sum().clip(1)))
