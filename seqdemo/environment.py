"""Settings from environment variables: the home directory, the password and resource limits."""

import math
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from seqdemo.errors import UserError

_CGROUP_DIRECTORY = Path("/sys/fs/cgroup")
# The files with the quota and the period, in cgroup v2 and v1.
_CPU_QUOTA_FILENAMES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
_DEFAULT_BUDGET_GIGABYTES = 2

IS_COMMAND = threading.Event()  # set by the command line, as opposed to the Python API
IS_SERVING = threading.Event()  # set in the server process, where latency goes before throughput


def get_home_directory() -> Path:
    """Return the directory of the user's models, runs and corrections."""
    import platformdirs  # deferred, as an ONNX export runs without it

    return Path(os.environ.get("SEQDEMO_HOME") or platformdirs.user_data_dir("seqdemo"))


def get_password() -> str:
    """Return the owner's password, or "" if none is set."""
    return os.environ.get("SEQDEMO_PASSWORD", "")


def get_memory_budget() -> float:
    """Return the maximum total size of the loaded networks, in bytes."""
    return _read_size_bytes("SEQDEMO_MEMORY_GB")


def get_disk_cache_budget() -> float:
    """Return the maximum total size of the cached graphs and vocabulary indexes, in bytes."""
    return _read_size_bytes("SEQDEMO_CACHE_GB")


def _read_size_bytes(variable: str) -> float:
    gigabytes = os.environ.get(variable) or _DEFAULT_BUDGET_GIGABYTES
    try:
        return 1e9 * float(gigabytes)
    except ValueError:
        raise UserError("core.invalid_memory_budget", variable=variable, value=gigabytes) from None


@cache
def _read_cpu_quota(cgroup_directory: Path) -> int | None:
    """Return the container's CPU limit (`docker --cpus`) in whole cores, or None if it has none."""
    for filenames in _CPU_QUOTA_FILENAMES:
        with suppress(OSError, ValueError):  # an unlimited quota is "max" in v2, and -1 in v1
            text = " ".join((cgroup_directory / filename).read_text() for filename in filenames)
            quota, period = map(int, text.split())
            if quota > 0:
                return math.ceil(quota / period)
    return None


def get_core_count() -> int:
    """Return the number of CPU cores that this process may use."""
    # A Space sees all of its host's cores, and states its allocation in CPU_CORES.
    if allocation := os.environ.get("CPU_CORES"):
        return max(1, int(float(allocation)))
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    count = min(filter(None, [count or 1, _read_cpu_quota(_CGROUP_DIRECTORY)]))
    # `accelerate launch` starts LOCAL_WORLD_SIZE processes on this machine.
    return max(1, count // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
