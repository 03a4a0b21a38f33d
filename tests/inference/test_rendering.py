"""HTML rendering, and the locale tables that it uses."""

import html
import re
import string

import pytest
from hypothesis import given
from markupsafe import Markup, escape

from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.i18n import get_translator
from seqdemo.inference import record_rendering, rendering
from seqdemo.models.registry import list_built_in_models, read_cards
from tests.samples import awkward_texts

ENGLISH = get_translator("en")
KOREAN = get_translator("ko")
UNSAFE_TEXT = '<img src=x> & "q"'


@pytest.mark.parametrize(
    "record",
    [
        TaggedText(UNSAFE_TEXT, [Span(0, 11, UNSAFE_TEXT, 0.5)]),
        TaggedText(UNSAFE_TEXT, [Span(0, 11, UNSAFE_TEXT, 0.5, UNSAFE_TEXT)], [(0, 11)]),
        TaggedText(
            UNSAFE_TEXT, [Span(0, 11, "X", 0.5, "X", ((UNSAFE_TEXT, UNSAFE_TEXT),))], [(0, 11)]
        ),
        SentencePair(UNSAFE_TEXT, UNSAFE_TEXT, 3.0),
        ClassifiedText(UNSAFE_TEXT, UNSAFE_TEXT, {UNSAFE_TEXT: 1.0}),
    ],
)
def test_texts_and_labels_are_escaped(record):
    markup = record_rendering.render_standalone(record, ENGLISH)
    assert "<img" not in markup
    assert escape(UNSAFE_TEXT) in markup


def test_table_escapes_only_cells_that_are_not_markup():
    button = rendering.render_button(UNSAFE_TEXT, model=UNSAFE_TEXT)
    markup = rendering.render_table([UNSAFE_TEXT], [[UNSAFE_TEXT, button, 3]])
    assert isinstance(markup, Markup)
    assert "<img" not in markup
    assert f"<tr><td>{escape(UNSAFE_TEXT)}</td><td>{button}</td><td>3</td></tr>" in markup


@given(awkward_texts)
def test_highlighting_preserves_text(text):
    spans = [Span(start, start + 1, "PER", 0.9) for start in range(0, len(text), 3)]
    markup = record_rendering.render_entities(TaggedText(text, spans), ENGLISH)
    text_content = html.unescape(re.sub(r"<small>.*?</small>|<[^>]*>", "", str(markup)))
    assert text_content == text.replace("\0", "\ufffd")


@pytest.mark.parametrize(
    "synonyms",
    ["PS PER PERSON", "OG ORG", "LC LOC", "DT DAT DATE", "TI TIM TIME", "QT NUM", "EVT EVENT"],
)
def test_synonymous_entity_types_share_name_and_hue(synonyms):
    styles = {
        (rendering.get_label_hue(label), KOREAN.get_name("entities", label))
        for label in synonyms.split()
    }
    assert len(styles) == 1


@pytest.mark.parametrize(("score", "expected_class"), [(0.6, "sq-unsure"), (0.95, "sq-sure")])
def test_only_low_confidence_is_marked_unsure(score, expected_class):
    entities = record_rendering.render_entities(
        TaggedText("Ann", [Span(0, 3, "PER", score)]), ENGLISH
    )
    topics = record_rendering.render_topics([ClassifiedText("Ann", "a", {"a": score})], ENGLISH)
    for markup in (entities, topics):
        assert f'class="{expected_class}"' in markup
        assert f"{score:.0%}" in markup


def test_similar_contradiction_is_not_described_as_same():
    pair = SentencePair("a", "b", 4.9, "contradiction", {"contradiction": 1.0})
    markup = record_rendering.render_pair(pair, ENGLISH)
    assert "contradicts" in markup
    assert "same" not in markup


def test_locales_have_same_keys_and_placeholders():
    def collect_placeholders(translator):
        return {
            (table, key): {name for _, name, _, _ in string.Formatter().parse(template) if name}
            for table, entries in translator.tables.items()
            for key, template in entries.items()
        }

    assert collect_placeholders(ENGLISH) == collect_placeholders(KOREAN)


def test_built_in_models_and_labels_have_descriptions():
    for card in read_cards(list_built_in_models()):
        assert ENGLISH.get_description("models", card.name)
        label_table = TASK_SPECS[card.task].label_table
        assert all(ENGLISH.get_description(label_table, label) for label in card.labels)
        outputs = [output for config in card.components.values() for output in config.outputs]
        xpos_tags = [name.removeprefix("xpos:") for name in outputs if name.startswith("xpos:")]
        assert all(ENGLISH.get_description("penn", tag) for tag in xpos_tags)
