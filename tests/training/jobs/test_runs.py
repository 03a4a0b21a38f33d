"""Runs in real worker processes: queueing, stopping, failure and resumption."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest

import seqdemo
from seqdemo.cli.foreground_run import acquire_run_lock
from seqdemo.cli.main import main
from seqdemo.errors import UserError
from seqdemo.models.registry import (
    find_model_directory,
    get_new_model_directory,
    list_user_models,
    load_artifact,
)
from seqdemo.models.serialization import read_card, write_artifact
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans, queue, worker, worker_process
from seqdemo.training.jobs.runs import ACTIVE_STATES, find_run, list_runs
from seqdemo.training.jobs.worker_process import StandbyWorker, start_worker_process
from seqdemo.workspace.user_models import delete_model
from tests.files import read_files, write_records
from tests.samples import SAMPLE_RECORDS
from tests.waiting import wait_until

SHORT_CONFIG = TrainingConfig(epochs=3)
ENDLESS_CONFIG = TrainingConfig(epochs=100_000, patience=100_000)

requires_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="sets a resource limit on another process"
)


def wait_for_final_status(run):
    wait_until(lambda: run.read_status().state not in ACTIVE_STATES)
    return run.read_status()


def list_worker_processes():
    children = psutil.Process().children()
    return [child for child in children if is_worker_process(child)]


def is_worker_process(process):
    with suppress(psutil.Error):
        return "seqdemo.training.jobs" in process.cmdline()
    return False


def find_worker_process(run):
    return next(
        process
        for process in list_worker_processes()
        if run.log_path.resolve() in (Path(file.path) for file in process.open_files())
    )


def read_current_epoch(run):
    curves = run.read_progress().curves.values()
    return max((curve["losses"][-1][0] for curve in curves), default=0)


@pytest.fixture
def submit_run(encoder):
    """A function that starts a background run. Workers that outlive the test are killed."""

    def submit_classifier_run(name, config=SHORT_CONFIG, start_run=start_worker_process):
        splits = plans.split_records(SAMPLE_RECORDS["classify"])
        plan = plans.plan_fine_tuning(name, "classify", encoder, *splits, [], config)
        run, _ = queue.submit_run(plan, start_run)
        return run

    yield submit_classifier_run
    for run, status in list_runs().items():
        if status.state in ACTIVE_STATES:
            find_worker_process(run).kill()


@pytest.fixture
def dataset_path(tmp_path):
    path = tmp_path / "rows.jsonl"
    write_records(SAMPLE_RECORDS["classify"], path)
    return str(path)


def test_runs_execute_in_order_and_reserve_their_names(submit_run, dataset_path, encoder, capsys):
    first = submit_run("first", ENDLESS_CONFIG)
    second = submit_run("second")
    third = submit_run("third")
    with pytest.raises(UserError, match="'FIRST'") as raised:
        submit_run("FIRST")
    assert raised.value.code == "jobs.name_in_training"
    assert main(["train", "classify", dataset_path, "--name", "second", "--base", encoder]) == 2
    assert "in training" in capsys.readouterr().err

    wait_until(lambda: read_current_epoch(first) > 0)
    assert [status.state for status in list_runs().values()] == ["queued", "queued", "running"]
    queue.request_stop(third)
    assert wait_for_final_status(third).state == "stopped"
    assert third.read_result() is None
    queue.request_stop(first)
    assert wait_for_final_status(first).state == "stopped"
    assert wait_for_final_status(second).state == "finished"
    assert list(list_user_models()) == ["first", "second"]
    assert not second.work_directory.exists()


def test_killed_run_resumes_and_replaces_only_its_own_model(submit_run):
    run = submit_run("m", ENDLESS_CONFIG)
    wait_until((run.work_directory / "main.safetensors").exists)
    find_worker_process(run).kill()
    assert wait_for_final_status(run).state == "interrupted"
    assert "killed" in run.read_status().failure_reason
    assert not list_user_models()

    scores = run.read_progress().curves["main"]["scores"]
    queue.resume_run(run, start_worker_process)
    wait_until(lambda: len(run.read_progress().curves["main"]["scores"]) > len(scores))
    queue.request_stop(run)
    assert wait_for_final_status(run).state == "stopped"
    # The duration includes the time before the kill.
    assert seqdemo.load("m").card.training["main"]["minutes"] >= 0.1
    assert seqdemo.load("m")("Ann sings").label == "music"

    artifact = load_artifact("m")
    delete_model("m")
    foreign_card = replace(artifact.card, id="a0", run_id="another")
    write_artifact(replace(artifact, card=foreign_card), get_new_model_directory("m"))
    with pytest.raises(UserError, match=r"already.*'m'|'m'.*already"):
        queue.resume_run(run, start_worker_process)


def test_standby_worker_takes_one_run_or_exits_at_timeout(submit_run, monkeypatch):
    wait_until(lambda: not list_worker_processes())  # an earlier test's may still be exiting
    standby = StandbyWorker()
    standby.start_process()
    standby.start_process()
    [process] = list_worker_processes()
    run = submit_run("m", start_run=standby.start_run)
    assert find_worker_process(run) == process
    assert wait_for_final_status(run).state == "finished"

    monkeypatch.setattr(worker_process, "_STANDBY_TIMEOUT_SECONDS", 0)
    standby.start_process()
    wait_until(lambda: not list_worker_processes())


def test_run_survives_its_parent_process(dataset_path, encoder):
    script = f"""
