"""Downloading the encoders for use on a machine without a network."""

import json
import os
import subprocess
import sys

from seqdemo.deployment import offline
from seqdemo.models import registry
from seqdemo.models.registry import list_built_in_models
from seqdemo.progress import ignore_progress
from seqdemo.workspace.settings import AppSettings

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def test_copied_cache_works_offline(tmp_path, monkeypatch):
    built_in_models = {"headlines-en": list_built_in_models()["headlines-en"]}
    monkeypatch.setattr(registry, "list_built_in_models", lambda: built_in_models)
    monkeypatch.setattr(offline, "list_built_in_models", lambda: built_in_models)
    for constant_name in ("MINI_LM", "XLM_R"):
        monkeypatch.setattr(offline, constant_name, SMALL_ENCODER)
    output_directory = tmp_path / "copy"
    settings = AppSettings(tabs=["models"])
    assert offline.download_encoders(settings, output_directory, ignore_progress) == [SMALL_ENCODER]
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))

    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    output = subprocess.check_output(
        [sys.executable, "-m", "seqdemo", "predict", "headlines-en", "Oil prices fall"],
        env=environment | {"HF_HOME": str(output_directory), "HF_HUB_OFFLINE": "1"},
    )
    assert json.loads(output)["label"] == "business"
