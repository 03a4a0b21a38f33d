"""The background process of a run. It can start in advance, as importing torch takes seconds.

A worker has its own process group, so it survives the app and a Ctrl+C sent to the app. It reads
its run's directory from its standard input, and exits if that is closed first. So a worker without
a run exits with the app.
"""

import json
import os
import subprocess
import sys
import threading

from seqdemo.paths import PACKAGE_DIRECTORY
from seqdemo.training.jobs.runs import Run

PRELOAD_FLAG = "--preload"

_STANDBY_TIMEOUT_SECONDS = 600


def start_worker_process(run: Run) -> None:
    """Start a worker for `run`, and return once it holds the run's lock or has exited."""
    _assign_run(_spawn_worker(), run)


class StandbyWorker:
    """At most one worker that has imported torch, and waits for a run. Thread-safe."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def start_process(self) -> None:
        """Start the worker, unless it is waiting already. It exits after a timeout."""
        with self._lock:
            if self._process and self._process.poll() is None:
                return
            self._process = _spawn_worker(PRELOAD_FLAG)
            timer = threading.Timer(_STANDBY_TIMEOUT_SECONDS, self._stop_process, [self._process])
        timer.daemon = True
        timer.start()

    def start_run(self, run: Run) -> None:
        """Do as `start_worker_process` does, with the waiting worker if there is one."""
        with self._lock:
            process = self._process
            self._process = None
        _assign_run(process if process and process.poll() is None else _spawn_worker(), run)

    def _stop_process(self, process: subprocess.Popen[bytes]) -> None:
        with self._lock:
            if process is not self._process:  # it has a run
                return
            self._process = None
        process.communicate()


def _spawn_worker(*arguments: str) -> subprocess.Popen[bytes]:
    python_path = [str(PACKAGE_DIRECTORY.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "seqdemo.training.jobs", *arguments],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(python_path)},
        process_group=None if sys.platform == "win32" else 0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _assign_run(process: subprocess.Popen[bytes], run: Run) -> None:
    assert process.stdin and process.stdout
    process.stdin.write(f"{json.dumps(str(run.directory))}\n".encode())
    process.stdout.readline()
    threading.Thread(target=process.communicate, daemon=True).start()  # reaps the process
