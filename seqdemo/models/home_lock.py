"""The lock that serializes changes to the home directory."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from seqdemo.environment import get_home_directory
from seqdemo.errors import UserError

_NOT_WRITABLE_ERRNOS = (
    errno.EACCES,
    errno.EPERM,
    errno.EROFS,
    errno.ENOSPC,
    errno.EDQUOT,
    errno.EEXIST,  # this and ENOTDIR: the home directory or one of its parents is a file
    errno.ENOTDIR,
)


@contextmanager
def lock_home_directory() -> Iterator[None]:
    """Hold the reentrant, cross-process lock of the home directory.

    Hold it briefly to claim a model name, modify stored files, or test whether a worker is alive.

    Raises:
        UserError: The lock file, or a file that the caller modifies, cannot be written.
    """
    home = get_home_directory()
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock", is_singleton=True):
            yield
    except OSError as error:
        if error.errno not in _NOT_WRITABLE_ERRNOS:
            raise
        raise UserError("jobs.home_not_writable", path=home, detail=error.strerror) from error
