"""What the page says that a model is for."""

from dataclasses import replace

import pytest

from seqdemo.i18n import get_translator
from seqdemo.models.registry import list_built_in_models, read_cards
from seqdemo.ui.components.model_card import describe_purpose, render_model_card


@pytest.mark.parametrize("language", ["en", "ko"])
def test_every_built_in_has_purpose_before_its_scores(language):
    translator = get_translator(language)
    for card in read_cards(list_built_in_models()):
        html = render_model_card(card, translator)
        assert translator.tables["purposes"][card.name] in html.partition("sq-figures")[0]


def test_user_classifier_is_described_by_its_labels():
    [card] = read_cards({"mine": list_built_in_models()["headlines-en"]})
    card = replace(card, labels=list("abcdefgh"))
    expected = "Gives a text one of these labels: a, b, c, d, e, f and 2 more."
    assert describe_purpose(card, get_translator("en")) == expected
