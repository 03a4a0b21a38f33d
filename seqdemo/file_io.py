"""Atomic writes: a file or directory appears complete, or stays as it was."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqdemo.errors import UserError

_DESCRIPTOR_DIRECTORY = Path("/proc/self/fd")


def _create_sibling_path(path: Path) -> Path:
    """Return an unused hidden path. A sibling inherits the destination's permissions on Windows."""
    return path.with_name(f".{secrets.token_hex(4)}{path.suffix}")


def _open_unnamed_file(directory: Path) -> int | None:
    """Return the descriptor of a new O_TMPFILE file, or None where that is unsupported."""
    if sys.platform == "linux" and _DESCRIPTOR_DIRECTORY.is_dir():
        with suppress(OSError):
            return os.open(directory, os.O_TMPFILE | os.O_RDWR, 0o666)
    return None


@contextmanager
def _stage_file(staged_path: Path, filename: str) -> Iterator[Path]:
    """Yield the path to write to. On success, its content is at `staged_path`.

    On Linux the file has no name until it is complete, so a killed process leaves no partial copy.
    """
    descriptor = _open_unnamed_file(staged_path.parent)
    if descriptor is None:
        staged_path.touch(exist_ok=False)
        yield staged_path
        return
    with os.fdopen(descriptor), tempfile.TemporaryDirectory() as alias_directory:
        descriptor_path = _DESCRIPTOR_DIRECTORY / str(descriptor)
        alias = Path(alias_directory, filename)  # writers select their dialect by the suffix
        alias.symlink_to(descriptor_path)
        yield alias
        os.link(descriptor_path, staged_path, src_dir_fd=descriptor, follow_symlinks=True)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the suffix of `path`, and move its file to `path` on success.

    An existing file keeps its mode. If `path` is a symlink, its target is replaced.
    """
    target = Path(os.path.realpath(path))
    staged_path = _create_sibling_path(target).with_suffix(path.suffix)
    try:
        with _stage_file(staged_path, path.name) as temporary_path:
            if target.exists():
                shutil.copymode(target, temporary_path)
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
        staged_path.replace(target)
    finally:
        staged_path.unlink(missing_ok=True)


def write_bytes_atomically(path: Path, content: bytes) -> None:
    """Replace the content of `path`. A full disk or a power failure leaves the old content."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


@contextmanager
def write_directory_atomically(directory: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty temporary directory, and move it to `directory` on success.

    Args:
        directory: The destination. Its parent must exist.
        overwrite: Whether to replace an existing `directory`. Otherwise a non-empty one raises
            `OSError`.
    """
    staging_directory = _create_sibling_path(directory)
    new_directory = staging_directory / "new"
    old_directory = staging_directory / "old"
    staging_directory.mkdir()
    try:
        new_directory.mkdir()
        yield new_directory
        if overwrite and directory.exists():
            directory.rename(old_directory)
        new_directory.rename(directory)
    finally:
        if old_directory.exists() and not directory.exists():  # the second rename did not happen
            old_directory.rename(directory)
        shutil.rmtree(staging_directory, ignore_errors=True)


@contextmanager
def wrap_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError` from writing the user-chosen `path` into a `UserError`."""
    if path.is_dir():
        raise UserError("core.output_is_directory", path=path)
    try:
        yield
    except OSError as error:
        raise UserError("core.write_failed", path=path, reason=error.strerror) from error


def check_writable(path: Path) -> None:
    """Raise `UserError` if the user-chosen `path` cannot be created, before the work for it."""
    with wrap_write_errors(path), tempfile.TemporaryFile(dir=path.parent):
        pass


def create_damaged_file_error(path: Path) -> UserError:
    """Return the error for a stored file that is missing or cannot be parsed."""
    return UserError("core.damaged_file", path=path)
