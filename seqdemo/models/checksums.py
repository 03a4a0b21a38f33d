"""SHA-256 checksums of weight files, computed once and remembered across processes."""

import hashlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from huggingface_hub import constants

from seqdemo.file_io import write_bytes_atomically

_SHA256_HEX_DIGITS = 64


def compute_sha256(path: Path) -> str:
    """Return the SHA-256 of the file `path`, in hexadecimal. An unchanged file is read once."""
    status = path.stat()
    # Unlike the modification time, the change time cannot be restored after a write.
    version = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return _load_or_compute_sha256(path.resolve(), version)


@lru_cache
def _load_or_compute_sha256(path: Path, version: str) -> str:
    record_name = hashlib.sha256(bytes(path)).hexdigest()
    record_path = Path(constants.HF_ASSETS_CACHE, "seqdemo", "checksums", record_name)
    with suppress(OSError, ValueError):
        recorded_version, _, checksum = record_path.read_text().rpartition(" ")
        if recorded_version == version:
            return checksum
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):  # the cache may be read-only
        record_path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes_atomically(record_path, f"{version} {checksum}".encode())
    return checksum


def get_published_sha256(path: Path) -> str | None:
    """Return the SHA-256 that the Hub published for a cached large file, if the cache records it.

    A snapshot's file links to `blobs/SHA256`. With Xet, that links on to a file of another name.
    """
    blob = path.readlink() if path.is_symlink() else path
    is_large_blob = blob.parent.name == "blobs" and len(blob.name) == _SHA256_HEX_DIGITS
    return blob.name if is_large_blob else None
