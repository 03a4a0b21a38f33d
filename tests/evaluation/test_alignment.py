"""Label matching, label mappings and tag set alignment."""

import json

import pytest

from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.errors import UserError
from seqdemo.evaluation.alignment import LabelAlignment, align_predictions
from seqdemo.models.card import ModelCard
from seqdemo.models.label_matching import match_label, match_labels

ONTONOTES_CARD = ModelCard("m", "ner", ["PERSON", "ORG", "GPE", "LOC", "DATE"], {})


def align_and_score(card, gold, predictions, mapping=None, compared_cards=()):
    alignment = LabelAlignment.create(card, compared_cards, gold, mapping or {})
    report, _, _ = alignment.score_predictions(predictions)
    return report


def build_classified_texts(labels):
    return [ClassifiedText("", label) for label in labels]


def build_entities(*labels):
    """Return one record with a one-character entity for each label."""
    spans = [Span(2 * index, 2 * index + 1, label) for index, label in enumerate(labels)]
    return [TaggedText("a b c d e", spans)]


def test_mapping_renames_or_drops_file_and_model_labels():
    card = ModelCard("m", "classify", ["0", "1", "2"], {})
    gold = build_classified_texts(["1", "0", "x", "big"])
    predictions = build_classified_texts(["0", "1", "2"])
    report = align_and_score(card, gold, predictions, {"0": "1", "1": "0", "x": "", "2": "big"})
    assert (report.row_count, report.main_score) == (3, 100)
    with pytest.raises(UserError, match="'y' cannot be mapped") as raised:
        align_and_score(card, gold, predictions, {"y": "0"})
    assert raised.value.code == "evaluation.invalid_mapping"


@pytest.mark.parametrize("source", ["biz", "Biz", "BIZ"])
@pytest.mark.parametrize("target", ["business", "Business"])
def test_mapping_ignores_case(source, target):
    card = ModelCard("m", "classify", ["business", "health"], {})
    gold = build_classified_texts(["Biz", "HEALTH"])
    predictions = build_classified_texts(card.labels)
    assert align_and_score(card, gold, predictions, {source: target}).main_score == 100
    assert align_and_score(card, gold, predictions, {target: source}).main_score == 100


def test_mapping_prefers_exact_spelling():
    card = ModelCard("m", "classify", ["x", "y"], {})
    gold = build_classified_texts(["a", "A"])
    predictions = build_classified_texts(["x", "y"])
    assert align_and_score(card, gold, predictions, {"a": "x", "A": "y"}).main_score == 100


@pytest.mark.parametrize(
    ("file_label", "model_label"),
    [("per", "PS"), ("PER", "PS"), ("Person", "PER"), ("ps", "PS"), ("PS", "per")],
)
def test_evaluation_accepts_proposed_match(file_label, model_label):
    card = ModelCard("m", "ner", [model_label], {})
    assert match_label(file_label, card) == model_label
    report = align_and_score(card, build_entities(file_label), build_entities(model_label))
    assert report.main_score == 100


def test_synonyms_apply_only_to_entities():
    assert match_label("per", ModelCard("m", "classify", ["PS"], {})) is None


def test_alias_overrides_model_label_only_in_evaluation():
    card = ModelCard("m", "ner", ["GPE", "LOC"], {}, aliases={"LOC": "GPE"})
    assert match_label("LOC", card) == "GPE"
    assert list(align_and_score(card, build_entities("LOC"), build_entities("GPE")).labels) == [
        "GPE"
    ]
    assert match_labels(["LOC"], card) == {"LOC": "LOC"}


@pytest.mark.parametrize("file_labels", ["PER ORG LOC", "per org loc", "PER ORG", "per org"])
def test_synonym_match_keeps_unshared_types_unscored(file_labels):
    gold = build_entities(*file_labels.split())
    report = align_and_score(ONTONOTES_CARD, gold, build_entities("PERSON", "ORG", "GPE", "DATE"))
    assert report.main_score == 100
    assert list(report.labels) == sorted(file_labels.upper().split())


