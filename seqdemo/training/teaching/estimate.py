"""A taught model's expected score on new text, from cross-validation on its corrections."""

import random
from dataclasses import replace
from typing import Any, NamedTuple

from seqdemo.data.records import TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.errors import Message
from seqdemo.evaluation.metrics import SCORERS, get_label_pairs
from seqdemo.i18n import Translator
from seqdemo.training.teaching.teacher import Teacher

MIN_CORRECTIONS = 10
_FOLD_COUNT = 5
_SUFFICIENT_HELD_OUT_COUNT = 100  # no further fold is fitted


class Estimate(NamedTuple):
    """The `metric` on `row_count` held-out corrections, `before` and `after` teaching the others.

    If `labels` is not empty, only those entity types are scored.
    """

    metric: str
    before: float
    after: float
    row_count: int
    labels: list[str]


def cross_validate(teacher: Teacher) -> Estimate | None:
    """Return the estimate, or None if too few corrections can be held out."""
    candidates = list(filter(teacher.is_new_to_start, teacher.corrections))
    if len(candidates) < MIN_CORRECTIONS:
        return None
    random.Random(0).shuffle(candidates)
    gold: list[Any] = []
    after = []
    for fold_index in range(_FOLD_COUNT):
        fold = candidates[fold_index::_FOLD_COUNT]
        held_out_ids = set(map(id, fold))
        others = [record for record in teacher.corrections if id(record) not in held_out_ids]
        after += teacher.predict(teacher.fit(others), fold)
        gold += fold
        if len(gold) >= _SUFFICIENT_HELD_OUT_COUNT:
            break
    before = teacher.predict(teacher.start, gold)
    task = teacher.base.card.task
    labels = []
    if TASK_SPECS[task].has_entities:
        # The other types are the base's own predictions, which would inflate both scores.
        labels = _list_missed_types(task, gold, before)
        if labels:
            gold, before, after = (
                _keep_types(records, labels) for records in (gold, before, after)
            )
    scores_before = SCORERS[task](gold, before).scores
    metric, score = next(iter(SCORERS[task](gold, after).scores.items()))
    return Estimate(metric, scores_before.get(metric, 0), score, len(gold), labels)


def describe_estimate(estimate: Estimate | None, translator: Translator) -> Message:
    """Return `estimate` as a sentence, or else why there is none."""
    if estimate is None:
        return Message("teaching.no_estimate", minimum=MIN_CORRECTIONS)
    metric = translator.get_name("measures", estimate.metric)
    if estimate.labels:
        metric += f" ({', '.join(estimate.labels)})"
    return Message(
        "teaching.estimate",
        metric=metric,
        before=round(estimate.before),
        after=round(estimate.after),
        count=estimate.row_count,
    )


def _list_missed_types(task: str, gold: list[Any], predictions: list[Any]) -> list[str]:
    label_pairs = (
        pair
        for record, prediction in zip(gold, predictions, strict=True)
        for pair in get_label_pairs(task, record, prediction)
    )
    return sorted({label for label, predicted in label_pairs if label not in ("", predicted)})


def _keep_types(records: list[TaggedText], labels: list[str]) -> list[TaggedText]:
    return [
        replace(record, spans=[span for span in record.spans if span.label in labels])
        for record in records
    ]
