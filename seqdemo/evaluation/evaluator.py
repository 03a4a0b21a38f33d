"""Evaluation of one or more models on labeled records."""

import random
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any

from seqdemo.data.augmentation import add_typos
from seqdemo.data.records import ClassifiedText, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import UserError
from seqdemo.evaluation.alignment import LabelAlignment
from seqdemo.evaluation.metrics import MetricsReport, is_correct
from seqdemo.evaluation.significance import ScoreDifference, compute_confidence_interval
from seqdemo.inference.model import Model
from seqdemo.progress import ProgressCallback, ignore_progress, scale_progress

TYPO_RATES = (0, 10, 20, 30, 50)  # percent of the words
_MAX_TYPO_ROWS = 5000
_WARMUP_INPUT_COUNT = 2


@dataclass(frozen=True)
class EvaluationResult:
    """One model's result on a labeled file.

    Attributes:
        model: The model's name.
        task: The model's task.
        report: The metrics.
        rows_per_second: Prediction throughput, excluding model loading.
        gold: The gold records after label alignment, as they were scored.
        predictions: The predicted records after label alignment.
    """

    model: str
    task: str
    report: MetricsReport
    rows_per_second: float
    gold: list[Any]
    predictions: list[Any]

    def find_error_indexes(self) -> list[int]:
        """Return the indexes of the mispredicted records."""
        return [
            index
            for index, (gold, prediction) in enumerate(
                zip(self.gold, self.predictions, strict=True)
            )
            if not is_correct(self.task, gold, prediction)
        ]

    def to_dict(self, max_errors: int = 0) -> dict[str, Any]:
        """Return the JSON form, with up to `max_errors` mispredicted records."""
        fields = {"model": self.model} | self.report.to_dict()
        fields["rows_a_second"] = self.rows_per_second
        if max_errors:
            fields["errors"] = [
                {"gold": self.gold[index].to_dict(), "found": self.predictions[index].to_dict()}
                for index in self.find_error_indexes()[:max_errors]
            ]
        return fields


def evaluate_model(
    model: Model, gold: list[Any], progress: ProgressCallback = ignore_progress
) -> MetricsReport:
    """Return the metrics of `model` on `gold`."""
    return evaluate_models({model.card.name: model}, gold, {}, progress)[0].report


def evaluate_models(
    models: Mapping[str, Model],
    gold: list[Any],
    mapping: Mapping[str, str],
    progress: ProgressCallback = ignore_progress,
) -> list[EvaluationResult]:
    """Evaluate each model on `gold`, so that their scores are comparable.

    Args:
        models: Models of one task, by display name.
        gold: The labeled records.
        mapping: New names for labels of the file or the models. An empty name drops the label.
        progress: Receives the completed fraction over all models.

    Raises:
        UserError: The labels of `gold` cannot be aligned with those of a model.
    """
    cards = [model.card for model in models.values()]
    alignments = [LabelAlignment.create(card, cards, gold, mapping) for card in cards]
    results = []
    for index, (name, model) in enumerate(models.items()):
        alignment = alignments[index]
        predictor = model.predictor.select_components(gold)
        inputs = [get_model_input(record) for record in alignment.gold]
        progress_start = index / len(models)
        # This warm-up keeps model loading out of the measured time.
        predictor.predict(inputs[:_WARMUP_INPUT_COUNT], scale_progress(progress, progress_start, 0))
        model_progress = scale_progress(progress, progress_start, 1 / len(models))
        start_time = time.perf_counter()
        predictions = predictor.predict(inputs, model_progress)
        rows_per_second = round(len(inputs) / (time.perf_counter() - start_time), 1)
        report, aligned_gold, predictions = alignment.score_predictions(predictions)
        results.append(
            EvaluationResult(
                name, model.card.task, report, rows_per_second, aligned_gold, predictions
            )
        )
    return results


def compute_differences(results: list[EvaluationResult]) -> list[ScoreDifference]:
    """Compare each result with every earlier one, on the first metric that both have."""
    differences = []
    for baseline, candidate in combinations(results, 2):
        baseline_scores = baseline.report.scores
        candidate_scores = candidate.report.scores
        metric = next((name for name in baseline_scores if name in candidate_scores), None)
        if metric is None:
            continue
        difference = round(candidate_scores[metric] - baseline_scores[metric], 2)
        low, high = compute_confidence_interval(
            baseline.task,
            metric,
            (baseline.gold, baseline.predictions),
            (candidate.gold, candidate.predictions),
        )
        differences.append(
            ScoreDifference(candidate.model, baseline.model, metric, difference, low, high)
        )
    return differences


def serialize_results(results: list[EvaluationResult], max_errors: int = 0) -> dict[str, Any]:
    """Return the JSON form of one result, or of several with their pairwise differences."""
    if len(results) == 1:
        return results[0].to_dict(max_errors)
    return {
        "models": [result.to_dict(max_errors) for result in results],
        "differences": [asdict(difference) for difference in compute_differences(results)],
    }


def evaluate_typo_robustness(
    model: Model,
    gold: list[ClassifiedText],
    progress: ProgressCallback = ignore_progress,
) -> list[tuple[int, float]]:
    """Return a classifier's (typo rate, accuracy) at each of `TYPO_RATES`.

    The seed is fixed, so every model gets the same typos.

    Raises:
        UserError: `model` is not a text classifier.
    """
    if not TASK_SPECS[model.card.task].has_text_label:
        raise UserError("evaluation.not_a_classifier", model=model.card.name)
    rng = random.Random(0)
    if len(gold) > _MAX_TYPO_ROWS:
        gold = rng.sample(gold, _MAX_TYPO_ROWS)
    points = []
    for index, rate in enumerate(TYPO_RATES):
        noisy_gold = [replace(row, text=add_typos(row.text, rate / 100, rng)) for row in gold]
        rate_progress = scale_progress(progress, index / len(TYPO_RATES), 1 / len(TYPO_RATES))
        points.append((rate, evaluate_model(model, noisy_gold, rate_progress).main_score))
    return points
