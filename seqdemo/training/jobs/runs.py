"""On-disk state of training runs: a directory per run, locked while its worker is alive."""

import json
import secrets
import shutil
from collections.abc import Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock

from seqdemo.data.formats.json_records import write_json_lines
from seqdemo.data.records import Record, parse_record
from seqdemo.data.stored_json import (
    configure_stored_keys,
    read_versioned_json,
    write_versioned_json,
)
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.environment import get_home_directory
from seqdemo.errors import UserError
from seqdemo.evaluation.comparison import TrainingComparison
from seqdemo.file_io import create_damaged_file_error
from seqdemo.models.active_runs import ACTIVE_STATES as ACTIVE_STATES
from seqdemo.models.active_runs import (
    RUN_STATUS_FILENAME,
    RUNS_DIRECTORY_NAME,
    create_run_lock,
    is_worker_alive,
)
from seqdemo.models.card import ModelArtifact
from seqdemo.models.home_lock import lock_home_directory
from seqdemo.models.model_ids import ModelIdentity, derive_model_id, read_identities
from seqdemo.models.registry import MODELS_DIRECTORY_NAME, get_model_reference, log_warning_once
from seqdemo.models.serialization import read_artifact, write_artifact
from seqdemo.training.jobs.failures import (
    describe_dead_worker,
    read_failure_reason,
    write_failure_reason,
)
from seqdemo.training.jobs.job_spec import JobSpec, TrainingPlan

# Format 1 has no architecture and no confusion matrix. Formats 1 and 2 have no model id.
RUN_FORMAT_VERSION = 3
RESUMABLE_STATES = ("stopped", "interrupted", "failed")

_STATES = (*ACTIVE_STATES, *RESUMABLE_STATES, "finished")
_FAILURE_FILENAME = "failure.json"
_PROGRESS_FILENAME = "headway.json"
_RESULT_FILENAME = "result.json"
_SPLIT_FILENAMES = ("rows.jsonl", "validation.jsonl", "test.jsonl")
_BASE_MODEL_DIRECTORY_NAME = "start"
# An active run reserves disk space, so that it can record its failure when the disk is full.
_RESERVE_FILENAME = "spare"
_RESERVE_BYTES = 32_000
_TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S"


@dataclass(frozen=True)
class RunStatus:
    """The content of `run.json`.

    Attributes:
        job: The job's parameters.
        state: One of `ACTIVE_STATES` or `RESUMABLE_STATES`, or "finished".
        queue_position: Runs execute in ascending order of this number.
        failure_reason: A `Message` if the run failed or was interrupted, otherwise "".
    """

    __pydantic_config__ = configure_stored_keys(queue_position="turn", failure_reason="cause")

    job: JobSpec
    state: str
    queue_position: int
    failure_reason: str = ""


