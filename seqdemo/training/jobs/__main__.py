"""Entry point of a worker process. See `worker_process.py`."""

import json
import os
import sys
from importlib import import_module
from pathlib import Path

from seqdemo.training.jobs import worker
from seqdemo.training.jobs.runs import Run
from seqdemo.training.jobs.worker_process import PRELOAD_FLAG

if PRELOAD_FLAG in sys.argv:
    worker.configure_torch_process()
    import_module("seqdemo.training.trainer")
if line := sys.stdin.readline():
    run = Run(Path(json.loads(line)))
    with run.log_path.open("wb") as log_file, run.create_lock():
        os.dup2(log_file.fileno(), sys.stderr.fileno())
        print(flush=True)  # the parent process blocks on this line until the lock is held
        os.dup2(log_file.fileno(), sys.stdout.fileno())
        worker.execute_run(run)
