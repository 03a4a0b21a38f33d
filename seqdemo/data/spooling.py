"""Temporary storage of a stream on disk, so that it can be read again without its memory."""

import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from seqdemo.errors import UserError

_MAX_IN_MEMORY_BYTES = 256 * 1024  # a smaller spool needs no file descriptor


class Spool[Item]:
    """An append-only, thread-safe list that keeps 8 bytes of each item in memory.

    Its file has no name, so not even a killed process leaves users' text behind.
    """

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = array("Q", [0])  # of each item, then of the end of the last one
        self._lock = threading.Lock()
        self.extend(items)

    def append(self, item: Item) -> None:
        """Add `item` at the end. Raise `UserError` if the disk is full."""
        data = pickle.dumps(item)
        with self._lock:
            try:
                self._file.seek(self._offsets[-1])
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise UserError("core.temporary_file_failed", reason=error.strerror) from error
            self._offsets.append(self._offsets[-1] + len(data))

    def extend(self, items: Iterable[Item]) -> None:
        """Append all of `items`, or none if iterating over them raises."""
        offset_count = len(self._offsets)
        try:
            for item in items:
                self.append(item)
        except BaseException:
            del self._offsets[offset_count:]
            raise

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> Item:
        with self._lock:
            self._file.seek(self._offsets[index])
            data = self._file.read(self._offsets[index + 1] - self._offsets[index])
        return pickle.loads(data)

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (), None, iter(self)  # a copy for another process gets its own file
