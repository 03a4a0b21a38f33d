"""Reading and writing model directories, and the validation of model names."""

import json
import shutil
from pathlib import Path

import pytest

import seqdemo
from seqdemo.models.registry import get_new_model_directory, load_artifact
from seqdemo.models.serialization import read_artifact, read_card, write_artifact


@pytest.fixture
def model_directory(tiny_models, tmp_path):
    return Path(shutil.copytree(tiny_models["ner"], tmp_path / "copy"))


def edit_card(directory, mutate):
    card = json.loads((directory / "card.json").read_text())
    mutate(card)
    (directory / "card.json").write_text(json.dumps(card))


def test_write_artifact_never_overwrites(model_directory, tiny_models):
    with pytest.raises(OSError):
        write_artifact(read_artifact(Path(tiny_models["pos"])), model_directory)
    assert read_artifact(model_directory).card.task == "ner"
    assert [path.name for path in model_directory.parent.iterdir()] == ["copy"]


@pytest.mark.parametrize("filename", ["card.json", "main.safetensors"])
def test_error_names_damaged_file(model_directory, filename):
    (model_directory / filename).write_text("{")
    with pytest.raises(seqdemo.UserError, match=f"{filename} is missing or damaged") as raised:
        seqdemo.load(str(model_directory))
    assert raised.value.code == "core.damaged_file"


def test_rejects_unknown_component_name(model_directory):
    edit_card(model_directory, lambda card: card.update(parts={"../main": card["parts"]["main"]}))
    with pytest.raises(seqdemo.UserError) as raised:
        read_card(model_directory)
    assert raised.value.code == "core.damaged_file"


def test_rejects_newer_format(model_directory):
    edit_card(model_directory, lambda card: card.update(format=99))
    with pytest.raises(seqdemo.UserError, match="Upgrade") as raised:
        seqdemo.load(str(model_directory))
    assert raised.value.code == "core.newer_format"


def test_rejects_encoder_with_different_hash(model_directory):
    edit_card(model_directory, lambda card: card["parts"]["main"].update(sha256="0" * 64))
    with pytest.raises(seqdemo.UserError, match="not those that this model was trained") as raised:
        seqdemo.load(str(model_directory))("Ann")
    assert raised.value.code == "models.encoder_mismatch"


@pytest.mark.parametrize(
    ("name", "expected_code"),
    [
        *((name, "models.invalid_name") for name in ["../up", "a/b", "", ".hidden", "<b>"]),
        *((name, "models.name_in_use") for name in ["ner", "ner-ko"]),
    ],
)
def test_rejects_invalid_or_used_model_name(name, expected_code):
    with pytest.raises(seqdemo.UserError, match=repr(name)) as raised:
        get_new_model_directory(name)
    assert raised.value.code == expected_code


def test_user_model_named_like_a_newer_built_in_is_reported(tiny_models, home):
    directory = shutil.copytree(tiny_models["pos"], home / "models" / "ner-fast")
    with pytest.raises(seqdemo.UserError, match="Rename its directory"):
        load_artifact("ner-fast")
    directory.rename(directory.with_name("mine"))
    assert load_artifact("mine").card.task == "pos"
