"""A bounded cache of derived files, such as graphs, which all processes of a user share.

An entry is the file `KEY.CRC32`. It is written atomically and never modified, so processes need no
lock. Any entry may disappear at any time, and no failure of the cache is an error.
"""

import hashlib
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from huggingface_hub import constants

from seqdemo.environment import get_disk_cache_budget
from seqdemo.file_io import write_bytes_atomically

_MIN_FREE_BYTES = 10**9  # left on the disk for the user's own files
_READ_BLOCK_BYTES = 2**20


class BuiltInWeights(dict[str, np.ndarray]):
    """The weights of a built-in model, whose graph may be cached. A derived `dict` may not."""


def get_cache_directory() -> Path:
    """Return the directory of the entries, which need not exist."""
    return Path(constants.HF_ASSETS_CACHE, "seqdemo", "derived")


def compute_cache_key(*dependencies: object) -> str:
    """Return the key of an entry that `dependencies` determine, through their `repr`."""
    return hashlib.sha256(repr(dependencies).encode()).hexdigest()


def load_cache_entry[T](key: str, load: Callable[[Path], T]) -> T | None:
    """Return `load(path)` for the entry of `key`, or None if it is missing or damaged."""
    # An entry can be deleted or replaced while `load` opens it. Its errors share no base class.
    with suppress(Exception):
        for path in get_cache_directory().glob(f"{key}.*"):
            if path.name != _format_filename(key, _compute_crc32(path)):
                path.unlink()
                continue
            with suppress(OSError):
                os.utime(path)  # eviction is by modification time
            return load(path)
    return None


def store_cache_entry(key: str, content: bytes) -> str:
    """Store `content` if it fits, after evicting the least recently used entries.

    Returns:
        The entry's file name, whether or not it was stored.
    """
    filename = _format_filename(key, zlib.crc32(content))
    budget = get_disk_cache_budget()
    if len(content) > budget:
        return filename
    directory = get_cache_directory()
    with suppress(OSError):
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        _evict_entries(directory, budget - len(content))
        if shutil.disk_usage(directory).free - len(content) >= _MIN_FREE_BYTES:
            write_bytes_atomically(directory / filename, content)
            _evict_entries(directory, budget)  # other processes may have written meanwhile
    return filename


def _format_filename(key: str, crc32: int) -> str:
    return f"{key}.{crc32:08x}"


def _compute_crc32(path: Path) -> int:
    crc32 = 0
    with path.open("rb") as file:
        while block := file.read(_READ_BLOCK_BYTES):
            crc32 = zlib.crc32(block, crc32)
    return crc32


def _evict_entries(directory: Path, max_bytes: float) -> None:
    statuses = {}
    for path in directory.iterdir():
        with suppress(FileNotFoundError):
            statuses[path] = path.stat()
    total_bytes = 0
    for path in sorted(statuses, key=lambda path: -statuses[path].st_mtime_ns):
        total_bytes += statuses[path].st_size
        if total_bytes > max_bytes:
            path.unlink(missing_ok=True)
