"""Diagnosis of the workspace: the stored items that cannot be used, while the others can."""

from collections.abc import Callable
from functools import partial

from seqdemo.environment import get_home_directory
from seqdemo.errors import Message, UserError
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.registry import list_user_models
from seqdemo.models.serialization import read_card
from seqdemo.training.jobs.runs import list_stored_runs
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.settings import AppSettings


def list_workspace_problems(settings: AppSettings) -> list[Message]:
    """Return a message for each storage problem, and for each missing model of `settings`."""
    return [*list_storage_problems(), *settings.describe_missing_models()]


def list_storage_problems() -> list[Message]:
    """Return a message for a read-only home directory, and for each unreadable stored file."""
    checks: list[Callable[[], object]] = [_check_home_writable, OWNER_CORRECTIONS.check_readable]
    checks += [partial(read_card, directory) for directory in list_user_models().values()]
    checks += [run.check_readable for run in list_stored_runs(get_home_directory())]
    problems = []
    for check in checks:
        try:
            check()
        except UserError as error:
            problems.append(error.message)
    return problems + [
        Message("workspace.damaged_corrections_kept", path=path)
        for path in OWNER_CORRECTIONS.list_damaged_files()
    ]


def _check_home_writable() -> None:
    with lock_home_directory():
        probe_path = get_home_directory() / ".write-test"
        probe_path.touch()
        probe_path.unlink()
