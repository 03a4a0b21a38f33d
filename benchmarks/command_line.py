"""The command line of a module that has several benchmarks."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path


def run_benchmarks(
    description: str | None, benchmarks: Mapping[str, Callable[[Path], None]]
) -> None:
    """Parse `DATA [NAME...]`, and call the named `benchmarks`, or all, with the data directory."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="directory of the corpora")
    parser.add_argument("names", nargs="*", choices=benchmarks, help="default: all")
    arguments = parser.parse_args()
    for name in arguments.names or benchmarks:
        benchmarks[name](arguments.data)
