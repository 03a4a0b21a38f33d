"""The incremental analysis of one text, and its rendering, with tiny models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqdemo
from seqdemo.i18n import get_translator
from seqdemo.inference.overview import analysis
from seqdemo.inference.overview.analysis import OverviewModels, analyze_text, split_passages
from seqdemo.inference.overview.rendering import render_overview
from tests.samples import SAMPLE_RECORDS

SENTENCE = SAMPLE_RECORDS["ner"][0].text


@pytest.fixture(scope="module")
def models(tiny_models):
    return OverviewModels(*(seqdemo.load(tiny_models[task]) for task in ("classify", "ner", "pos")))


@given(st.text("ab .\n"), st.integers(2, 12))
def test_passages_are_bounded_and_lose_no_text(text, max_length):
    passages = list(split_passages(text, max_length))
    assert "".join(passages) == text
    assert max(map(len, passages)) <= max_length


def test_long_text_yields_each_part_in_turn_and_counts_every_name(models, monkeypatch):
    paragraph = f"{SENTENCE}\n\n"
    monkeypatch.setattr(analysis, "PASSAGE_CHARACTERS", len(paragraph))
    overviews = list(analyze_text(paragraph * 100, models))
    ready_parts = [
        [part is not None for part in (overview.topic, overview.entities, overview.keywords)]
        for overview in overviews[:4]
    ]
    assert list(map(sum, ready_parts)) == [0, 1, 2, 3]
    span_count = len(models.entity_tagger(SENTENCE).spans)
    provisional, final = (
        sum(mention.mention_count for mention in overviews[index].mentions) for index in (3, -1)
    )
    assert (provisional, final) == (analysis.MAX_SAMPLED_PASSAGES * span_count, 100 * span_count)
    assert span_count and overviews[-1].is_topic_partial and overviews[-1].is_sampled
    assert overviews[-1].entities.text == paragraph

    translator = get_translator("en")
    assert "Still counting: 6%" in render_overview(overviews[3], models, translator)
    assert "Still counting" not in render_overview(overviews[-1], models, translator)


@pytest.mark.parametrize("text", ["😀", "東京", "a", '"><script>alert(1)</script> & co'])
@pytest.mark.parametrize("language", ["en", "ko"])
def test_any_text_renders_every_card_as_text(models, text, language):
    *_, overview = analyze_text(text, models)
    html = render_overview(overview, models, get_translator(language), ["headlines"])
    assert html.count("<section") == 4
    assert html.count("data-open-tab") == 1
    assert "<script" not in html and "sq-skeleton" not in html


def test_omitted_model_has_no_card(models):
    models = OverviewModels(classifier=models.classifier)
    *_, overview = analyze_text(SENTENCE, models)
    assert render_overview(overview, models, get_translator("en")).count("<section") == 1
