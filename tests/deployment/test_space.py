"""Deployment of a Space and synchronization of models, against a mock Hub."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from seqdemo.cli.main import main
from seqdemo.deployment.hub_access import check_hub_access
from seqdemo.deployment.hub_sync import HubSync
from seqdemo.models.hub import DownloadError
from seqdemo.models.registry import list_user_models, load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.workspace.user_models import rename_model
from tests.files import read_files

PASSWORD = "open sesame"
LOGIN_TOKEN = "hf_the_users_own"
SETTINGS = """
title = 'A: "B"'
logo = "logo.svg"
tabs = ["entities"]
models.entities = "mine"
"""


@pytest.fixture(autouse=True)
def workspace(home, tmp_path, monkeypatch):
    """Two user models, and settings that make one of them public."""
    artifact = load_artifact("sections-en")
    for name in ("mine", "secret"):
        card = replace(artifact.card, name=name)
        write_artifact(replace(artifact, card=card), home / "models" / name)
    (tmp_path / "logo.svg").write_text("<svg/>")
    (tmp_path / "seqdemo.toml").write_text(SETTINGS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEQDEMO_PASSWORD", PASSWORD)
    monkeypatch.setenv("HF_TOKEN", LOGIN_TOKEN)


def test_deploys_private_space_with_dry_run_files(hub, home, tmp_path):
    assert main(["deploy", "me/demo", "--dry-run", "dry"]) == 0
    assert not hub.files
    for _ in range(2):  # the second deployment must delete the stale file
        assert main(["deploy", "me/demo"]) == 0
        files = dict(hub.files["me/demo"])
        hub.files["me/demo"]["assets/models/stale/card.json"] = b"{}"
    dry_run_directory = tmp_path / "dry"
    assert files == read_files(dry_run_directory)
    assert hub.private["me/demo"] is True
    assert hub.secrets == {"SEQDEMO_PASSWORD": PASSWORD}
    for secret in (PASSWORD, LOGIN_TOKEN):
        assert not any(secret.encode() in content for content in files.values())
    assert not any("secret" in filename for filename in files)

    front_matter = yaml.safe_load(files["README.md"].decode().split("---")[1])
    assert (front_matter["title"], front_matter["python_version"]) == ('A: "B"', "3.12")
    assert f"gradio=={front_matter['sdk_version']}" in files["requirements.txt"].decode()
    [preload_entry] = front_matter["preload_from_hub"]
    assert preload_entry.split()[1] == "config.json,model.safetensors,tokenizer.json"

    shutil.rmtree(home)
    command = [sys.executable, "-m", "seqdemo", "models", "--json"]
    cards = json.loads(subprocess.check_output(command, cwd=dry_run_directory))
    assert "mine" in [card["name"] for card in cards]


@pytest.mark.parametrize(
    ("is_private", "files", "expected"),
    [(False, {}, "me/demo is public"), (True, {"app.py": b""}, "me/demo contains another app")],
)
def test_incompatible_space_is_not_modified(hub, capsys, is_private, files, expected):
    hub.files["me/demo"] = dict(files)
    hub.private["me/demo"] = is_private
    assert main(["deploy", "me/demo"]) == 2
    assert expected in capsys.readouterr().err
    assert (hub.files["me/demo"], hub.secrets) == (files, {})


def test_private_hub_model_needs_a_token_and_is_not_preloaded(
    hub, save_tiny_model, tmp_path, monkeypatch, capsys
):
    directory = save_tiny_model("BertForTokenClassification", ["O", "B-PER", "I-PER"])
    for repository in ("me/private", "me/public"):
        hub.files[repository] = read_files(directory)
    hub.token_required.add("me/private")
    settings = 'tabs = ["entities"]\nmodels.entities = ["me/private", "me/public"]'
    (tmp_path / "seqdemo.toml").write_text(settings)
    assert main(["deploy", "me/demo"]) == 2
    assert "gated repositories: me/private. Set SEQDEMO_HUB_TOKEN" in capsys.readouterr().err
    assert "me/demo" not in hub.files

    monkeypatch.setenv("SEQDEMO_HUB_TOKEN", "hf_read")
    assert main(["deploy", "me/demo"]) == 0
    assert hub.secrets["HF_TOKEN"] == "hf_read"
    front_matter = yaml.safe_load(hub.files["me/demo"]["README.md"].decode().split("---")[1])
    assert {entry.split()[0] for entry in front_matter["preload_from_hub"]} == {"me/public"}


def test_free_account_is_told_which_hardware_to_choose(hub, capsys):
    hub.payment_required = True
    assert main(["deploy", "me/demo"]) == 2
    assert "--hardware zero-a10g" in capsys.readouterr().err


def test_sync_restores_models_after_disk_wipe(hub, home):
    hub_sync = HubSync("me/models")
    hub_sync.synchronize()
    rename_model("secret", "renamed")
    hub_sync.synchronize()
    assert sorted(hub.files["me/models"]) == ["mine.zip", "renamed.zip"]
    assert hub.private["me/models"] is True
    shutil.rmtree(home)
    HubSync("me/models").synchronize()
    assert list(list_user_models()) == ["mine", "renamed"]


def test_sync_rejects_public_repository(hub):
    hub.files["me/models"] = {}
    hub.private["me/models"] = False
    hub_sync = HubSync("me/models")
    hub_sync.synchronize()
    assert hub_sync.error_message.code == "deployment.sync_repository_public"
    assert hub.files["me/models"] == {}


def test_failed_access_check_is_not_treated_as_a_missing_file(hub):
    hub.error_status = 500
    with pytest.raises(DownloadError):
        check_hub_access([], ["me/private"])
