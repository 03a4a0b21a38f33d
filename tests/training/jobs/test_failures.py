"""A run's failure reason: its derivation, and its storage in a translatable form."""

import errno
import json
from pathlib import Path

import pytest

from seqdemo.errors import Message, format_message
from seqdemo.training.jobs import failures
from seqdemo.training.jobs.failures import describe_exception
from seqdemo.training.jobs.job_spec import JobSpec, TrainingPlan
from seqdemo.training.jobs.runs import RUN_FORMAT_VERSION, Run, RunStatus

JOB = JobSpec("m", "classify", "", ["main"])
REASON = Message("jobs.disk_full", detail="ENOSPC")


@pytest.fixture
def failed_run():
    run = Run.create(TrainingPlan(JOB, "", []))
    run.write_status(RunStatus(JOB, "failed", 1, REASON))
    return run


def format_in_korean(message):
    return format_message(message.code, message.parameters, "ko", "page", lambda path: path.name)


@pytest.mark.parametrize(
    "reason",
    [
        Message("teaching.corrections_too_long", count=300_000, limit=200_000),
        Message("jobs.ambiguous_base", base="ner\ud83d", models=["ner-ko", "ner-en"]),
        Message(
            "jobs.reason_with_log_line",
            reason=Message("core.damaged_file", path=Path("runs", "card.json")),
            line="{x}",
        ),
    ],
    ids=["numbers", "list", "nested_path"],
)
def test_failure_reason_round_trip(failed_run, reason):
    failed_run.write_status(RunStatus(JOB, "failed", 1, reason))
    restored = failed_run.read_status().failure_reason
    assert (restored, restored.code) == (reason, reason.code)
    assert format_in_korean(restored) == format_in_korean(reason)


def test_status_file_stores_english_failure_reason(failed_run):
    stored = json.loads((failed_run.directory / "run.json").read_bytes())
    assert set(stored) == {"format", "job", "state", "turn", "cause"}
    assert (stored["format"], stored["cause"]) == (RUN_FORMAT_VERSION, REASON)


@pytest.mark.parametrize(
    "modify_file",
    [
        lambda path: path.unlink(),
        lambda path: path.write_text("{"),
        lambda path: path.write_text(path.read_text().replace("jobs.disk_full", "jobs.newer")),
        lambda path: path.write_text(path.read_text().replace("jobs.disk_full", "newer.code")),
        lambda path: path.write_text(path.read_text().replace("ENOSPC", "EDQUOT")),
    ],
    ids=["missing", "damaged", "unknown_key", "unknown_catalog", "stale"],
)
def test_falls_back_to_stored_english_text(failed_run, modify_file):
    modify_file(failed_run.directory / "failure.json")
    assert format_in_korean(failed_run.read_status().failure_reason) == REASON


def test_successful_status_clears_failure_reason(failed_run):
    failed_run.write_status(RunStatus(JOB, "finished", 1))
    assert failed_run.read_status().failure_reason == ""
    assert not (failed_run.directory / "failure.json").exists()


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB"),
        RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
        RuntimeError("std::bad_alloc"),
        ImportError("libtorch.so: failed to map segment from shared object"),
    ],
)
def test_allocation_failure_is_reported_as_out_of_memory(error):
    assert describe_exception(error).code == "jobs.out_of_memory"


@pytest.mark.parametrize(
    "error",
    [
        KeyError("out of memory"),
        RuntimeError("CUDA error: an illegal memory access was encountered"),
        RuntimeError("unsupported memory format"),
        RuntimeError("could not create a primitive descriptor for the matmul"),
        FileNotFoundError(errno.ENOENT, "No such file", "out of memory/allocation.csv"),
    ],
)
def test_other_error_keeps_its_cause_and_traceback(error, monkeypatch):
    logged_errors = []
    monkeypatch.setattr(failures.log, "error", lambda _, exc_info: logged_errors.append(exc_info))
    reason = describe_exception(error)
    assert reason.code == "jobs.unexpected_error"
    assert str(error) in reason
    assert logged_errors == [error]
