"""Synchronization keeps model ids, and continues past a damaged model."""

import shutil

from seqdemo.deployment.hub_sync import HubSync
from seqdemo.models.registry import get_model_name, get_model_reference, list_user_models
from seqdemo.workspace.user_models import rename_model
from tests.workspace.linear_runs import train_linear_model


def test_reference_resolves_after_restore(hub, home):
    train_linear_model("first")
    reference = get_model_reference("first")
    rename_model("first", "renamed")
    HubSync("me/models").synchronize()
    shutil.rmtree(home)
    HubSync("me/models").synchronize()
    assert get_model_name(reference) == "renamed"


def test_damaged_model_or_archive_is_named_and_blocks_no_other(hub, home):
    for name in ("damaged", "intact"):
        train_linear_model(name)
    (home / "models/damaged/card.json").write_text("{")
    hub_sync = HubSync("me/models")
    hub_sync.synchronize()
    assert "card.json" in hub_sync.error_message
    assert list(hub.files["me/models"]) == ["intact.zip"]

    shutil.rmtree(home)
    hub.files["me/models"] = {"broken.zip": b"PK"} | hub.files["me/models"]
    hub_sync = HubSync("me/models")
    hub_sync.synchronize()
    assert "broken.zip" in hub_sync.error_message
    assert list(list_user_models()) == ["intact"]
    assert hub.files["me/models"]["broken.zip"] == b"PK"
