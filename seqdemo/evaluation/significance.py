"""Paired bootstrap confidence intervals for the difference between two models' scores."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from seqdemo.data.number_formats import format_score_difference
from seqdemo.evaluation.metrics import (
    compute_spearman,
    count_matches,
    get_label_pairs,
    get_similarity_pairs,
)
from seqdemo.i18n import Translator

_RESAMPLE_COUNT = 1000
_INTERVAL_PERCENTILES = (2.5, 97.5)
_MIN_DENOMINATOR = 0.5  # avoids a division by zero in a resample without labels

AlignedRecords = tuple[list[Any], list[Any]]  # gold records and predictions, after alignment


@dataclass(frozen=True)
class ScoreDifference:
    """The difference between two models' scores. The field names are keys of the JSON output.

    Attributes:
        model: The name of the compared model.
        baseline: The name of the model that it is compared with.
        measure: The metric's name.
        difference: The score of `model` minus that of `baseline`.
        low: The lower bound of the 95% confidence interval.
        high: Its upper bound.
    """

    model: str
    baseline: str
    measure: str
    difference: float
    low: float
    high: float

    def format_summary(self, translator: Translator) -> str:
        """Return the difference, its interval, and whether it is significant, as sentences."""
        is_significant = self.low > 0 or self.high < 0
        parameters = asdict(self) | {"measure": translator.get_name("measures", self.measure)}
        for name in ("difference", "low", "high"):
            parameters[name] = format_score_difference(getattr(self, name), self.measure)
        conclusion = translator("clear" if is_significant else "not_significant")
        return f"{translator('difference', **parameters)} {conclusion}"


def compute_confidence_interval(
    task: str, metric: str, baseline: AlignedRecords, candidate: AlignedRecords
) -> tuple[float, float]:
    """Return the 95% interval of the score of `candidate` minus that of `baseline`.

    Both models are scored on the same resamples, so the difficulty of a record cancels out.
    """
    baseline_statistics = _compute_record_statistics(task, metric, *baseline)
    candidate_statistics = _compute_record_statistics(task, metric, *candidate)
    record_count = len(baseline_statistics)
    rng = np.random.default_rng(0)
    differences = []
    for _ in range(_RESAMPLE_COUNT):
        indexes = rng.integers(record_count, size=record_count)
        candidate_score = _compute_score(metric, candidate_statistics[indexes])
        baseline_score = _compute_score(metric, baseline_statistics[indexes])
        differences.append(candidate_score - baseline_score)
    low, high = np.percentile(differences, _INTERVAL_PERCENTILES).round(2).tolist()
    return low, high


def _compute_record_statistics(
    task: str, metric: str, gold: list[Any], predictions: list[Any]
) -> np.ndarray:
    """Return a row for each record, from which `metric` can be computed on any resample."""
    if metric == "spearman":
        return get_similarity_pairs(gold, predictions)
    record_counts = (
        count_matches(Counter(get_label_pairs(task, record, prediction)))
        for record, prediction in zip(gold, predictions, strict=True)
    )
    return np.array([[counts.total() for counts in row] for row in record_counts])


def _compute_score(metric: str, statistics: np.ndarray) -> float:
    if metric == "spearman":
        return compute_spearman(*statistics.T)
    correct_count, predicted_count, gold_count = statistics.sum(0)
    denominator = gold_count if metric == "accuracy" else (predicted_count + gold_count) / 2
    return float(100 * correct_count / max(_MIN_DENOMINATOR, denominator))
