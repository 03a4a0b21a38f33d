"""The stopwatch, and the clock for CPU time."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


def read_cpu_seconds() -> float:
    """Return the CPU time of this process and all its descendants, living or not."""
    seconds = 0.0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


class Stopwatch:
    """Collects the `durations` of each feature through one interface, by `clock`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.durations = defaultdict[str, list[float]](list)
        self._clock = clock

    @contextmanager
    def measure(self, feature: str) -> Iterator[None]:
        """Append the duration of the block to those of `feature`."""
        start_time = self._clock()
        yield
        self.durations[feature].append(self._clock() - start_time)
        print(f"{feature}: {self.durations[feature][-1]:.2f} s", file=sys.stderr)
