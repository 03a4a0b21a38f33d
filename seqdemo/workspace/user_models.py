"""Management of the user's models: renaming, deletion and zip archives."""

import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from seqdemo.errors import UserError
from seqdemo.models.card import ModelArtifact
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.model_ids import (
    ModelIdentity,
    build_identity,
    create_model_id,
    persist_ids_of_copies,
)
from seqdemo.models.redaction import redact_artifact
from seqdemo.models.registry import (
    find_user_identity,
    get_models_directory,
    list_user_identities,
    resolve_model_name,
)
from seqdemo.models.serialization import (
    CARD_FILENAME,
    list_model_files,
    read_artifact,
    read_card,
    write_artifact,
    write_card,
)
from seqdemo.training.jobs import queue
from seqdemo.training.jobs.runs import list_runs
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.model_readme import build_readme

MAX_ARCHIVE_BYTES = 2_000_000_000  # uncompressed


def get_user_model_directory(name: str) -> Path:
    """Return the directory of a user model, by name or reference. Raises `UserError` if absent."""
    return get_models_directory() / _get_identity(name).name


def _get_identity(name_or_reference: str) -> ModelIdentity:
    name = resolve_model_name(name_or_reference)
    if not (identity := find_user_identity(name)):
        raise UserError("workspace.unknown_user_model", name=name)
    return identity


def persist_derived_ids() -> None:
    """Store the ids that depend on which model directories exist. Call it before moving one."""
    persist_ids_of_copies(get_models_directory())
    with suppress(UserError):  # corrections in a newer format need no migration
        OWNER_CORRECTIONS.rewrite_file()


def rename_model(name: str, new_name: str) -> None:
    """Rename a user model. It keeps its id, and thereby its run and its corrections."""
    with lock_home_directory():
        identity = _get_identity(name)
        directory = get_user_model_directory(name)
        card = identity.apply_to(read_card(directory))
        new_directory = queue.check_name_available(new_name)
        persist_derived_ids()
        directory.rename(new_directory)
        write_card(replace(card, name=new_name), new_directory)


def delete_model(name: str) -> None:
    """Delete a user model atomically. Its run and its corrections are kept."""
    with lock_home_directory():
        model_id = _get_identity(name).id
        directory = get_user_model_directory(name)
        persist_derived_ids()
        for run, status in list_runs().items():
            if status.job.model_id == model_id:
                run.write_status(status)  # stores the model's id and last name
        with tempfile.TemporaryDirectory(prefix=".", dir=directory.parent) as temporary_directory:
            directory.rename(Path(temporary_directory, "model"))


def write_model_archive(name: str, output_directory: Path) -> Path:
    """Write a user model's card, weights and README to a zip file, and return its path."""
    with stage_for_sharing(name) as directory:
        path = output_directory / f"{directory.name}.zip"
        with zipfile.ZipFile(path, "w") as archive:
            for file_path in sorted(directory.iterdir()):
                archive.write(file_path, file_path.name)
    return path


@contextmanager
def stage_for_sharing(name: str) -> Iterator[Path]:
    """Yield a temporary directory, named like the model, with its redacted files and a README."""
    artifact = redact_artifact(read_artifact(get_user_model_directory(name)))
    card = _get_identity(name).apply_to(artifact.card)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory, card.name)
        write_artifact(replace(artifact, card=card), directory)
        (directory / "README.md").write_text(build_readme(card), encoding="utf-8")
        yield directory


def import_model_archive(path: Path, name: str | None = None) -> str:
    """Add the model in the zip file `path` to the user's models.

    The model keeps its id, so that it regains its corrections, unless another model has that id or
    a run would replace it.

    Args:
        path: An archive from `write_model_archive`.
        name: The model's name. The default is that in its card, with a suffix if it is in use.

    Returns:
        The imported model's name.
    """
    try:
        artifact = _read_model_archive(path)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError) as error:
        raise UserError("workspace.invalid_archive", filename=path.name) from error
    card = artifact.card
    model_id = build_identity(card.id, card.name, card.run_id).id
    with lock_home_directory():
        used_ids = {identity.id for identity in list_user_identities()}
        statuses = list_runs().values()
        used_ids |= {status.job.model_id for status in statuses if status.state != "finished"}
        if model_id in used_ids:
            model_id = create_model_id()
        name = name or queue.suggest_model_name(card.name)
        card = replace(card, id=model_id, name=name, run_id="")
        write_artifact(replace(artifact, card=card), queue.check_name_available(name))
    return name


def _read_model_archive(path: Path) -> ModelArtifact:
    """Read an archive's model. Only the card and the files that it lists are extracted."""
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as temporary_directory:
        # Keyed by base name: a browser may have extracted the archive, and the user zipped the
        # resulting directory.
        members = {Path(member.filename).name: member for member in archive.infolist()}
        if sum(member.file_size for member in members.values()) > MAX_ARCHIVE_BYTES:
            raise UserError(
                "workspace.archive_too_large", filename=path.name, limit=MAX_ARCHIVE_BYTES // 10**9
            )
        directory = Path(temporary_directory)
        (directory / CARD_FILENAME).write_bytes(archive.read(members[CARD_FILENAME]))
        for filename in list_model_files(read_card(directory)):
            (directory / filename).write_bytes(archive.read(members[filename]))
        return read_artifact(directory)
