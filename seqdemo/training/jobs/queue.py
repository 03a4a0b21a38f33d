"""The run queue. It has no daemon: each run has a process, which waits for the earlier runs."""

import shutil
from collections.abc import Callable, Iterable
from itertools import chain, count
from pathlib import Path

from seqdemo.errors import UserError
from seqdemo.models.active_runs import check_name_unreserved
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.registry import (
    LANGUAGE_ROUTES,
    MAX_NAME_LENGTH,
    find_user_identity,
    get_models_directory,
    get_new_model_directory,
    list_built_in_models,
)
from seqdemo.training.jobs.job_spec import JobSpec, TrainingPlan
from seqdemo.training.jobs.runs import (
    ACTIVE_STATES,
    RESUMABLE_STATES,
    Run,
    RunStatus,
    list_runs,
)


def check_name_available(name: str, model_id: str | None = None) -> Path:
    """Return the directory for a model called `name`.

    Args:
        name: The model's name.
        model_id: The model's id, if a run saves it. The run may replace its own earlier model.

    Raises:
        UserError: `name` is invalid, or belongs to another model or active run.
    """
    check_name_unreserved(name, model_id)
    identity = find_user_identity(name)
    if identity and identity.id == model_id:
        return get_models_directory() / name
    return get_new_model_directory(name)


def suggest_model_name(preferred_name: str, reserved_names: Iterable[str] = ()) -> str:
    """Return `preferred_name`, with a numeric suffix if it is in use or in `reserved_names`."""
    names = [*list_built_in_models(), *LANGUAGE_ROUTES, *reserved_names]
    names += [path.name for path in get_models_directory().glob("*")]
    names += [status.job.name for status in list_runs().values() if status.state != "finished"]
    used_names = {name.casefold() for name in names}  # a file system may ignore case
    suffixes = (f"-{number}" for number in count(2))
    candidates = (preferred_name[: MAX_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(
        name for name in chain([preferred_name], candidates) if name.casefold() not in used_names
    )


def submit_run[T](plan: TrainingPlan, start_run: Callable[[Run], T]) -> tuple[Run, T]:
    """Create and enqueue a run of `plan`.

    Args:
        plan: The job and its data.
        start_run: Starts the run. It must return only once a process holds the run's lock.

    Returns:
        The run, and the return value of `start_run`.
    """
    # Fail before copying the records. The check is repeated under the lock.
    check_name_available(plan.job.name)
    run = Run.create(plan)
    try:
        with lock_home_directory():
            check_name_available(plan.job.name)
            return run, _enqueue_run(run, plan.job, start_run)
    except BaseException:
        shutil.rmtree(run.directory, ignore_errors=True)
        raise


def resume_run[T](run: Run, start_run: Callable[[Run], T]) -> T:
    """Enqueue a stopped, interrupted or failed run again. See `submit_run` for `start_run`."""
    with lock_home_directory():
        status = run.read_status()
        if status.state not in RESUMABLE_STATES:
            raise UserError("jobs.not_resumable", name=status.job.name, state=status.state)
        if status.job.is_teaching:
            raise UserError("teaching.run_not_resumable", name=status.job.name)
        check_name_available(status.job.name, status.job.model_id)
        return _enqueue_run(run, status.job, start_run)


def request_stop(run: Run) -> None:
    """Ask the worker of `run` to stop after its current step."""
    with lock_home_directory():
        run.stop_flag_path.touch()


def delete_run(run: Run) -> None:
    """Delete an inactive run, including its copy of the records. Its model is kept."""
    with lock_home_directory():
        status = run.read_status()
        if status.state in ACTIVE_STATES:
            raise UserError("jobs.run_active", name=status.job.name)
        shutil.rmtree(run.directory)


def is_next_in_queue(run: Run) -> bool:
    """Return whether no active run precedes `run`."""
    position = run.read_status().queue_position
    return not any(
        other.state in ACTIVE_STATES and other.queue_position < position
        for other in list_runs().values()
    )


def _enqueue_run[T](run: Run, job: JobSpec, start_run: Callable[[Run], T]) -> T:
    """The caller must hold the lock of the home directory."""
    run.stop_flag_path.unlink(missing_ok=True)
    run.log_path.unlink(missing_ok=True)
    last_position = max((status.queue_position for status in list_runs().values()), default=0)
    run.write_status(RunStatus(job, "queued", last_position + 1))
    return start_run(run)