import os, pathlib
from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.training.config import TrainingConfig
from seqdemo.training.jobs import plans, queue
from seqdemo.training.jobs.worker_process import start_worker_process
records = read_labeled_dataset(pathlib.Path({dataset_path!r}), ReadOptions("classify")).records
splits = plans.split_records(records)
plan = plans.plan_fine_tuning("m", "classify", {encoder!r}, *splits, [], TrainingConfig())
queue.submit_run(plan, start_worker_process)
os.killpg(0, 9)
"""
    assert subprocess.run([sys.executable, "-c", script], start_new_session=True).returncode == -9
    assert wait_for_final_status(find_run("m")).state == "finished"


@requires_linux
def test_full_disk_is_reported_and_run_resumes(submit_run):
    run = submit_run("m")
    find_worker_process(run).rlimit(psutil.RLIMIT_FSIZE, (50_000, 50_000))
    status = wait_for_final_status(run)
    assert status.state == "failed"
    assert status.failure_reason.code == "jobs.disk_full"
    assert not list_user_models()
    queue.resume_run(run, start_worker_process)
    status = wait_for_final_status(run)
    assert (status.state, status.failure_reason) == ("finished", "")


@requires_linux
def test_out_of_memory_is_reported(submit_run):
    run = submit_run("m")
    process = find_worker_process(run)
    limit = process.memory_info().vms + 50_000_000
    process.rlimit(psutil.RLIMIT_AS, (limit, limit))
    status = wait_for_final_status(run)
    assert status.state in ("failed", "interrupted")  # a library may abort the process
    assert "memory" in status.failure_reason
    assert not list_user_models()


def test_nan_loss_fails_run(dataset_path, encoder, capsys):
    command = ["train", "classify", dataset_path, "--name", "m", "--base", encoder]
    assert main([*command, "--learning-rate", "1e38"]) == 2
    assert "diverged" in capsys.readouterr().err
    assert main(["runs", "--json"]) == 0
    assert [run["state"] for run in json.loads(capsys.readouterr().out)] == ["failed"]
    assert not list_user_models()


def test_truncated_download_fails_run_and_run_resumes(hub, encoder, dataset_path):
    hub.files["some/encoder"] = read_files(encoder)
    program = [sys.executable, "-m", "seqdemo"]
    command = ["train", "classify", dataset_path, "--name", "m", "--base", "some/encoder"]
    hub.truncates_downloads = True
    assert subprocess.run([*program, *command]).returncode == 2
    assert "could not be downloaded" in find_run("m").read_status().failure_reason
    hub.truncates_downloads = False
    subprocess.run([*program, "resume", "m"], check=True)
    assert find_run("m").read_status().state == "finished"


def test_secondary_rank_lowers_its_priority_like_rank_zero(monkeypatch):
    splits = plans.split_records(SAMPLE_RECORDS["classify"])
    plan = plans.plan_fine_tuning("m", "classify", "", *splits, [], TrainingConfig(arch="linear"))
    run, lock = queue.submit_run(plan, acquire_run_lock)
    lower_priority = Mock()
    monkeypatch.setattr(worker, "_lower_process_priority", lower_priority)
    monkeypatch.setattr(worker.distributed, "broadcast", lambda _: run)
    worker.run_secondary_rank()
    worker.execute_run(run)
    lock.release()
    assert lower_priority.call_count == 2


def test_two_processes_train_one_model(dataset_path, encoder):
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    command = ["-m", "seqdemo", "train", "classify", dataset_path, "--name", "m", "--base", encoder]
    process = subprocess.run(
        [sys.executable, *launcher, "--main_process_port", "0", *command],
        env=os.environ | {"SEQDEMO_DEVICE": "cpu"},
        stdout=subprocess.PIPE,
        text=True,
        timeout=200,
        check=True,
    )
    assert process.stdout.count("Saved m") == len(list_runs()) == 1
    card = read_card(find_model_directory("m"))
    assert card.training["main"]["processes"] == 2
    assert find_run("m").read_result().after.main_score == 100
