"""Resetting the workspace, and restoring its backup."""

import shutil

from seqdemo.data.records import ClassifiedText
from seqdemo.models.registry import list_user_models
from seqdemo.training.jobs.runs import find_run
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.reset import find_latest_backup, reset_workspace, restore_latest_backup
from seqdemo.workspace.user_models import import_model_archive, write_model_archive
from tests.workspace.linear_runs import train_linear_model


def test_reset_and_restore_round_trip(tiny_models, home):
    models_directory = home / "models"
    for name in ("kept", "moved"):
        shutil.copytree(tiny_models["classify"], models_directory / name)
    OWNER_CORRECTIONS.add("classify", "m", ClassifiedText("old", "a"))
    reset_workspace(["kept"])
    assert list(list_user_models()) == ["kept"]
    assert OWNER_CORRECTIONS.list_all() == []
    assert reset_workspace(["kept"]) is None

    OWNER_CORRECTIONS.add("classify", "m", ClassifiedText("new", "a"))
    assert restore_latest_backup() == []
    assert list(list_user_models()) == ["kept", "moved"]
    assert [record.text for record in OWNER_CORRECTIONS.list_for_model("m")] == ["old", "new"]


def train_with_correction(name, text):
    run = train_linear_model(name)
    OWNER_CORRECTIONS.add("classify", name, ClassifiedText(text, "a"))
    return run


def list_corrected_texts(name):
    return [record.text for record in OWNER_CORRECTIONS.list_for_model(name)]


def test_model_is_restored_under_free_name_with_its_run_and_corrections():
    old_run = train_with_correction("demo", "old")
    train_linear_model("demo-2")
    reset_workspace([])
    new_run = train_with_correction("demo", "new")
    [notice] = restore_latest_backup()
    assert notice.parameters == {"name": "demo", "new_name": "demo-3"}
    assert list(list_user_models()) == ["demo", "demo-2", "demo-3"]
    assert (find_run("demo"), find_run("demo-3")) == (new_run, old_run)
    assert (list_corrected_texts("demo"), list_corrected_texts("demo-3")) == (["new"], ["old"])
    assert find_latest_backup() is None


def test_restored_model_stays_distinct_from_its_imported_copy(tmp_path):
    run = train_with_correction("demo", "old")
    archive_path = write_model_archive("demo", tmp_path)
    reset_workspace([])
    import_model_archive(archive_path)
    OWNER_CORRECTIONS.add("classify", "demo", ClassifiedText("new", "a"))
    restore_latest_backup()
    assert run.read_status().job.name == "demo-2"
    assert (list_corrected_texts("demo"), list_corrected_texts("demo-2")) == (["new"], ["old"])
