"""Metrics that compare predictions with gold records. All but `mae` are percentages."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.data.spans import get_majority_label
from seqdemo.data.stored_json import configure_stored_keys, dump_stored
from seqdemo.data.task_spec import TASK_SPECS, OutputType

# The gold and the predicted label of one span, sentence or text. A missing label is "".
LabelPair = tuple[str, str]

# A similarity prediction is correct within this distance of the gold score, on the 0–5 scale.
_MAX_SIMILARITY_ERROR = 0.75


@dataclass(frozen=True)
class MetricsReport:
    """The metrics of one model on one dataset.

    Attributes:
        row_count: The number of scored records.
        scores: Overall scores by metric name. The first is the main score.
        labels: F1, precision, recall and support by label.
        notes: A `Message` for each adjustment made before scoring. It is stored as plain text.
        confusion: Counts by gold label, then by predicted label.
    """

    __pydantic_config__ = configure_stored_keys(row_count="rows")

    row_count: int
    scores: dict[str, float]
    labels: dict[str, dict[str, int | float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def main_score(self) -> float:
        """The score by which models are compared."""
        return next(iter(self.scores.values()))

    def list_confusion_labels(self) -> list[str]:
        """Return the labels of `confusion`. If a span or label is ever missing, "" is the last."""
        has_missing = "" in self.confusion or any("" in row for row in self.confusion.values())
        return [*self.labels, ""] if has_missing else [*self.labels]

    def get_confusion_count(self, gold_label: str, predicted_label: str) -> int:
        """Return how often `gold_label` was predicted as `predicted_label`."""
        return self.confusion.get(gold_label, {}).get(predicted_label, 0)

    def build_confusion_matrix(self) -> tuple[list[str], list[list[int]]]:
        """Return the labels and the square matrix of counts, with a row for each gold label."""
        labels = self.list_confusion_labels()
        matrix = [[self.get_confusion_count(row, column) for column in labels] for row in labels]
        return labels, matrix

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form, with the stored keys."""
        return dump_stored(self)


def _pair_span_labels(
    gold: TaggedText,
    prediction: TaggedText,
    get_label: Callable[[Span], str] = attrgetter("label"),
) -> list[LabelPair]:
    """Pair the labels of spans whose start and end offsets are both equal."""
    gold_labels = {(span.start, span.end): get_label(span) for span in gold.spans}
    predicted_labels = {(span.start, span.end): get_label(span) for span in prediction.spans}
    return [
        (gold_labels.get(offsets, ""), predicted_labels.get(offsets, ""))
        for offsets in gold_labels | predicted_labels
    ]


def _pair_sentence_labels(gold: TaggedText, prediction: TaggedText) -> list[LabelPair]:
    """Pair each gold sentence with the majority label of its text, as segmentations may differ."""
    return [
        (span.label, get_majority_label(prediction, span.start, span.end)) for span in gold.spans
    ]


def _pair_record_labels(
    gold: ClassifiedText | SentencePair, prediction: ClassifiedText | SentencePair
) -> list[LabelPair]:
    return [] if gold.label is None else [(gold.label, prediction.label or "")]


_LABEL_PAIRERS: dict[OutputType, Callable[[Any, Any], list[LabelPair]]] = {
    OutputType.ENTITY_SPANS: _pair_span_labels,
    OutputType.WORD_TAGS: _pair_span_labels,
    OutputType.SENTENCE_LABELS: _pair_sentence_labels,
    OutputType.TEXT_LABEL: _pair_record_labels,
    OutputType.PAIR_RELATION: _pair_record_labels,
}


def get_label_pairs(task: str, gold: Any, prediction: Any) -> list[LabelPair]:
    """Return the (gold, predicted) label of each unit that `task` scores in one record."""
    return _LABEL_PAIRERS[TASK_SPECS[task].output_type](gold, prediction)


def is_correct(task: str, gold: Any, prediction: Any) -> bool:
    """Return whether every label of `prediction` is correct, and its similarity is close."""
    if isinstance(gold, SentencePair) and gold.similarity is not None:
        error = abs(gold.similarity - (prediction.similarity or 0))
        if error > _MAX_SIMILARITY_ERROR:
            return False
    label_pairs = get_label_pairs(task, gold, prediction)
    return all(gold_label == predicted_label for gold_label, predicted_label in label_pairs)


def count_matches(
    pair_counts: Mapping[LabelPair, int],
) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """Return how often each label is correct, predicted and gold. A missing one is not counted."""
    correct_counts = Counter[str]()
    predicted_counts = Counter[str]()
    gold_counts = Counter[str]()
    for (gold_label, predicted_label), count in pair_counts.items():
        if predicted_label:
            predicted_counts[predicted_label] += count
        if gold_label:
            gold_counts[gold_label] += count
            if gold_label == predicted_label:
                correct_counts[gold_label] += count
    return correct_counts, predicted_counts, gold_counts


def _compute_f1_scores(
    correct_count: int, predicted_count: int, gold_count: int
) -> dict[str, float]:
    return {
        "f1": _compute_percentage(2 * correct_count, predicted_count + gold_count),
        "precision": _compute_percentage(correct_count, predicted_count),
        "recall": _compute_percentage(correct_count, gold_count),
    }


