"""Renaming, deleting and archiving the user's models."""

import json
import shutil
import zipfile

import pytest

import seqdemo
from seqdemo.errors import UserError
from seqdemo.models.registry import (
    get_model_name,
    get_model_reference,
    list_user_models,
    read_cards,
)
from seqdemo.workspace.corrections import OWNER_CORRECTIONS
from seqdemo.workspace.user_models import (
    delete_model,
    import_model_archive,
    rename_model,
    write_model_archive,
)
from tests.samples import SAMPLE_RECORDS
from tests.workspace.linear_runs import train_linear_model


@pytest.fixture(autouse=True)
def model_directory(tiny_models, home):
    return shutil.copytree(tiny_models["classify"], home / "models" / "mine")


def test_model_archive_round_trip(tmp_path, monkeypatch):
    archive_path = write_model_archive("mine", tmp_path)
    expected = seqdemo.load("mine")("Ann sings").to_dict()
    monkeypatch.setenv("SEQDEMO_HOME", str(tmp_path / "other_home"))
    import_model_archive(archive_path, "copy")
    assert seqdemo.load("copy")("Ann sings").to_dict() == expected
    with pytest.raises(UserError, match="already"):
        import_model_archive(archive_path, "copy")


@pytest.mark.parametrize(
    "modify_card",
    [
        lambda card: card.update(name="../outside"),
        lambda card: card.update(parts={"../outside": card["parts"]["main"]}),
        lambda card: card.update(task="dance"),
        lambda card: card.update(format=99),
    ],
)
def test_rejects_invalid_archive(model_directory, tmp_path, modify_card):
    card_path = model_directory / "card.json"
    card = json.loads(card_path.read_text())
    modify_card(card)
    archive_path = tmp_path / "a.zip"
    with zipfile.ZipFile(archive_path, "w") as archive:
        archive.writestr("card.json", json.dumps(card))
        archive.write(model_directory / "main.safetensors", "main.safetensors")
    for path in (archive_path, card_path):
        with pytest.raises(UserError):
            import_model_archive(path)
    assert [path.name for path in model_directory.parent.iterdir()] == ["mine"]


def test_reference_and_corrections_follow_rename():
    record = SAMPLE_RECORDS["classify"][0]
    reference = get_model_reference("mine")
    OWNER_CORRECTIONS.add("classify", reference, record)
    with pytest.raises(UserError, match="already"):
        rename_model(reference, "ner-ko")
    rename_model(reference, "내것")
    assert seqdemo.load(reference) is seqdemo.load("내것")
    assert seqdemo.load(reference).card.name == "내것"
    assert OWNER_CORRECTIONS.list_for_model("내것") == [record]


def test_new_model_inherits_nothing_from_deleted_model_of_same_name():
    record = SAMPLE_RECORDS["classify"][0]
    reference = get_model_reference("mine")
    OWNER_CORRECTIONS.add("classify", reference, record)
    delete_model(reference)
    train_linear_model("mine")
    assert OWNER_CORRECTIONS.list_for_model("mine") == []
    assert OWNER_CORRECTIONS.list_for_model(reference) == [record]
    for function in (seqdemo.load, delete_model):
        with pytest.raises(UserError) as raised:
            function(reference)
        assert raised.value.code == "workspace.model_deleted"


def test_import_keeps_name_and_id_unless_they_are_in_use(tmp_path):
    reference = get_model_reference("mine")
    archive_path = write_model_archive(reference, tmp_path)
    assert import_model_archive(archive_path) == "mine-2"
    assert get_model_name(reference) == "mine"
    delete_model("mine")
    assert get_model_name(reference) is None
    assert import_model_archive(archive_path) == "mine"
    assert get_model_name(reference) == "mine"


def test_manually_renamed_directory_keeps_its_id(model_directory):
    reference = get_model_reference("mine")
    model_directory.rename(model_directory.with_name("my model"))
    assert seqdemo.load(reference).card.name == "my model"
    rename_model("my model", "renamed")
    assert get_model_name(reference) == "renamed"


def test_manual_copy_never_inherits_id_of_original(model_directory):
    rename_model("mine", "original")
    reference = get_model_reference("original")
    shutil.copytree(model_directory.with_name("original"), model_directory.with_name("copy"))
    copy_reference = get_model_reference("copy")
    assert (get_model_name(reference), get_model_name(copy_reference)) == ("original", "copy")
    delete_model("original")
    assert (get_model_name(reference), get_model_name(copy_reference)) == (None, "copy")


def test_listing_skips_damaged_model(model_directory):
    damaged_directory = shutil.copytree(model_directory, model_directory.with_name("damaged"))
    (damaged_directory / "card.json").write_text("{")
    assert [card.name for card in read_cards(list_user_models())] == ["mine"]
