"""The input of the fit of one component."""

from dataclasses import dataclass
from typing import Any

from seqdemo.data.records import Record
from seqdemo.tasks.base import Predictor
from seqdemo.training.teaching.features import CachedComponent


@dataclass(frozen=True)
class TeachingProblem[RecordT: Record]:
    """One component before teaching, and what it must learn and preserve.

    Attributes:
        predictor: Predicts with `component` alone.
        component: It already has an output for each label of `corrections`.
        corrections: The gold records.
        rehearsal: The component's predictions for bundled texts.
        languages: The languages of those texts.
    """

    predictor: Predictor[Any, RecordT]
    component: CachedComponent
    corrections: list[RecordT]
    rehearsal: list[RecordT]
    languages: list[str]
