"""`seqdemo resume`: resume a run from its checkpoint."""

from argparse import Namespace

from seqdemo.cli.foreground_run import acquire_run_lock, execute_in_foreground
from seqdemo.models.engines import distributed
from seqdemo.training.jobs import queue, worker
from seqdemo.training.jobs.runs import find_run


def run_command(arguments: Namespace) -> None:
    """Enqueue the run again, and execute it in this process."""
    if not distributed.is_main_process():
        worker.run_secondary_rank()
        return
    run = find_run(arguments.run)
    execute_in_foreground(run, queue.resume_run(run, acquire_run_lock))
