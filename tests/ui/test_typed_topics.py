"""The Headlines tab's topics and examples, without a browser."""

import pytest

from seqdemo.data.records import ClassifiedText
from seqdemo.errors import UserError
from seqdemo.i18n import get_translator
from seqdemo.ui.components.panel_state import PanelInput
from seqdemo.ui.components.result_export import describe_source
from seqdemo.ui.tabs.typed_topics import load_typed_model, parse_topics
from seqdemo.workspace.corrections import BrowserCorrectionStore


def test_examples_match_topics_regardless_of_case():
    labels = parse_topics("Refund, 배송", "refund: Note: at 9:30\n\n배송\t안 와요")
    assert labels.all_examples == {"Note: at 9:30": "Refund", "안 와요": "배송"}


def test_examples_alone_define_topics():
    assert parse_topics("", "a: one\nb: two\nA: three").names == ("a", "b")


@pytest.mark.parametrize(
    ("line", "expected_code"),
    [
        ("no topic here", "few_shot.invalid_example_line"),
        ("a, b: two topics", "few_shot.invalid_example_line"),
        ("c: unlisted", "few_shot.unknown_example_topic"),
    ],
)
def test_invalid_example_line_is_reported(line, expected_code):
    with pytest.raises(UserError, match="Line 2") as error:
        parse_topics("a, b", f"a: one\n{line}")
    assert error.value.code == expected_code


def test_saved_result_names_the_topics_without_their_examples():
    options = ["refund, delivery", "refund: Ann was charged twice"]
    card = load_typed_model(*options, BrowserCorrectionStore()).card
    panel_input = PanelInput(["A text"], options, "headlines", "headlines")
    assert describe_source(panel_input, card, get_translator("en")) == "Topics: refund, delivery"


def test_corrections_affect_only_their_visitor():
    corrections = BrowserCorrectionStore()
    corrections.add("classify", "topics:a,b", ClassifiedText("text", "c"))
    assert load_typed_model("b, a", "", corrections).card.labels == ["b", "a", "c"]
    assert load_typed_model("b, a", "", BrowserCorrectionStore()).card.labels == ["b", "a"]
