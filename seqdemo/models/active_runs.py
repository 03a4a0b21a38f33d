"""Detection of active training runs, each of which reserves the name of its future model."""

import json
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from seqdemo.environment import get_home_directory
from seqdemo.errors import UserError
from seqdemo.models.home_lock import lock_home_directory

RUNS_DIRECTORY_NAME = "runs"
RUN_STATUS_FILENAME = "run.json"
ACTIVE_STATES = ("queued", "running")


def create_run_lock(run_directory: Path) -> BaseFileLock:
    """Return the lock that the run's worker holds while it is alive."""
    return FileLock(run_directory / "lock", thread_local=False)


def is_worker_alive(run_directory: Path) -> bool:
    """Return whether a process holds the run's lock. Call it under the home directory's lock."""
    try:
        with create_run_lock(run_directory).acquire(blocking=False):
            return False
    except OSError as error:  # any other than Timeout means a read-only directory
        return isinstance(error, Timeout)


def check_name_unreserved(name: str, model_id: str | None = None) -> None:
    """Raise `UserError` if an active run trains a model `name` whose id is not `model_id`."""
    for path in get_home_directory().glob(f"{RUNS_DIRECTORY_NAME}/*/{RUN_STATUS_FILENAME}"):
        is_reserved = False
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # damaged
            status = json.loads(path.read_bytes())
            is_reserved = (
                status["state"] in ACTIVE_STATES
                and status["job"]["name"].casefold() == name.casefold()
                and status["job"].get("model_id", "") != model_id
            )
        if is_reserved:
            with lock_home_directory():
                if is_worker_alive(path.parent):
                    raise UserError("jobs.name_in_training", name=name)
