"""Waiting for a training run's first step, and cleaning up after it."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from seqdemo.training.jobs.runs import ACTIVE_STATES, list_runs

_POLL_INTERVAL_SECONDS = 0.1


def wait_for_training_step(is_starting: Callable[[], bool] = lambda: True) -> None:
    """Block until the only run has taken a step. `is_starting` tells whether one may appear."""
    while (runs := list_runs()) or is_starting():
        for run, status in runs.items():
            if run.read_progress().curves:
                return
            if status.state not in ACTIVE_STATES:
                raise RuntimeError(f"The run is {status.state}: {status.failure_reason}")
        time.sleep(_POLL_INTERVAL_SECONDS)
    raise RuntimeError("No run was submitted.")


def discard_runs() -> None:
    """Kill the training processes that this benchmark started, and delete their runs."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if {"train", "seqdemo.training.jobs"} & set(process.cmdline()):
                process.kill()
    for run in list_runs():
        shutil.rmtree(run.directory)
