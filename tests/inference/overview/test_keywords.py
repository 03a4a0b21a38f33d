"""Noun phrases and their ranking, on hand-tagged words."""

import pytest

from seqdemo.data.records import Span, TaggedText
from seqdemo.inference.overview.keywords import rank_keywords
from seqdemo.inference.overview.noun_phrases import find_noun_phrases
from seqdemo.inference.overview.word_ranks import is_foreign_text

UPOS_BY_XPOS = {"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN", "JJ": "ADJ"}


def build_record(text, tags):
    """Tag `text` by `tags`: "word/XPOS" in English, and "word=form/TAG+form/TAG" in Korean."""
    spans = []
    for item in tags.split():
        word, _, analysis = item.partition("=" if "=" in item else "/")
        start = text.index(word, spans[-1].end if spans else 0)
        end = start + len(word)
        if "=" in item:
            morphemes = tuple(tuple(part.split("/")) for part in analysis.split("+"))
            spans.append(Span(start, end, "X", morphemes=morphemes))
        else:
            spans.append(Span(start, end, UPOS_BY_XPOS.get(analysis, "X"), xpos=analysis))
    return TaggedText(text, spans)


def list_keywords(text, tags, entities=()):
    phrases = find_noun_phrases(build_record(text, tags), entities)
    return [keyword.text for keyword in rank_keywords(phrases, 10)]


def test_rare_nouns_outrank_common_ones_and_common_modifiers_are_omitted():
    tags = "People/NNS saw/VBD a/DT new/JJ telescope/NN in/IN a/DT village/NN"
    assert list_keywords("People saw a new telescope in a village", tags) == [
        "telescope",
        "village",
    ]


def test_repetition_outranks_rarity_across_number_and_case():
    text = "Factories, a telescope, a factory, the factory"
    tags = "Factories/NNS ,/, telescope/NN ,/, factory/NN ,/, factory/NN"
    assert list_keywords(text, tags) == ["factory", "telescope"]


def test_repeated_phrase_replaces_its_parts():
    tags = "solid/JJ -/HYPH state/NN battery/NN or/CC solid/JJ -/HYPH state/NN batteries/NNS"
    text = "solid-state battery or solid-state batteries"
    assert list_keywords(text, tags) == ["solid-state battery"]


def test_korean_phrases_end_at_particles_and_omit_predicates():
    text = "승객들이 전기차 배터리를 교체했다"
    tags = """승객들이=승객/NNG+들/XSN+이/JKS 전기차=전기/NNG+차/NNG 배터리를=배터리/NNG+를/JKO
        교체했다=교체/NNG+하/XSV+었/EP+다/EF"""
    assert list_keywords(text, tags) == ["전기차 배터리", "승객"]


def test_phrases_omit_entities_markup_and_addresses_and_end_at_line_breaks():
    text = "<span>Norvane turbine\nblade</span> www.example.com/page"
    tags = "span/NN Norvane/NNP turbine/NN blade/NN span/NN www/NN example/NN page/NN"
    assert set(list_keywords(text, tags, [Span(6, 13, "ORG")])) == {"turbine", "blade"}


@pytest.mark.parametrize(
    ("text", "is_foreign"),
    [
        ("Le gouvernement a annoncé mardi une réforme des retraites à Paris.", True),
        ("Die Regierung hat am Dienstag eine neue Reform in Berlin angekündigt.", True),
        ("Mitochondria synthesize the adenosine triphosphate for eukaryotic cells.", False),
        ("Nvidia Unveils Blackwell Ultra GPUs", False),
        ("see https://example.com/qwer/asdf/zxcv/uiop", False),
    ],
)
def test_foreign_text_detection(text, is_foreign):
    assert is_foreign_text(text) == is_foreign
