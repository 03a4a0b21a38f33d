"""A damaged file or a read-only home directory is named, and the rest of the workspace works."""

import errno
import json
from dataclasses import replace

import pytest
from filelock import FileLock

import seqdemo
from seqdemo.cli.main import main
from seqdemo.data.records import ClassifiedText
from seqdemo.errors import UserError
from seqdemo.training.jobs import queue
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.problems import list_storage_problems
from seqdemo.workspace.reset import reset_workspace
from seqdemo.workspace.user_models import delete_model, rename_model
from tests.workspace.linear_runs import train_linear_model


def run_listing_command(command, capsys):
    assert main([command, "--json"]) == 0
    output = capsys.readouterr()
    return json.loads(output.out), output.err


@pytest.mark.parametrize("bad_fields", [{"unknown": 1}, {"state": "paused", "task": "dance"}])
def test_bad_key_is_named_and_blocks_nothing(bad_fields, home, capsys):
    run = train_linear_model("damaged")
    paths = {"models": home / "models/damaged/card.json", "runs": run.directory / "run.json"}
    for command, path in paths.items():
        fields = json.loads(path.read_bytes())
        changes = {key: value for key, value in bad_fields.items() if key in [*fields, "unknown"]}
        path.write_text(json.dumps(fields | changes))
        rows, errors = run_listing_command(command, capsys)
        assert str(path) in errors
        assert "damaged" not in [row["name"] for row in rows]
    assert [problem.parameters["path"] for problem in list_storage_problems()] == [*paths.values()]

    train_linear_model("intact")
    assert [row["name"] for row in run_listing_command("runs", capsys)[0]] == ["intact"]
    delete_model("damaged")
    reset_workspace([])
    assert list_storage_problems() == []


def test_damaged_result_and_progress_leave_run_listed():
    run = train_linear_model("m")
    for filename in ("result.json", "headway.json"):
        (run.directory / filename).write_text('{"format": 1, "unkn')
    assert (run.read_result(), run.read_progress().curves) == (None, {})
    assert run.read_status().state == "finished"
    [problem] = list_storage_problems()
    assert problem.parameters["path"].name == "result.json"


def test_read_only_home_is_named_and_still_readable(home, monkeypatch, capsys):
    train_linear_model("m")
    killed_run = train_linear_model("killed")
    killed_run.write_status(replace(killed_run.read_status(), state="running"))
    record = ClassifiedText("text", "a")
    OWNER_CORRECTIONS.add("classify", "m", record)

    def raise_read_only_error(*args, **kwargs):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(FileLock, "acquire", raise_read_only_error)
    rows, _ = run_listing_command("runs", capsys)
    assert [row["state"] for row in rows] == ["interrupted", "finished"]
    assert seqdemo.load("m")("Ann sings").label == "music"
    assert OWNER_CORRECTIONS.list_for_model("m") == [record]
    assert [problem.code for problem in list_storage_problems()] == ["jobs.home_not_writable"]
    for modify_home in (
        lambda: rename_model("m", "other"),
        lambda: delete_model("m"),
        lambda: reset_workspace([]),
        lambda: queue.delete_run(killed_run),
        lambda: OWNER_CORRECTIONS.add("classify", "m", record),
    ):
        with pytest.raises(UserError) as raised:
            modify_home()
        assert raised.value.parameters["path"] == home