def test_compared_models_are_scored_on_shared_types():
    gold = build_entities("PER", "MISC")
    card = ModelCard("m", "ner", ["PER", "MISC"], {})
    compared_card = ModelCard("n", "ner", ["PS"], {})
    assert list(align_and_score(card, gold, gold, compared_cards=[compared_card]).labels) == ["PER"]
    assert align_and_score(card, gold, gold, {"MISC": ""}).main_score == 100


def test_different_tag_set_ignores_article_and_possessive():
    text = "Ann's in the Hague today"
    gold = TaggedText(text, [Span(0, 3, "PER"), Span(13, 18, "LOC")])
    prediction = TaggedText(text, [Span(0, 5, "PERSON"), Span(9, 18, "GPE"), Span(19, 24, "DATE")])
    report = align_and_score(ONTONOTES_CARD, [gold], [prediction])
    assert report.main_score == 100
    [note] = report.notes
    assert note.code == "evaluation.different_tag_sets"
    assert "LOC, PER" in note
    assert json.loads(json.dumps(report.to_dict()))["notes"] == [note]


def test_numeric_subtypes_are_scored_as_quantity_of_coarser_tag_set():
    card = ModelCard("m", "ner", ["MONEY", "CARDINAL", "GPE", "FAC", "PRODUCT"], {})
    gold = build_entities("QT", "QT", "LC", "LC")
    predictions = build_entities("MONEY", "CARDINAL", "GPE", "FAC", "PRODUCT")
    report = align_and_score(card, gold, predictions)
    assert (report.main_score, list(report.labels)) == (100, ["LOC", "NUM"])
    assert align_predictions(gold, predictions, ["LC", "QT"]) == gold


def test_pattern_types_are_scored_only_if_annotated():
    card = ModelCard("m", "ner", ["ORG", "EMAIL", "URL"], {}, pattern_labels=["EMAIL", "URL"])
    assert align_and_score(card, build_entities("ORG"), build_entities("ORG")).notes == []
    report = align_and_score(card, build_entities("ORG"), build_entities("ORG", "URL"))
    assert report.main_score == 100
    assert [note.code for note in report.notes] == ["evaluation.unannotated_types"]
    report = align_and_score(
        card, build_entities("ORG", "URL"), build_entities("ORG", "URL", "URL")
    )
    assert report.main_score == 80


def test_predictions_are_widened_for_whole_word_spans():
    text = "나는 서울에서 왔다"
    gold = TaggedText(text, [Span(3, 7, "LOC")])
    prediction = TaggedText(text, [Span(3, 5, "LOC")])
    report = align_and_score(ModelCard("m", "ner", ["LOC"], {}), [gold] * 10, [prediction] * 10)
    assert report.main_score == 100
    assert report.notes[0].code == "evaluation.widened_spans"
    assert "widened" in report.notes[0]


def test_rejects_file_without_shared_labels():
    card = ModelCard("m", "classify", ["a", "b"], {})
    with pytest.raises(UserError, match="none of m's") as raised:
        align_and_score(card, build_classified_texts("c"), build_classified_texts("a"))
    assert raised.value.code == "evaluation.no_shared_labels"


def test_penn_tags_are_scored_against_xpos_and_unknown_tags_are_refused():
    card = ModelCard("m", "pos", ["NOUN", "VERB"], {})
    predictions = [TaggedText("ab", [Span(0, 1, "NOUN", xpos="NN"), Span(1, 2, "VERB", xpos="VB")])]
    gold = [TaggedText("ab", [Span(0, 1, "NN"), Span(1, 2, "VBD")])]
    report = align_and_score(card, gold, predictions)
    assert report.scores == {"xpos_f1": 50.0, "word_f1": 100.0}
    assert [note.code for note in report.notes] == ["evaluation.fine_tags"]
    with pytest.raises(UserError) as raised:
        align_and_score(card, [TaggedText("ab", [Span(0, 1, "명사")])], predictions)
    assert raised.value.code == "evaluation.no_shared_labels"
