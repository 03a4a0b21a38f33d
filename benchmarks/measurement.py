"""Measurement of one system's latency and throughput, for `speed.py` and `tagger_speed.py`."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.timing import measure_seconds

WARMUP_TEXT_COUNT = 4
LATENCY_TEXT_COUNT = 100
_BATCH_SIZES = (1, 8, 16, 32, 64)
_BATCH_SEARCH_TEXT_COUNT = 128


@dataclass(frozen=True)
class Measurement:
    """The speed and the outputs of one system.

    Attributes:
        latency_seconds: The median duration of a call with one text.
        bulk_seconds: The duration of one call with all texts.
        predictions: The result of that call.
    """

    latency_seconds: float
    bulk_seconds: float
    predictions: Any


def measure_system(predict: Callable[[list[str]], Any], texts: list[str]) -> Measurement:
    """Time `predict` on single texts, and on all of `texts` in one call."""
    predict(texts[:WARMUP_TEXT_COUNT])
    latencies = [measure_seconds(predict, [text]) for text in texts[:LATENCY_TEXT_COUNT]]
    start_time = time.perf_counter()
    predictions = predict(texts)
    bulk_seconds = time.perf_counter() - start_time
    return Measurement(statistics.median(latencies), bulk_seconds, predictions)


def measure_at_best_batch_size(predict: Callable[..., Any], texts: list[str]) -> Measurement:
    """Measure `predict` at the `batch_size` that is fastest on a sample of `texts`."""
    sample = texts[:_BATCH_SEARCH_TEXT_COUNT]
    batch_size = min(
        _BATCH_SIZES, key=lambda size: measure_seconds(partial(predict, batch_size=size), sample)
    )
    return measure_system(partial(predict, batch_size=batch_size), texts)


def print_measurement(
    system: str, measurement: Measurement, reference: Measurement, score_summary: str
) -> None:
    """Print a line with the times of `system`, and their ratios to those of `reference`."""
    latency_ratio = measurement.latency_seconds / reference.latency_seconds
    bulk_ratio = measurement.bulk_seconds / reference.bulk_seconds
    print(
        f"  {system:36}{1000 * measurement.latency_seconds:7.1f} ms ({latency_ratio:5.2f}x)"
        f"{measurement.bulk_seconds:7.2f} s ({bulk_ratio:5.2f}x)  {score_summary}",
        flush=True,
    )
