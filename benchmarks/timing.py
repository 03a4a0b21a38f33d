"""Timers and inputs for the speed benchmarks."""

import gzip
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

CLI_COMMAND = [sys.executable, "-m", "seqdemo"]


def run_cli(*arguments: object) -> None:
    """Run `seqdemo` in a subprocess without showing its output, and raise if it fails."""
    subprocess.run([*CLI_COMMAND, *map(str, arguments)], check=True, capture_output=True)


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    """Return the wall-clock duration of `function(*arguments)`."""
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def read_news_sentences(data_directory: Path) -> list[str]:
    """Return the sentences of the Voice of America corpus."""
    with gzip.open(data_directory / "english-news/voa.txt.gz", "rt", encoding="utf-8") as file:
        return file.read().splitlines()
