"""A run from `AUTOMATIC_BASE`: a few-shot classifier, unless fine-tuning proves better."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from seqdemo.data.labels import collect_labels
from seqdemo.data.language import LANGUAGE_NAMES
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.inference.loading import load_few_shot_encoders
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.few_shot.classifier import FewShotClassifier, predict_with_encoder
from seqdemo.tasks.few_shot.typed_labels import TypedLabels
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.data_checks import detect_dataset_languages
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, TrainingPlan
from seqdemo.training.jobs.scoring import predict_records

# With fewer rows, fine-tuning seldom wins, and too few are held out to show that it does.
_MIN_FINE_TUNING_ROWS = 200
_MIN_FINE_TUNING_ROWS_PER_LABEL = 25
_MIN_FINE_TUNING_Z_SCORE = 1


def get_fine_tuning_plan(plan: TrainingPlan) -> TrainingPlan | None:
    """Return the plan that competes with the few-shot classifier, if `plan` has enough rows."""
    records = plan.train_records + plan.validation_records
    label_count = len(collect_labels(records))
    if len(records) < max(_MIN_FINE_TUNING_ROWS, _MIN_FINE_TUNING_ROWS_PER_LABEL * label_count):
        return None
    base = TASK_SPECS[plan.job.task].default_base
    return replace(plan, job=replace(plan.job, base=base), base=base)


def uses_torch(plan: TrainingPlan) -> bool:
    """Return whether executing `plan`, which may have any base, trains a neural network."""
    if plan.job.base == AUTOMATIC_BASE:
        return get_fine_tuning_plan(plan) is not None
    return plan.job.config.arch != "linear"


def train_automatically(
    plan: TrainingPlan,
    callback: TrainingCallback,
    fine_tune: Callable[[TrainingPlan, TrainingCallback], ModelArtifact],
) -> tuple[ModelArtifact, TrainingComparison]:
    """Return the best classifier for `plan`, and its comparison with the labels' names alone.

    Args:
        plan: The job and its data. A few-shot classifier also learns the validation records.
        callback: Receives the progress.
        fine_tune: Trains the result of `get_fine_tuning_plan`.
    """
    from seqdemo.training import few_shot  # deferred, so that a queued run loads no scipy

    start_time = time.monotonic()
    job = plan.job
    records: list[Any] = plan.train_records + plan.validation_records
    labels = collect_labels(records)
    encoders = load_few_shot_encoders()
    languages = list(LANGUAGE_NAMES) if detect_dataset_languages(records) else []
    candidate = few_shot.select_candidate(
        encoders, labels, records, _rename_stage(callback, "train")
    )
    card = ModelCard(job.name, job.task, labels, {}, languages)
    artifact = candidate.method.fit_artifact(card, candidate.settings)
    gold: list[Any] = plan.test_records or records
    data_split = "test" if plan.test_records else "cross-validation"
    predictions: list[Any] | None = None

    if fine_tuning_plan := get_fine_tuning_plan(plan):
        fine_tuned = fine_tune(fine_tuning_plan, callback)
        validation: list[Any] = plan.validation_records
        fine_tuned_predictions: list[Any] = predict_records(fine_tuned, validation)
        baseline = candidate.predictions[len(plan.train_records) :]
        z_score = few_shot.compute_z_score(validation, fine_tuned_predictions, baseline)
        if z_score >= _MIN_FINE_TUNING_Z_SCORE:
            card = replace(fine_tuned.card, base_model=fine_tuning_plan.job.base)
            artifact = replace(fine_tuned, card=card)
            if plan.test_records:
                predictions = predict_records(artifact, gold)
            else:
                gold = validation
                data_split = "validation"
                predictions = fine_tuned_predictions
    else:
        elapsed_seconds = time.monotonic() - start_time
        callback.on_step(
            "main", TrainerState(fraction_done=1, elapsed_seconds=elapsed_seconds, is_finished=True)
        )

    progress = _rename_stage(callback, "finish")
    texts = [record.text for record in gold]
    if predictions is None:
        predictions = candidate.predictions
        if plan.test_records:
            predictions = predict_with_encoder(candidate.method.encoder, artifact, texts, progress)
    typed_classifier = FewShotClassifier(job.name, encoders, TypedLabels(tuple(labels)))
    before = typed_classifier.predict(texts, progress)
    return artifact, TrainingComparison.from_predictions(
        job.task, data_split, False, gold, before, predictions
    )


def _rename_stage(callback: TrainingCallback, new_stage: str) -> ProgressCallback:
    """Return a callback that reports the stage "analyse" to `callback` as `new_stage`."""
    return lambda stage, fraction: callback.on_progress(
        new_stage if stage == "analyse" else stage, fraction
    )
