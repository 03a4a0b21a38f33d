"""Execution of a run in the command's own process, for `train` and `resume`."""

import logging

from filelock import BaseFileLock

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.number_formats import format_score
from seqdemo.errors import Message, UserError
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.i18n import get_translator
from seqdemo.models.registry import find_model_directory
from seqdemo.training.jobs import worker
from seqdemo.training.jobs.runs import Run
from seqdemo.training.jobs.scoring import summarize_result

log = logging.getLogger("seqdemo")


def acquire_run_lock(run: Run) -> BaseFileLock:
    """Make this process the worker of `run`, and return the held lock."""
    lock = run.create_lock()
    lock.acquire()
    return lock


def execute_in_foreground(run: Run, lock: BaseFileLock) -> None:
    """Execute `run`, release its `lock`, and print its result.

    Raises:
        UserError: The run failed, or was stopped before it produced a model.
    """
    name = run.read_status().job.name
    try:
        with show_progress_bar() as progress:
            worker.execute_run(run, progress)
    except KeyboardInterrupt:
        log.warning("%s", Message("cli.run_interrupted", name=name))
        raise
    finally:
        lock.release()
    status = run.read_status()
    name = status.job.name  # a resumed run's model may have been renamed meanwhile
    result = run.read_result()
    if status.state == "failed":
        raise UserError("cli.run_failed", name=name, reason=status.failure_reason)
    if not result:
        raise UserError("cli.run_stopped_without_model", name=name)
    if status.state == "stopped":
        log.warning("%s", Message("cli.run_stopped", name=name))
    print(Message("cli.model_saved", name=name, path=find_model_directory(name)))
    _print_score_changes(result)
    print(f"\n{summarize_result(status.job, result, get_translator('en'))}")


def _print_score_changes(result: TrainingComparison) -> None:
    before = result.before
    after = result.after
    changes = ", ".join(
        f"{name} {format_score(before.scores.get(name, 0), name)} → {format_score(score, name)}"
        for name, score in after.scores.items()
    )
    print(f"{result.data_split.capitalize()}, {after.row_count} rows: {changes}")
    if after.labels:
        print("\nf1 before  f1 after  support  label")
    for label, metrics in after.labels.items():
        f1_before = format_score(before.labels.get(label, {}).get("f1", 0))
        print(
            f"{f1_before:>9}{format_score(metrics['f1']):>10}{metrics['support']:9.0f}  "
            f"{strip_control_characters(label)}"
        )
