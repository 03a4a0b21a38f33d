"""Display names of a model's labels."""

import pytest

from seqdemo.i18n import get_translator
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.loading import load_model
from seqdemo.models.card import ModelCard

KOREAN = get_translator("ko")
BUILT_IN_TOPICS = ["business", "entertainment", "health", "technology"]


@pytest.mark.parametrize(
    ("name", "labels", "base_model", "expected"),
    [
        ("headlines", ["health", "경제"], "", "health"),  # typed topics
        ("headlines", BUILT_IN_TOPICS, "", "health"),
        ("mine", BUILT_IN_TOPICS, "owner/encoder", "health"),
        ("mine", ["health", "money"], "headlines-en", "health"),
        ("mine", [*BUILT_IN_TOPICS, "sport"], "headlines-en", "건강"),
    ],
)
def test_only_inherited_topics_are_translated(name, labels, base_model, expected):
    card = ModelCard(name, "classify", labels, {}, base_model=base_model)
    assert get_model_translator(KOREAN, card).get_name("topics", "health") == expected


@pytest.mark.parametrize("name", ["headlines", "headlines-en"])
def test_built_in_topics_are_translated(name):
    translator = get_model_translator(KOREAN, load_model(name).card)
    assert translator.get_name("topics", "health") == "건강"
