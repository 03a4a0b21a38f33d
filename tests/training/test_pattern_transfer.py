"""Pattern types in predictions, and their transfer to taught and trained models."""

from seqdemo.data.records import Span, TaggedText
from seqdemo.models.card import ModelArtifact, ModelCard
from seqdemo.tasks.patterns import apply_patterns
from seqdemo.training.pattern_transfer import (
    enable_router_patterns,
    inherit_patterns,
    remove_pattern_spans,
)

TEXT = "Ann 010-1234-5678 ann@example.com"
PERSON = Span(0, 3, "PERSON")
PHONE = Span(4, 17, "PHONE")
EMAIL = Span(18, 33, "EMAIL")


def create_artifact(name):
    return ModelArtifact(ModelCard(name, "ner", ["CARDINAL", "PERSON"], {}), {})


def predict_labels(card, spans):
    [record] = apply_patterns(card, [TaggedText(TEXT, spans)])
    return [span.label for span in record.spans]


def test_only_models_of_the_router_get_patterns():
    assert enable_router_patterns(create_artifact("ner-ko-fine")).card.pattern_labels == []
    card = enable_router_patterns(create_artifact("ner-en")).card
    assert card.labels == ["CARDINAL", "PERSON", "EMAIL", "PHONE", "URL"]


def test_match_replaces_standard_types_but_not_a_covering_custom_type():
    card = enable_router_patterns(create_artifact("ner-en")).card
    assert predict_labels(card, [PERSON, Span(4, 7, "CARDINAL")]) == ["PERSON", "PHONE", "EMAIL"]
    assert predict_labels(card, [Span(4, 17, "FAX"), Span(18, 21, "FAX")]) == ["FAX", "EMAIL"]
    assert predict_labels(create_artifact("ner-en").card, [PERSON]) == ["PERSON"]


def test_corrections_add_and_remove_exceptions():
    base_card = enable_router_patterns(create_artifact("ner-en")).card
    corrections = [TaggedText(TEXT, [PERSON, EMAIL])]
    assert remove_pattern_spans(corrections, base_card) == [TaggedText(TEXT, [PERSON])]
    card = inherit_patterns(create_artifact("a"), base_card, base_card.labels, corrections).card
    assert predict_labels(card, []) == ["EMAIL"]

    corrections = [TaggedText(TEXT, [PHONE, EMAIL])]
    card = inherit_patterns(create_artifact("b"), card, card.labels, corrections).card
    assert predict_labels(card, []) == ["PHONE", "EMAIL"]


def test_fine_tuning_inherits_only_kept_pattern_types():
    base_card = enable_router_patterns(create_artifact("ner-en")).card
    card = inherit_patterns(create_artifact("a"), base_card, ["PHONE", "PERSON"], []).card
    assert predict_labels(card, []) == ["PHONE"]
