"""Rules that constrain an entity tagger's spans, whatever its network predicts."""

import numpy as np
import pytest

from seqdemo.data.tag_schemes import build_bio_tags
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard
from seqdemo.tasks.registry import create_predictor


class SingleEntityEngine:
    """Prefers one entity over the whole text, and otherwise O."""

    def __init__(self, encoder, config, weights):
        pass

    def run(self, inputs):
        for features in inputs:
            logits = np.tile(np.float32([5, 0, 10]), (len(features["piece"]), 1))
            logits[0] = 5, 10, 0
            yield logits


@pytest.mark.parametrize(
    ("label", "excludes_punctuation", "text", "expected"),
    [
        ("PERCENT", True, "about 8%.", "about 8%"),
        ("MONEY", True, "5€,", "5€"),
        ("ORG", True, "Acme (UK)?!", "Acme (UK)"),
        ("ORG", True, "Acme, Inc.", "Acme, Inc."),
        ("ORG", True, "Yahoo!", "Yahoo!"),
        ("MONEY", True, "$.50", "$.50"),
        ("Discount", True, "8%.", "8%."),
        ("PERCENT", False, "about 8%.", "about 8%."),
    ],
)
def test_punctuation_after_symbol(encoder, label, excludes_punctuation, text, expected):
    outputs = build_bio_tags([label])
    config = ComponentConfig(
        encoder, "characters", outputs, excludes_punctuation=excludes_punctuation
    )
    card = ModelCard("stub", "ner", [label], {"main": config})
    [record] = create_predictor(ModelArtifact(card, {}), SingleEntityEngine).predict([text])
    assert [text[span.start : span.end] for span in record.spans] == [expected]
