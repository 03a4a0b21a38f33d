"""Real runs that take a fraction of a second, for tests of what is stored."""

from seqdemo.cli.foreground_run import acquire_run_lock
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans, queue, worker
from tests.samples import SAMPLE_RECORDS


def train_linear_model(name):
    """Train a linear classifier called `name` in this process, and return its run."""
    splits = plans.split_records(SAMPLE_RECORDS["classify"])
    plan = plans.plan_fine_tuning(name, "classify", "", *splits, [], TrainingConfig(arch="linear"))
    run, lock = queue.submit_run(plan, acquire_run_lock)
    try:
        worker.execute_run(run)
    finally:
        lock.release()
    assert run.read_status().state == "finished"
    return run
