"""Workspace reset, which moves models, runs and corrections to a backup, and its reversal."""

import shutil
from collections.abc import Container
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from seqdemo.environment import get_home_directory
from seqdemo.errors import Message, UserError
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.model_ids import (
    create_model_id,
    format_reference,
    read_identities,
    write_identity,
)
from seqdemo.models.registry import (
    MODELS_DIRECTORY_NAME,
    list_user_identities,
    list_user_models,
)
from seqdemo.training.jobs import queue
from seqdemo.training.jobs.runs import (
    ACTIVE_STATES,
    RESUMABLE_STATES,
    list_runs,
    list_stored_runs,
)
from seqdemo.workspace.corrections import OWNER_CORRECTIONS, FileCorrectionStore
from seqdemo.workspace.user_models import persist_derived_ids

_BACKUPS_DIRECTORY_NAME = "set-aside"


def reset_workspace(kept_models: Container[str]) -> Path | None:
    """Move the corrections, and all models and runs but those of `kept_models`, to a backup.

    Returns:
        The backup directory, or None if there was nothing to move.

    Raises:
        UserError: A run is active, or the home directory is read-only.
    """
    home = get_home_directory()
    with lock_home_directory():
        statuses = list_runs()
        for status in statuses.values():
            if status.state in ACTIVE_STATES:
                raise UserError("workspace.reset_during_run", name=status.job.name)
        persist_derived_ids()
        kept_ids = {model.id for model in list_user_identities() if model.name in kept_models}
        kept_runs = {run for run, status in statuses.items() if status.job.model_id in kept_ids}
        paths = [path for name, path in list_user_models().items() if name not in kept_models]
        paths += [run.directory for run in list_stored_runs(home) if run not in kept_runs]
        paths += OWNER_CORRECTIONS.list_nonempty_files()
        backup_directory = home / _BACKUPS_DIRECTORY_NAME / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
        for path in paths:
            _move_path(path, backup_directory / path.relative_to(home))
        return backup_directory if paths else None


def find_latest_backup() -> Path | None:
    """Return the directory of the most recent backup, if there is one."""
    return max((get_home_directory() / _BACKUPS_DIRECTORY_NAME).glob("[0-9]*"), default=None)


def restore_latest_backup() -> list[Message]:
    """Merge the most recent backup into the workspace. Current names and corrections are kept.

    Returns:
        A notice for each model whose name was in use, and which was restored under another.

    Raises:
        UserError: There is no backup, or the home directory is read-only.
    """
    home = get_home_directory()
    with lock_home_directory():
        if not (backup_directory := find_latest_backup()):
            raise UserError("workspace.no_backup")
        backup_corrections = FileCorrectionStore(backup_directory)
        # Both are migrated first, while each legacy name still means its own workspace's model.
        backup_corrections.rewrite_file()
        persist_derived_ids()
        _resolve_id_conflicts(backup_directory)
        new_names = _resolve_name_conflicts(backup_directory)
        OWNER_CORRECTIONS.merge(backup_corrections.list_all())
        for source in [*backup_directory.glob("*/*"), *backup_corrections.list_damaged_files()]:
            _move_path(source, home / source.relative_to(backup_directory))
        shutil.rmtree(backup_directory)
    return [
        Message("workspace.restored_under_new_name", name=name, new_name=new_name)
        for name, new_name in new_names.items()
    ]


def _resolve_id_conflicts(backup_directory: Path) -> None:
    """Give a new id to each model in the backup of which a copy was imported since the reset."""
    models_directory = backup_directory / MODELS_DIRECTORY_NAME
    statuses = list_runs(backup_directory)
    used_ids = {identity.id for identity in list_user_identities()}
    for name, identity in read_identities(models_directory).items():
        if identity.id not in used_ids:
            continue
        new_id = create_model_id()
        write_identity(identity._replace(id=new_id), models_directory / name)
        FileCorrectionStore(backup_directory).replace_model(
            format_reference(identity.id), format_reference(new_id)
        )
        for run, status in statuses.items():
            if status.job.model_id == identity.id:
                run.write_status(replace(status, job=replace(status.job, model_id=new_id)))


def _resolve_name_conflicts(backup_directory: Path) -> dict[str, str]:
    """Rename the backup's models, saved or yet to be saved, whose names are in use.

    Returns:
        The new name for each old one.
    """
    models_directory = backup_directory / MODELS_DIRECTORY_NAME
    identities = read_identities(models_directory)
    resumable_statuses = {
        run: status
        for run, status in list_runs(backup_directory).items()
        if status.state in RESUMABLE_STATES
    }
    names = {*identities, *(status.job.name for status in resumable_statuses.values())}
    new_names: dict[str, str] = {}
    for name in sorted(names):
        new_name = queue.suggest_model_name(name, {*names, *new_names.values()} - {name})
        if new_name != name:
            new_names[name] = new_name
    for run, status in resumable_statuses.items():
        if status.job.name in new_names:
            job = replace(status.job, name=new_names[status.job.name])
            run.write_status(replace(status, job=job))
    for name in new_names.keys() & identities.keys():
        write_identity(identities[name]._replace(name=new_names[name]), models_directory / name)
        (models_directory / name).rename(models_directory / new_names[name])
    return new_names


def _move_path(source: Path, destination: Path) -> None:
    """Move `source` to `destination`, with a suffix if that exists, so that nothing is replaced."""
    while destination.exists():
        destination = destination.with_stem(f"{destination.stem}-restored")
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.rename(destination)
