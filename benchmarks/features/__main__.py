"""Time every feature through every interface: python -m benchmarks.features DATA

Each cell has the seconds for a small input, and for one a hundred times as large.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.features.inputs import Sample, write_samples
from benchmarks.features.measurement import Stopwatch, read_cpu_seconds
from benchmarks.features.page import open_app, time_page
from benchmarks.features.programs import time_cli, time_http, time_python
from benchmarks.harness import find_free_port, open_browser_page, run_server, wait_for_server

_INTERFACES = ("python", "cli", "http", "page")


def _print_table(stopwatches: dict[str, Stopwatch]) -> None:
    features = dict.fromkeys(name for watch in stopwatches.values() for name in watch.durations)
    print(f"| Feature | {' | '.join(stopwatches)} |")
    for feature in features:
        cells = (
            ", ".join(f"{seconds:.2f}" for seconds in stopwatch.durations[feature])
            for stopwatch in stopwatches.values()
        )
        print(f"| {feature} | {' | '.join(cells)} |")


def main() -> None:
    """Run the selected interfaces in a temporary home directory, and print a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, metavar="DATA")
    parser.add_argument("--interfaces", nargs="+", choices=_INTERFACES, default=_INTERFACES)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    clock = read_cpu_seconds if arguments.cpu_time else time.perf_counter
    stopwatches = {name: Stopwatch(clock) for name in arguments.interfaces}
    with ExitStack() as stack:
        stack.callback(_print_table, stopwatches)  # also after an interruption
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["SEQDEMO_HOME"] = str(directory / "home")
        samples = write_samples(arguments.data_directory, directory)
        port = find_free_port()
        benchmarks: dict[str, Callable[[Sample, Stopwatch], None]] = {
            "python": time_python,
            "cli": time_cli,
            "http": partial(time_http, port),
        }
        if stopwatches.keys() & {"http", "page"}:
            wait_for_server(port, stack.enter_context(run_server(port)))
        for name, stopwatch in stopwatches.items():
            if name == "page":
                page = stack.enter_context(open_browser_page())
                open_app(page, port)
                benchmarks[name] = partial(time_page, page)
            for sample in samples:
                benchmarks[name](sample, stopwatch)


if __name__ == "__main__":
    main()
