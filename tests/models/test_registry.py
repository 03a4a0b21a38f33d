"""Resolution of names that have no owner: Hub ids, and misspelled model names."""

import subprocess
import sys

import huggingface_hub
import pytest

from seqdemo.errors import UserError
from seqdemo.models.hub import ModelSource
from seqdemo.models.registry import load_artifact
from tests.files import read_files


def test_misspelled_built_in_fails_without_request(monkeypatch):
    monkeypatch.setattr(ModelSource, "fetch_file", lambda *_: pytest.fail("made a request"))
    with pytest.raises(UserError) as raised:
        load_artifact("similarty")
    assert raised.value.parameters["suggestion"] == "similarity"


def test_hub_id_without_owner_loads(hub, save_tiny_model):
    directory = save_tiny_model("BertForSequenceClassification", ["yes", "no"])
    hub.files["tiny-bert-cased"] = read_files(directory)
    script = """
import seqdemo
from seqdemo.models.registry import is_model_missing
print(is_model_missing("tiny-bert-cased"))
print(*sorted(seqdemo.load("tiny-bert-cased")("Ann sings").scores))
print(is_model_missing("tiny-bert-cased"))
try:
    seqdemo.load("absent-bert")
except seqdemo.UserError as error:
    print(error.code)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.splitlines() == ["True", "no yes", "False", "models.unknown_model"]


def test_unreachable_hub_is_reported_after_one_request(monkeypatch):
    requested_urls = []

    def refuse_connection(url, timeout):
        requested_urls.append(url)
        raise ConnectionRefusedError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", refuse_connection)
    with pytest.raises(UserError, match="connection failed") as raised:
        load_artifact("absent-bert")
    assert raised.value.code == "workspace.unknown_model_hub_unreachable"
    assert len(requested_urls) == 1
