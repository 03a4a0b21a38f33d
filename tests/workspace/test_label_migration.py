"""Conversion of the labels in corrections that older releases stored."""

import json

import pytest

from seqdemo.data.records import ClassifiedText, Span, TaggedText
from seqdemo.data.stored_json import dump_stored
from seqdemo.workspace.corrections import OWNER_CORRECTIONS, BrowserCorrectionStore, Correction
from seqdemo.workspace.label_migration import convert_labels

HEADLINE = Correction("classify", ["headlines-ko"], ClassifiedText("환율 급등", "경제"))


@pytest.mark.parametrize(
    ("text", "label", "expected"),
    [
        ("김하늘", "PS", "PERSON"),
        ("부산", "LC", "GPE"),
        ("설악산", "LC", "LOC"),
        ("김포공항", "LC", "FAC"),
        ("30억 원", "QT", "MONEY"),
        ("2.5%", "QT", "PERCENT"),
        ("3㎏", "QT", "QUANTITY"),
        ("두 번째", "QT", "ORDINAL"),
        ("7명", "QT", "CARDINAL"),
        ("타이레놀", "약품", "약품"),
    ],
)
def test_entity_type_conversion(text, label, expected):
    record = convert_labels(TaggedText(text, [Span(0, len(text), label)]))
    assert record.spans == [Span(0, len(text), expected)]


def test_word_tag_conversion_keeps_user_edits():
    predicted = Span(0, 4, "ADV", 0.9, "NNP+JKB", (("한강", "NNP"), ("에서", "JKB")))
    record = convert_labels(TaggedText("한강에서 함께", [predicted, Span(5, 7, "X")], [(0, 7)]))
    assert [span.label for span in record.spans] == ["PROPN", "X"]


def test_stored_correction_is_copied_once(home):
    home.mkdir(exist_ok=True)
    content = {"format": 2, "corrections": [dump_stored(HEADLINE)]}
    OWNER_CORRECTIONS.path.write_text(json.dumps(content))
    assert OWNER_CORRECTIONS.list_for_model("headlines") == [
        ClassifiedText("환율 급등", "business")
    ]
    OWNER_CORRECTIONS.remove(OWNER_CORRECTIONS.list_all()[-1].id)
    assert OWNER_CORRECTIONS.list_all() == [HEADLINE]


def test_browser_correction_is_copied_once():
    store = BrowserCorrectionStore()
    store.load_from_browser([{"format": 2} | dump_stored(HEADLINE)])
    reloaded = BrowserCorrectionStore()
    reloaded.load_from_browser(list(store.changes.values()))
    assert reloaded.changes == {}
    assert reloaded.list_for_model("headlines-ko") == [HEADLINE.record]
    assert reloaded.list_for_model("headlines") == [ClassifiedText("환율 급등", "business")]