def _compute_percentage(numerator: float, denominator: float) -> float:
    return round(100 * numerator / denominator, 2) if denominator else 0.0


def _build_report[T](
    pair_labels: Callable[[T, T], list[LabelPair]], gold: list[T], predictions: list[T]
) -> MetricsReport:
    """Return micro, macro and per-label scores over the pairs that `pair_labels` yields."""
    pair_counts = Counter(
        label_pair
        for record, prediction in zip(gold, predictions, strict=True)
        for label_pair in pair_labels(record, prediction)
    )
    correct_counts, predicted_counts, gold_counts = count_matches(pair_counts)
    label_scores = {
        label: _compute_f1_scores(
            correct_counts[label], predicted_counts[label], gold_counts[label]
        )
        | {"support": gold_counts[label]}
        for label in sorted(predicted_counts | gold_counts)
    }
    confusion: dict[str, dict[str, int]] = {}
    for (gold_label, predicted_label), count in sorted(pair_counts.items()):
        confusion.setdefault(gold_label, {})[predicted_label] = count
    f1_sum = sum(scores["f1"] for scores in label_scores.values())
    macro_f1 = round(f1_sum / max(1, len(label_scores)), 2)
    scores = _compute_f1_scores(
        correct_counts.total(), predicted_counts.total(), gold_counts.total()
    )
    scores["macro_f1"] = macro_f1
    return MetricsReport(len(gold), scores, label_scores, confusion=confusion)


def score_entities(gold: list[TaggedText], predictions: list[TaggedText]) -> MetricsReport:
    """Return exact-match F1: an entity is correct if its offsets and its type are."""
    return _build_report(_pair_span_labels, gold, predictions)


def score_pos_tags(gold: list[TaggedText], predictions: list[TaggedText]) -> MetricsReport:
    """Return the F1 of UPOS tags, of XPOS tags if both sides have them, and of segmentation."""

    def compute_f1(get_label: Callable[[Span], str]) -> float:
        pair_labels = partial(_pair_span_labels, get_label=get_label)
        return _build_report(pair_labels, gold, predictions).main_score

    report = _build_report(_pair_span_labels, gold, predictions)
    scores = {"upos_f1": report.main_score}
    if _has_xpos(gold) and _has_xpos(predictions):
        scores["xpos_f1"] = compute_f1(lambda span: span.xpos or "none")
    scores["word_f1"] = compute_f1(lambda span: "word")
    return replace(report, scores=scores)


def _has_xpos(records: list[TaggedText]) -> bool:
    return any(span.xpos for record in records for span in record.spans)


def score_labels(gold: list[Any], predictions: list[Any]) -> MetricsReport:
    """Return the accuracy and macro F1 of the labels of texts, sentences or pairs."""
    if isinstance(gold[0], TaggedText):
        report = _build_report(_pair_sentence_labels, gold, predictions)
    else:
        report = _build_report(_pair_record_labels, gold, predictions)
    scores = {"accuracy": report.scores["recall"], "macro_f1": report.scores["macro_f1"]}
    return replace(report, scores=scores)


def score_pairs(gold: list[SentencePair], predictions: list[SentencePair]) -> MetricsReport:
    """Score entailment labels and similarities, each only if both sides have them."""
    has_labels = any(pair.label for pair in gold) and any(pair.label for pair in predictions)
    report = score_labels(gold, predictions) if has_labels else MetricsReport(len(gold), {})
    similarities = get_similarity_pairs(gold, predictions)
    if len(similarities) and any(pair.similarity is not None for pair in predictions):
        report.scores["spearman"] = compute_spearman(*similarities.T)
        report.scores["pearson"] = _compute_pearson(*similarities.T)
        report.scores["mae"] = round(float(np.abs(np.diff(similarities)).mean()), 3)
    return report


def get_similarity_pairs(gold: list[SentencePair], predictions: list[SentencePair]) -> np.ndarray:
    """Return a (gold, predicted) row for each pair that has a gold similarity."""
    return np.array(
        [
            (pair.similarity, prediction.similarity or 0)
            for pair, prediction in zip(gold, predictions, strict=True)
            if pair.similarity is not None
        ]
    )


def compute_spearman(x: np.ndarray, y: np.ndarray) -> float:
    """Return Spearman's rank correlation as a percentage, or 0 if `x` or `y` is constant."""
    return _compute_pearson(_compute_ranks(x), _compute_ranks(y))


def _compute_ranks(values: np.ndarray) -> np.ndarray:
    """Return 1-based ranks. Ties get their mean rank."""
    _, group_indexes, group_sizes = np.unique(values, return_inverse=True, return_counts=True)
    mean_ranks = group_sizes.cumsum() - (group_sizes - 1) / 2
    return np.asarray(mean_ranks[group_indexes])


def _compute_pearson(x: np.ndarray, y: np.ndarray) -> float:
    covariance = float(((x - x.mean()) * (y - y.mean())).mean())
    return _compute_percentage(covariance, float(x.std() * y.std()))


# The scorer of each task. It takes the gold records and the predictions.
SCORERS: dict[str, Callable[[Any, Any], MetricsReport]] = {
    "ner": score_entities,
    "pos": score_pos_tags,
    "sections": score_labels,
    "similarity": score_pairs,
    "classify": score_labels,
}
