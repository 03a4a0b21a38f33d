"""Matching of taught names and sentences."""

import numpy as np
import pytest

from seqdemo.tasks.gazetteer import NO_THRESHOLD, Entity, Entry, EntryKind, Gazetteer, TextKey

NO_SENSE_LOGITS = np.zeros((0, 0))


def create_entry(text, label="X", kind=EntryKind.NAME, threshold=NO_THRESHOLD):
    key = TextKey.from_text(text)
    return Entry(kind, key, label, 0, key.length, threshold)


def apply_entries(entries, text, entities=(), sense_logits=NO_SENSE_LOGITS):
    characters = text.replace(" ", "")
    results = Gazetteer(entries).apply(text, list(entities), sense_logits)
    return [(characters[entity.start : entity.end], entity.label) for entity in results]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("blue heron", "Blue Heron and BLUEHERON, not blue herons", ["BlueHeron", "BLUEHERON"]),
        ("May", "We may ship May.", ["May"]),
        ("Halcyon 2", "Halcyon 2.5, Halcyon 21 and Halcyon 2.", ["Halcyon2"]),
        ("단비", "단비에서는 단비입니다 단비였어요 단비꽃 최단비", ["단비"] * 3),
        ("갤럭시 버즈", "갤럭시버즈용 케이스", ["갤럭시버즈"]),
        ("pixel", "신형Pixel폰", ["Pixel"]),
    ],
)
def test_name_matches_across_case_spacing_and_particles(name, text, expected):
    assert [match for match, _ in apply_entries([create_entry(name)], text)] == expected


def test_longest_name_wins():
    entries = [create_entry("Vega"), create_entry("Vega Pro", "Y")]
    assert apply_entries(entries, "Vega Pro or Vega") == [("VegaPro", "Y"), ("Vega", "X")]


def test_only_listed_name_splits_longer_entity():
    predicted = [Entity(0, 11, "LOC", 0.9)]
    listed = create_entry("harbor", kind=EntryKind.CATALOG)
    assert apply_entries([listed], "Pearl Harbor", predicted) == [("Harbor", "X")]
    marked = create_entry("Harbor")
    assert apply_entries([marked], "Pearl Harbor", predicted) == [("PearlHarbor", "LOC")]


def test_name_replaces_entity_that_includes_its_particle():
    assert apply_entries([create_entry("단비")], "단비가 왔다", [Entity(0, 3, "PS", 0.9)]) == [
        ("단비", "X")
    ]


@pytest.mark.parametrize(("logit", "expected"), [(0.5, [("well", "X")]), (-0.5, [])])
def test_ordinary_sense_is_not_marked(logit, expected):
    entry = create_entry("well", threshold=0)
    predicted = [Entity(1, 5, "X", 0.9)]
    assert apply_entries([entry], "a well", predicted, np.full((5, 2), logit)) == expected


def test_sentence_overrides_only_whole_sentences():
    entries = [create_entry("Ann sings", "", EntryKind.SENTENCE), create_entry("Ann")]
    assert apply_entries(entries, "Hi. Ann sings") == []
    assert apply_entries(entries, "Now Ann sings") == [("Ann", "X")]
    assert apply_entries(entries, "Ann sings well") == [("Ann", "X")]


def test_weights_round_trip_without_unknown_labels():
    entries = [
        create_entry("Ann", threshold=0.5),
        create_entry("Bob", ""),
        create_entry("Kim", "Y"),
    ]
    outputs = ["O", "B-X", "I-X"]
    weights = Gazetteer(entries).to_weights(outputs)
    assert Gazetteer.from_weights(weights, outputs).entries == entries[:2]
