"""Masking of tables, and of the results that accompany their rows."""

import json
import unicodedata

import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import Span, TaggedText
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.masking.detection.columns import is_common_column_name
from seqdemo.inference.masking.rows import mask_row, write_masked_rows
from seqdemo.inference.masking.scanning import scan_table, scan_texts


def mask_file(path, content):
    path.write_text(content, encoding="utf-8")
    table = InputTable.scan(path, ReadOptions("ner", labeled=False))
    output_path = path.with_stem("output")
    write_masked_rows(scan_table(table, None), table, output_path)
    return output_path.read_text(encoding="utf-8")


def test_nested_cells_and_keys_are_masked(tmp_path):
    row = {
        "text": "ask quill",
        "user": {"last_name": "Quill", "tel": 4155550132.0, "jo@example.com": [True, "Quill"]},
        "order_id": 4155550199123456,
    }
    assert json.loads(mask_file(tmp_path / "rows.jsonl", json.dumps(row))) == {
        "text": "ask [PERSON 1]",
        "user": {"last_name": "[PERSON 1]", "tel": "[PHONE 1]", "[EMAIL 1]": [True, "[PERSON 1]"]},
        "order_id": 4155550199123456,
    }


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({unicodedata.normalize("NFD", "이름"): "가을"}, "[PERSON 1]"),
        ({"성함을 입력해 주세요.": "가을"}, "[PERSON 1]"),
        ({"What is your name?": "Hope"}, "[PERSON 1]"),
        ({"Customer's billing name": "Hope"}, "[PERSON 1]"),
        ({"Product name": "Hope"}, "Hope"),
        ({"Phone 1 - Value": "5550134"}, "[PHONE 1]"),
        ({"phone": "5550134 (home), 5550135"}, "[PHONE 1] (home), [PHONE 2]"),
        ({"항목": "계좌번호", "값": "123456789"}, "[ACCOUNT 1]"),
        ({"method": "card", "paid": "1500000"}, "1500000"),
    ],
)
def test_column_name_or_form_label_gives_the_type(tmp_path, cells, expected):
    masked_row = json.loads(mask_file(tmp_path / "a.jsonl", json.dumps({"text": "ok"} | cells)))
    assert list(masked_row.values())[-1] == expected


def test_common_column_names_are_not_searched_for_people():
    names = ["비고", "Sheet 1", "First name", "김민준", "Ada"]
    assert list(filter(is_common_column_name, names)) == names[:3]


def test_value_that_wraps_in_a_text_file_is_masked_on_both_lines(tmp_path):
    content = "카드 4111 1111\n1111 1112 입니다\n\n수량 1111 1112개\n"
    assert mask_file(tmp_path / "letter.txt", content) == (
        "카드 [CARD 1]\n[CARD 1] 입니다\n\n수량 1111 1112개\n"
    )


def test_spans_sentences_and_morphemes_follow_the_placeholders():
    text = "Dear Ada Quill, 010-2345-6789로 Seoul"
    spans = [
        Span(5, 8, "PROPN"),
        Span(9, 14, "PROPN"),
        Span(16, 30, "NUM", morphemes=(("010-2345-6789", "SN"), ("로", "JKB"))),
        Span(31, 36, "PROPN"),
    ]
    row = ResultRow("1", {"text": text}, text, record=TaggedText(text, spans, [(0, 8), (9, 36)]))
    record = mask_row(scan_texts([text], None), row).record.to_dict()
    assert [span["text"] for span in record["spans"]] == ["[PERSON 1]", "[PHONE 1]로", "Seoul"]
    assert record["spans"][1]["morphemes"] == [{"form": "[PHONE 1]로", "tag": "SN"}]
    assert record["sentences"] == [{"start": 0, "end": len(record["text"])}]
