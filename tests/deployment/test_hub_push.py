"""Pushing a model to a mock Hub."""

import shutil

import pytest
import transformers
from huggingface_hub import ModelCard

import seqdemo
from seqdemo.deployment.hub_push import push_model
from seqdemo.deployment.transformers_export import texts
from seqdemo.models.card import ComponentConfig
from seqdemo.models.card import ModelCard as StoredCard
from seqdemo.models.registry import load_artifact
from seqdemo.workspace.model_readme import build_readme


@pytest.fixture
def push(hub, tiny_models, home, monkeypatch):
    """A function that pushes a copy of a task's tiny model."""
    monkeypatch.setattr(texts, "_FIT_TOKENS", 2000)

    def push_copy(task, repository="me/model"):
        shutil.copytree(tiny_models[task], home / "models" / task, dirs_exist_ok=True)
        push_model(task, repository, token="hf_x")

    return push_copy


def test_pushed_model_loads_in_seqdemo_and_transformers(hub, push, tiny_models):
    push("classify")
    assert hub.private["me/model"]
    metadata = ModelCard(hub.files["me/model"]["README.md"].decode()).data
    assert (metadata.library_name, metadata.pipeline_tag) == ("transformers", "text-classification")
    expected = seqdemo.load(tiny_models["classify"])("Ann sings")
    assert seqdemo.load("me/model")("Ann sings").scores == expected.scores
    [output] = transformers.pipeline("text-classification", "me/model")("Ann sings")
    assert output["label"] == expected.label

    # A copy of only the transformers files, as after fine-tuning with that library.
    hub.files["me/derived"] = dict(hub.files["me/model"])
    del hub.files["me/derived"]["card.json"]
    assert load_artifact("me/derived").card.components["main"].head == "first"
    assert seqdemo.load("me/derived")("Ann sings").label == expected.label


def test_model_without_stock_form_is_pushed_alone(hub, push):
    push("sections")
    assert set(hub.files["me/model"]) == {"README.md", "card.json", "main.safetensors"}
    assert load_artifact("me/model").card.task == "sections"


def test_push_refuses_used_or_public_repository(hub, push):
    hub.files |= {"me/used": {"notes.txt": b"text"}, "me/public": {}}
    hub.private |= {"me/used": True, "me/public": False}
    for repository, code in [("me/used", "not_empty"), ("me/public", "public")]:
        with pytest.raises(seqdemo.UserError, match=repository) as raised:
            push("classify", repository)
        assert raised.value.code == f"workspace.repository_{code}"
    assert not hub.files["me/public"]


@pytest.mark.parametrize(
    ("license_text", "expected"),
    [
        ("CC BY-SA 4.0: commercial use is allowed, with credit", "cc-by-sa-4.0"),
        ("Apache-2.0: commercial use is allowed", "apache-2.0"),
        ("CC BY-SA 4.0, but the encoder learned from XNLI (CC BY-NC 4.0)", "other"),
        ("", "unknown"),
    ],
)
def test_front_matter_has_hub_identifiers(encoder, license_text, expected):
    for name, base_model in [("owner/encoder", "owner/encoder"), (encoder, None)]:
        components = {"main": ComponentConfig(name, "characters", ["O"])}
        readme = build_readme(StoredCard("m", "ner", [], components, license=license_text))
        metadata = ModelCard(readme).data
        assert (metadata.license, metadata.base_model) == (expected, base_model)
        assert metadata.pipeline_tag == "token-classification"