@dataclass
class RunProgress:
    """The progress that a worker publishes.

    Attributes:
        stage: The current stage, such as "prepare" or "train".
        fraction: The completed fraction of that stage.
        seconds_left: The estimated remaining training time, once it is known.
        curves: By component name, the "losses" and "scores" as (epoch, value) pairs.
    """

    __pydantic_config__ = configure_stored_keys(fraction="share")

    stage: str = "queued"
    fraction: float = 0.0
    seconds_left: float | None = None
    curves: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """A training run's directory. Its worker writes it, and any process may read it."""

    directory: Path

    @classmethod
    def create(cls, plan: TrainingPlan) -> Self:
        """Create the directory of a new run.

        The records and the base model are copied, as the originals may be deleted while it waits.
        """
        run_id = f"{datetime.now(UTC):{_TIMESTAMP_FORMAT}}-{secrets.token_hex(3)}"
        run = cls(get_home_directory() / RUNS_DIRECTORY_NAME / run_id)
        splits = plan.train_records, plan.validation_records, plan.test_records
        try:
            run.work_directory.mkdir(parents=True)
            for filename, records in zip(_SPLIT_FILENAMES, splits, strict=True):
                rows = (record.to_dict() for record in records)
                write_json_lines(rows, run.work_directory / filename)
            if isinstance(plan.base, ModelArtifact):
                write_artifact(plan.base, run.work_directory / _BASE_MODEL_DIRECTORY_NAME)
        except OSError as error:
            shutil.rmtree(run.directory, ignore_errors=True)
            raise UserError(
                "jobs.home_not_writable", path=get_home_directory(), detail=error.strerror
            ) from error
        return run

    @property
    def id(self) -> str:
        """The creation time in UTC, with a random suffix."""
        return self.directory.name

    @property
    def created_at(self) -> datetime:
        """The creation time, in the local time zone."""
        timestamp = "-".join(self.id.split("-")[:2])
        return datetime.strptime(timestamp, _TIMESTAMP_FORMAT).replace(tzinfo=UTC).astimezone()

    @property
    def work_directory(self) -> Path:
        """The directory of the records and checkpoints. It is deleted when the run finishes."""
        return self.directory / "work"

    @property
    def stop_flag_path(self) -> Path:
        """The file whose existence asks the worker to stop."""
        return self.directory / "stop"

    @property
    def log_path(self) -> Path:
        """The output of the background worker."""
        return self.directory / "log.txt"

    def create_lock(self) -> BaseFileLock:
        """Return the lock that the worker holds while it is alive."""
        return create_run_lock(self.directory)

    def read_status(self, identities: Collection[ModelIdentity] | None = None) -> RunStatus:
        """Return the status, with the current name of the run's model.

        An active run whose worker has died is reported as "interrupted".

        Args:
            identities: Those of the workspace's models, if the caller has already read them.
        """
        with ExitStack() as lock_scope:
            with suppress(UserError):  # a read-only home directory has no writer to exclude
                lock_scope.enter_context(lock_home_directory())
            status = self._read_stored_status()
            if identities is None:
                identities = _list_identities(self.directory.parent.parent)
            status = replace(status, job=self._resolve_model(status.job, identities))
            if status.state in ACTIVE_STATES and not is_worker_alive(self.directory):
                reason = describe_dead_worker(self.log_path)
                return replace(status, state="interrupted", failure_reason=reason)
            if not status.failure_reason:
                return status
            reason = read_failure_reason(self.directory / _FAILURE_FILENAME, status.failure_reason)
            return replace(status, failure_reason=reason)

    def write_status(self, status: RunStatus) -> None:
        """Store `status`. The code and parameters of its failure reason go in a separate file."""
        reserve_path = self.directory / _RESERVE_FILENAME
        with lock_home_directory():
            reserve_path.unlink(missing_ok=True)
            write_versioned_json(self.directory / RUN_STATUS_FILENAME, status, RUN_FORMAT_VERSION)
            write_failure_reason(self.directory / _FAILURE_FILENAME, status.failure_reason)
            if status.state in ACTIVE_STATES:
                with suppress(OSError):
                    reserve_path.write_bytes(secrets.token_bytes(_RESERVE_BYTES))

    def read_plan(self) -> TrainingPlan:
        """Return the plan, from the copies in `work_directory`."""
        job = self.read_status().job
        splits = [_read_records(self.work_directory / filename) for filename in _SPLIT_FILENAMES]
        base_directory = self.work_directory / _BASE_MODEL_DIRECTORY_NAME
        base = read_artifact(base_directory) if base_directory.exists() else job.base
        return TrainingPlan(job, base, *splits)

    def read_progress(self) -> RunProgress:
        """Return the most recently published progress. A damaged file is logged and ignored."""
        return self._read_optional_file(_PROGRESS_FILENAME, RunProgress) or RunProgress()

    def write_progress(self, progress: RunProgress) -> None:
        """Publish `progress` to other processes."""
        with suppress(PermissionError):  # Windows cannot replace a file that a reader has open
            write_versioned_json(self.directory / _PROGRESS_FILENAME, progress, RUN_FORMAT_VERSION)

    def read_result(self) -> TrainingComparison | None:
        """Return the scores before and after training, or None if they are absent or damaged."""
        return self._read_optional_file(_RESULT_FILENAME, TrainingComparison)

    def write_result(self, result: TrainingComparison) -> None:
        """Store the scores before and after training."""
        write_versioned_json(self.directory / _RESULT_FILENAME, result, RUN_FORMAT_VERSION)

    def check_readable(self) -> None:
        """Raise `UserError` if the status or the result is damaged, or has a newer format."""
        self._read_stored_status()
        if (path := self.directory / _RESULT_FILENAME).exists():
            read_versioned_json(path, TrainingComparison, RUN_FORMAT_VERSION)

    def _read_stored_status(self) -> RunStatus:
        path = self.directory / RUN_STATUS_FILENAME
        status = read_versioned_json(path, RunStatus, RUN_FORMAT_VERSION)
        if status.state not in _STATES or status.job.task not in TASK_SPECS:
            raise create_damaged_file_error(path)
        return status

    def _read_optional_file[T](self, filename: str, stored_type: type[T]) -> T | None:
        if (path := self.directory / filename).exists():
            try:
                return read_versioned_json(path, stored_type, RUN_FORMAT_VERSION)
            except UserError as error:
                log_warning_once(error.message)
        return None

    def _resolve_model(self, job: JobSpec, identities: Collection[ModelIdentity]) -> JobSpec:
        """Return `job` with its model's id and current name. A legacy job matches by run id."""
        for identity in identities:
            if identity.id == job.model_id or (not job.model_id and identity.run_id == self.id):
                return replace(job, name=identity.name, model_id=identity.id)
        return replace(job, model_id=job.model_id or derive_model_id(job.name, self.id))


def _read_records(path: Path) -> list[Record]:
    try:
        with path.open(encoding="utf-8", newline="\n") as file:
            return [parse_record(json.loads(line)) for line in file]
    except (FileNotFoundError, ValueError) as error:
        raise create_damaged_file_error(path) from error


def _list_identities(workspace_directory: Path) -> Collection[ModelIdentity]:
    return read_identities(workspace_directory / MODELS_DIRECTORY_NAME).values()


def list_stored_runs(workspace_directory: Path) -> list[Run]:
    """Return the runs in the home directory or a backup, including the unreadable ones."""
    status_paths = workspace_directory.glob(f"{RUNS_DIRECTORY_NAME}/*/{RUN_STATUS_FILENAME}")
    return [Run(path.parent) for path in status_paths]


def list_runs(workspace_directory: Path | None = None) -> dict[Run, RunStatus]:
    """Return each run's status, most recently queued first. Unreadable runs are logged.

    Args:
        workspace_directory: A backup, to list instead of the home directory.
    """
    workspace_directory = workspace_directory or get_home_directory()
    identities = _list_identities(workspace_directory)
    statuses = {}
    for run in list_stored_runs(workspace_directory):
        try:
            statuses[run] = run.read_status(identities)
        except UserError as error:
            log_warning_once(error.message)
    return dict(sorted(statuses.items(), key=lambda item: -item[1].queue_position))


def find_run(name: str) -> Run:
    """Return the run of the model called `name`, or else the latest run with that name or id."""
    statuses = list_runs()
    reference = get_model_reference(name)
    matches = [run for run, status in statuses.items() if status.job.model_reference == reference]
    matches += [run for run, status in statuses.items() if name in (run.id, status.job.name)]
    if not matches:
        raise UserError("jobs.unknown_run", name=name)
    return matches[0]
