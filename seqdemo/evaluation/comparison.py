"""Comparison of a model before and after training, on the same records."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from seqdemo.data.number_formats import format_score
from seqdemo.data.records import MAX_SIMILARITY, ClassifiedText, Record, SentencePair, TaggedText
from seqdemo.data.stored_json import configure_stored_keys
from seqdemo.data.stored_record import StoredRecord
from seqdemo.errors import format_message
from seqdemo.evaluation.metrics import SCORERS, MetricsReport, is_correct
from seqdemo.i18n import Translator

_MAX_EXAMPLES_PER_OUTCOME = 20
# Keyed by whether the prediction is correct (before, after). The values are stored keys.
_OUTCOMES = {
    (False, False): "still_wrong",
    (False, True): "fixed",
    (True, False): "broke",
    (True, True): "still_right",
}


def predict_baseline(gold: list[Any], train_records: list[Any]) -> list[Record]:
    """Predict without a model: no spans, the majority label, and the midpoint similarity."""
    if isinstance(gold[0], TaggedText):
        return [
            TaggedText(record.text, [], None if record.sentences is None else []) for record in gold
        ]
    label_counts = Counter(record.label for record in train_records if record.label)
    majority_label = max(label_counts, key=label_counts.__getitem__, default=None)
    if isinstance(gold[0], ClassifiedText):
        return [ClassifiedText(record.text, majority_label) for record in gold]
    return [
        SentencePair(pair.sentence1, pair.sentence2, MAX_SIMILARITY / 2, majority_label)
        for pair in gold
    ]


@dataclass(frozen=True)
class TrainingComparison:
    """The stored result of a training run.

    Attributes:
        data_split: The scored records: "test", "validation" or "corrections".
        used_baseline: Whether `before` scores `predict_baseline`, because the base model could not
            predict these labels.
        before: The base model's metrics.
        after: The trained model's metrics.
        counts: The number of records by outcome: "fixed", "broke", "still_wrong", "still_right".
        examples: Some [gold, before, after] triples of each outcome.
        spans_widened: Whether predictions were widened, because the file labels whole Korean words.
        unvalidated_components: The components that had no held-out records, and were validated on
            training records.
    """

    __pydantic_config__ = configure_stored_keys(
        data_split="rows_from", used_baseline="guessed", spans_widened="widened"
    )

    data_split: str
    used_baseline: bool
    before: MetricsReport
    after: MetricsReport
    counts: dict[str, int]
    examples: dict[str, list[list[StoredRecord]]]
    spans_widened: bool = False
    unvalidated_components: list[str] = field(default_factory=list)

    @classmethod
    def from_predictions(
        cls,
        task: str,
        data_split: str,
        used_baseline: bool,
        gold: list[Any],
        predictions_before: list[Any],
        predictions_after: list[Any],
    ) -> Self:
        """Score both models' predictions, and group the records by outcome."""
        triples: dict[str, list[list[Record]]] = {outcome: [] for outcome in _OUTCOMES.values()}
        for record, before, after in zip(gold, predictions_before, predictions_after, strict=True):
            outcome = _OUTCOMES[is_correct(task, record, before), is_correct(task, record, after)]
            triples[outcome].append([record, before, after])
        return cls(
            data_split,
            used_baseline,
            before=SCORERS[task](gold, predictions_before),
            after=SCORERS[task](gold, predictions_after),
            counts={outcome: len(rows) for outcome, rows in triples.items()},
            examples={
                outcome: rows[:_MAX_EXAMPLES_PER_OUTCOME] for outcome, rows in triples.items()
            },
        )

    @property
    def improved(self) -> bool:
        """Whether the trained model is better than the base model."""
        if self.data_split == "corrections":
            return self.counts["fixed"] > self.counts["broke"]
        return self.after.main_score > self.before.main_score

    def format_summary(self, translator: Translator) -> str:
        """Return the result as a few sentences, with the caveats that apply."""
        counts = self.counts
        if self.data_split == "corrections":
            correct_count = counts["fixed"] + counts["still_right"]
            summary = translator(
                "taught", right=correct_count, rows=self.after.row_count, fixed=counts["fixed"]
            )
        else:
            metric = next(iter(self.after.scores))
            summary = translator(
                "compared",
                before=format_score(self.before.main_score, metric),
                after=format_score(self.after.main_score, metric),
                measure=translator.get_name("measures", metric),
                **counts,
            )
        caveats = {
            "no_improvement": not self.improved,
            "used_baseline": self.used_baseline,
            "widened": self.spans_widened,
            "on_validation": self.data_split == "validation",
        }
        notes = [translator(key) for key, applies in caveats.items() if applies]
        for component in self.unvalidated_components:
            parameters = {"component": translator.get_name("parts", component)}
            notes.append(format_message("evaluation.unvalidated", parameters, translator.language))
        return " ".join([summary, *notes])
