"""Scoring of a run's model against its base model, or against a baseline if there is none."""

from dataclasses import replace
from typing import Any

from seqdemo.data.labels import collect_labels
from seqdemo.data.records import Record, get_model_input
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.evaluation.alignment import align_predictions, has_whole_word_spans
from seqdemo.evaluation.comparison import TrainingComparison, predict_baseline
from seqdemo.i18n import Translator
from seqdemo.models.card import ModelArtifact
from seqdemo.tasks.registry import create_predictor
from seqdemo.training.base_model import get_base_for_task, group_records_by_component
from seqdemo.training.jobs.job_spec import AUTOMATIC_BASE, JobSpec, TrainingPlan


def predict_records(artifact: ModelArtifact, gold_records: list[Record]) -> list[Record]:
    """Return the predictions of `artifact` for the inputs of `gold_records`."""
    predictor = create_predictor(artifact).select_components(gold_records)
    return predictor.predict([get_model_input(record) for record in gold_records])


def predict_with_base(plan: TrainingPlan) -> list[Record] | None:
    """Return the base model's predictions, or None if it cannot predict the dataset's labels."""
    job = plan.job
    base_model = get_base_for_task(plan.base, job.task)
    if not base_model or not set(job.components) <= set(base_model.card.components):
        return None
    spec = TASK_SPECS[job.task]
    needs_shared_label = spec.has_text_label or spec.has_sentence_labels
    if needs_shared_label and set(base_model.card.labels).isdisjoint(
        collect_labels(plan.train_records)
    ):
        return None
    return predict_records(base_model, _get_gold_records(plan))


def compare_with_base(
    plan: TrainingPlan, artifact: ModelArtifact, base_predictions: list[Record] | None
) -> TrainingComparison:
    """Score the trained `artifact` against `base_predictions`, from `predict_with_base`."""
    task = plan.job.task
    gold_records = _get_gold_records(plan)
    before = base_predictions or predict_baseline(gold_records, plan.train_records)
    after = predict_records(artifact, gold_records)
    labels = collect_labels(plan.train_records + gold_records)
    data_split = "test" if plan.test_records else "validation"
    used_baseline = not base_predictions
    comparison = TrainingComparison.from_predictions(
        task,
        data_split,
        used_baseline,
        gold_records,
        align_predictions(gold_records, before, labels),
        align_predictions(gold_records, after, labels),
    )
    spans_widened = TASK_SPECS[task].has_entities and has_whole_word_spans(gold_records)
    validated_components = group_records_by_component(plan.validation_records, plan.base)
    unvalidated = [name for name in plan.job.components if not validated_components.get(name)]
    return replace(comparison, spans_widened=spans_widened, unvalidated_components=unvalidated)


def summarize_result(job: JobSpec, result: TrainingComparison, translator: Translator) -> str:
    """Return the summary of `result`, and for an automatic `job`, what it compares."""
    sentences = [result.format_summary(translator)]
    if job.base == AUTOMATIC_BASE:
        sentences.append(translator("before_is_typed_labels"))
    if result.data_split == "cross-validation":
        sentences.append(translator("on_cross_validation"))
    return " ".join(sentences)


def _get_gold_records(plan: TrainingPlan) -> list[Any]:
    return plan.test_records or plan.validation_records
