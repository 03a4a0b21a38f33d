"""The part of an evaluation that a session stores: the metrics and the mispredicted rows."""

import math
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from seqdemo.data.records import ClassifiedText, Record, SentencePair
from seqdemo.data.spans import truncate_record
from seqdemo.evaluation.evaluator import EvaluationResult
from seqdemo.evaluation.metrics import LabelPair, MetricsReport, get_label_pairs
from seqdemo.inference.record_rendering import format_record_text

_MAX_RECORD_CHARACTERS = 3000


@dataclass(frozen=True, slots=True)
class ErrorRow:
    """A mispredicted row, reduced to what the report shows.

    Attributes:
        index: The row's index among the scored records.
        text: The truncated input text.
        records: The gold record, then each model's prediction.
        confusions: The (gold, predicted) label pairs that differ.
    """

    index: int
    text: str
    records: tuple[Record, ...]
    confusions: frozenset[LabelPair]


@dataclass(frozen=True)
class ModelSummary:
    """One model's result.

    Attributes:
        model: The model's name.
        report: The metrics.
        rows_per_second: Prediction throughput.
        error_counts: The number of mispredicted rows by confusion, and their total under None.
        error_rows: The stored mispredicted rows, in file order.
    """

    model: str
    report: MetricsReport
    rows_per_second: float
    error_counts: Counter[LabelPair | None]
    error_rows: list[ErrorRow]


def summarize_results(
    results: list[EvaluationResult], max_bytes: float = math.inf
) -> list[ModelSummary]:
    """Summarize each of `results`, with error rows of at most `max_bytes` in total."""
    return [_summarize_result(result, results, max_bytes / len(results)) for result in results]


def limit_total_size[T](items: Iterable[T], max_bytes: float) -> Iterator[T]:
    """Yield `items` until the next would bring their pickled size above `max_bytes`."""
    for item in items:
        if (max_bytes := max_bytes - len(pickle.dumps(item))) < 0:
            return
        yield item


def _summarize_result(
    result: EvaluationResult, compared_results: list[EvaluationResult], max_bytes: float
) -> ModelSummary:
    error_counts = Counter[LabelPair | None]()
    ranked_errors = []
    for index in result.find_error_indexes():
        label_pairs = get_label_pairs(result.task, result.gold[index], result.predictions[index])
        confusions = frozenset(pair for pair in label_pairs if pair[0] != pair[1])
        error_counts.update([None, *confusions])
        # The first rows of every confusion rank first, so that a limit spares the rare ones.
        rank = min(error_counts[key] for key in (None, *confusions))
        ranked_errors.append((rank, index, confusions))

    def build_row(index: int, confusions: frozenset[LabelPair]) -> ErrorRow:
        gold = result.gold[index]
        records = (gold, *(other.predictions[index] for other in compared_results))
        return ErrorRow(
            index, format_record_text(gold), tuple(map(_reduce_record, records)), confusions
        )

    rows = (build_row(index, confusions) for _, index, confusions in sorted(ranked_errors))
    stored_rows = sorted(limit_total_size(rows, max_bytes), key=lambda row: row.index)
    return ModelSummary(
        result.model, result.report, result.rows_per_second, error_counts, stored_rows
    )


def _reduce_record(record: Record) -> Record:
    """Drop the fields of `record` that its summary in a table cell does not show."""
    if isinstance(record, ClassifiedText):
        return replace(record, text="", scores={})
    if isinstance(record, SentencePair):
        return replace(record, sentence1="", sentence2="", scores={})
    return truncate_record(record, _MAX_RECORD_CHARACTERS)
