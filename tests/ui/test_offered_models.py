"""The models that the settings offer to visitors, after a rename or a deletion."""

import shutil

import pytest

from seqdemo.errors import UserError
from seqdemo.models.registry import get_model_reference
from seqdemo.ui.auth import AccessPolicy
from seqdemo.ui.server import build_app, check_tab_models
from seqdemo.workspace.settings import load_settings
from seqdemo.workspace.user_models import delete_model, rename_model


@pytest.fixture
def settings_path(home, tiny_models):
    for name in ("published", "private"):
        shutil.copytree(tiny_models["classify"], home / "models" / name)
    path = home / "site.toml"
    path.write_text('tabs = ["headlines"]\n[models]\nheadlines = "published"')
    return path


def test_visitor_loads_only_offered_references(settings_path):
    access = AccessPolicy(True, load_settings(settings_path))
    reference = get_model_reference("published")
    for name_or_reference in ("published", reference):
        assert access.load_model(name_or_reference, None).card.name == "published"
    rename_model(reference, "renamed")
    for name_or_reference in (reference, "renamed", get_model_reference("private"), "id:unknown"):
        with pytest.raises(UserError) as caught:
            access.load_model(name_or_reference, None)
        assert caught.value.code == "ui.model_not_public"


def test_app_builds_without_deleted_model_and_names_settings_file(settings_path, caplog):
    delete_model("published")
    settings = load_settings(settings_path)
    check_tab_models(settings)
    assert str(settings_path) in caplog.text
    assert "published" in caplog.text
    config = build_app(AccessPolicy(True, settings)).get_config_file()
    assert "published" not in str(config["components"])


def test_model_on_wrong_tab_is_refused(settings_path):
    settings_path.write_text('[models]\nentities = "published"')
    with pytest.raises(UserError, match=r"site\.toml assigns published"):
        check_tab_models(load_settings(settings_path))
