"""The eleven news topics: unsure predictions, and scoring against coarser label sets."""

import pytest

from seqdemo.data.records import ClassifiedText
from seqdemo.data.topics import NEWS_TOPICS, UCI_ALIASES, YNAT_ALIASES
from seqdemo.evaluation.alignment import LabelAlignment
from seqdemo.i18n import get_translator
from seqdemo.inference.record_rendering import render_record_summary, render_topics
from seqdemo.models.card import ModelCard

CARD = ModelCard("news", "classify", list(NEWS_TOPICS), {}, aliases=UCI_ALIASES | YNAT_ALIASES)
UNIFORM_SCORES = dict.fromkeys(NEWS_TOPICS, 1 / len(NEWS_TOPICS))


@pytest.mark.parametrize(
    ("language", "expected"), [("en", "Not news, or unsure"), ("ko", "뉴스가 아니거나 불확실")]
)
def test_unsure_news_is_rendered_without_topic(language, expected):
    translator = get_translator(language)
    record = ClassifiedText("hello", "health", UNIFORM_SCORES, unsure=True)
    for html in (render_topics([record], translator), render_record_summary(record, translator)):
        assert expected in html
        assert translator.get_name("topics", "health") not in html
        assert "9%" not in html


@pytest.mark.parametrize(
    "scores",
    [
        {"health": 0.35, "billing": 0.33, "refund": 0.32},
        dict.fromkeys(NEWS_TOPICS, 0.0) | {"health": 0.55, "science": 0.45},
    ],
    ids=["other-labels", "two-news-topics"],
)
def test_other_unsure_predictions_keep_their_label(scores):
    record = ClassifiedText("hello", "health", scores, unsure=True)
    assert "Health (unsure)" in render_topics([record], get_translator("en"))


@pytest.mark.parametrize(
    ("predictions_by_gold_label", "expected_accuracy"),
    [
        (UCI_ALIASES | {"t": "science"}, 100),
        (UCI_ALIASES | {"t": "science", "b": "politics"}, 75),
        (YNAT_ALIASES | {"IT과학": "science", "생활문화": "weather", "사회": "health"}, 100),
        ({"technology": "science", "sport": "sport"}, 50),  # neither corpus's label set
    ],
)
def test_finer_topics_match_coarse_labels(predictions_by_gold_label, expected_accuracy):
    gold = [ClassifiedText("text", label) for label in predictions_by_gold_label]
    predictions = [ClassifiedText("text", topic) for topic in predictions_by_gold_label.values()]
    report, _, _ = LabelAlignment.create(CARD, [], gold, {}).score_predictions(predictions)
    assert report.scores["accuracy"] == expected_accuracy
