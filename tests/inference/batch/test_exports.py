"""Exporting batch results in each format."""

import csv
import json
from itertools import pairwise

import openpyxl
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.formats.reading import read_labeled_dataset
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.formats.rows import ReadOptions, create_row_location
from seqdemo.data.records import ClassifiedText, SentencePair, Span, TaggedText
from seqdemo.errors import Message, UserError
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.exports import ResultExporter, get_export_suffixes
from seqdemo.inference.batch.input_table import ResultRow

TEXT_FRAGMENTS = [
    *"ab7민수.,#\"'=-@;",
    *(" ", "  ", "\n", "\r\n", "\t", "\xa0", "\u200b", "\x0b", "👩‍👧", "O"),
]
CLASSIFIED_RECORD = ClassifiedText("=x", "sport", {"sport": 0.75, "other": 0.25})


@st.composite
def generate_tagged_text(draw):
    fragments = st.lists(st.sampled_from(TEXT_FRAGMENTS), min_size=1, max_size=14)
    text = draw(fragments.map("".join).filter(str.strip))
    offsets = sorted(draw(st.sets(st.integers(0, len(text)), max_size=6)))
    labels = st.sampled_from(["PER", "약 이름", "B-x"])
    spans = [
        Span(start, end, draw(labels), 0.5)
        for start, end in pairwise(offsets)
        if text[start].strip() and text[end - 1].strip() and draw(st.booleans())
    ]
    return TaggedText(text, spans)


def export_records(path, task, records, **cells):
    rows = [
        ResultRow("row", {"text": record.text} | cells, record.text, record=record)
        for record in records
    ]
    exporter = ResultExporter(task, "title", list(rows[0].cells), has_errors=False)
    exporter.write(rows, path, get_translator("en"))
    return path


def get_annotations(records):
    """Return everything in `records` but the scores, which a gold record does not have."""
    return [
        (
            record.text,
            [(span.start, span.end, span.label, span.xpos) for span in record.spans],
            record.sentences,
        )
        for record in records
    ]


@pytest.mark.parametrize(
    ("kind", "token_suffixes"),
    [
        ("ner", [".conll"]),
        ("sections", [".conll"]),
        ("pos", [".conll", ".conllu"]),
        ("classify", []),
        ("similarity", []),
        ("rank", []),
        ("duplicates", []),
    ],
)
def test_export_suffixes(kind, token_suffixes):
    expected = [".csv", ".tsv", ".xlsx", ".jsonl", ".json", *token_suffixes, ".parquet", ".html"]
    assert get_export_suffixes(kind) == expected


@given(records=st.lists(generate_tagged_text(), min_size=1, max_size=3))
@pytest.mark.parametrize(
    "suffix", [".jsonl", ".json", ".csv", ".tsv", ".xlsx", ".conll", ".parquet"]
)
def test_entity_round_trip(tmp_path_factory, suffix, records):
    path = tmp_path_factory.getbasetemp() / f"entities{suffix}"
    if suffix == ".tsv" and any("\t" in record.text for record in records):
        with pytest.raises(UserError, match=r"Write \.jsonl"):
            export_records(path, "ner", records, id="7")
        return
    export_records(path, "ner", records, id="7")
    dataset = read_labeled_dataset(path, ReadOptions("ner"), require_spans=False)
    assert get_annotations(dataset.records) == get_annotations(records)


@pytest.mark.parametrize("suffix", [".conllu", ".conll", ".csv", ".xlsx"])
def test_word_tag_round_trip(tmp_path, suffix):
    spans = [Span(start, end, "X", 0.5, "FW") for start, end in [(1, 3), (3, 4), (6, 7), (8, 10)]]
    records = [TaggedText(" Go!\r\n#\u200bon ", spans, [(1, 4), (6, 10)])] * 2
    path = export_records(tmp_path / f"words{suffix}", "pos", records)
    dataset = read_labeled_dataset(path, ReadOptions("pos"))
    assert get_annotations(dataset.records) == get_annotations(records)


def test_conll_splits_words_at_span_boundaries(tmp_path):
    record = TaggedText("서울에서 왔다.", [Span(0, 2, "LC")])
    path = export_records(tmp_path / "a.conll", "ner", [record], id=3)
    assert path.read_text("utf-8").splitlines() == [
        '# row = {"id": 3}',
        "# text = 서울에서 왔다.",
        *("서울\tB-LC", "에서\tO", "왔다\tO", ".\tO", ""),
    ]


def test_csv_prefixes_clashing_result_columns(tmp_path):
    path = export_records(tmp_path / "a.csv", "classify", [CLASSIFIED_RECORD], Label="gold", n="-5")
    with path.open(encoding="utf-8-sig") as file:
        header, row = csv.reader(file)
    assert header[:4] == ["text", "Label", "n", "predicted_label"]
    assert row[:4] == ["'=x", "gold", "-5", "sport"]
    options = ReadOptions("classify", label_column="predicted_label")
    assert read_labeled_dataset(path, options).records == [ClassifiedText("=x", "sport")]


def test_json_prefixes_clashing_input_columns(tmp_path):
    path = tmp_path / "a.jsonl"
    export_records(path, "classify", [CLASSIFIED_RECORD], label="gold", n=[1])
    expected = CLASSIFIED_RECORD.to_dict() | {"input_label": "gold", "n": [1]}
    assert json.loads(path.read_text()) == expected


def test_xlsx_preserves_cell_types(tmp_path):
    path = tmp_path / "a.xlsx"
    export_records(path, "classify", [CLASSIFIED_RECORD], n=2.5, code="007", id=10**17 + 1)
    _, row = openpyxl.load_workbook(path).active.values
    assert row[:5] == ("=x", 2.5, "007", str(10**17 + 1), "sport")


def test_html_report_is_self_contained_and_escaped(tmp_path):
    record = TaggedText("<script>Kim", [Span(8, 11, "<b>", 0.9)])
    path = export_records(tmp_path / "a.html", "ner", [record], **{"<i>": "<img src=x>"})
    html = path.read_text("utf-8")
    assert not any(tag in html for tag in ("<script", "<img", "<i>", "<link", "http:", "https:"))
    assert "&lt;script&gt;" in html
    assert "Rows analysed: 1." in html


def test_html_report_translates_locations_and_errors(tmp_path):
    reason = Message("formats.missing_text_field", name="text", fields=[])
    duplicate_of = {"duplicate_of": create_row_location(2)}
    rows = [
        ResultRow(create_row_location(3), {}, error_message=reason),
        ResultRow(create_row_location(4), {}, "a", None, SentencePair("a", "a", 5), duplicate_of),
    ]
    path = tmp_path / "a.html"
    ResultExporter("duplicates", "title", [], True).write(rows, path, get_translator("ko"))
    html = path.read_text("utf-8")
    assert all(text in html for text in ("3행", "“텍스트 열”", "4행", "2행 반복"))


@pytest.mark.parametrize(
    ("task", "filename", "record", "code"),
    [
        ("classify", "a.conll", CLASSIFIED_RECORD, "formats.unsupported_export_format"),
        ("ner", "a.conllu", TaggedText("a", []), "formats.unsupported_export_format"),
        ("ner", "a.xlsx", TaggedText("_x000B_", []), "formats.excel_limit_exceeded"),
        ("ner", "a.csv", TaggedText("\ud83d", []), "formats.unsupported_character"),
    ],
)
def test_failed_export_leaves_no_file(tmp_path, task, filename, record, code):
    with pytest.raises(UserError, match=r"\.jsonl") as error_info:
        export_records(tmp_path / filename, task, [record])
    assert error_info.value.code == code
    assert not list(tmp_path.iterdir())


def test_xlsx_continues_long_text_in_extra_columns(tmp_path):
    text = "=a 👩\x0b" * 12_000 + "Ann"
    records = [TaggedText("Bob", []), TaggedText(text, [Span(len(text) - 3, len(text), "PER")])]
    path = export_records(tmp_path / "a.xlsx", "ner", records)
    header, _, row = openpyxl.load_workbook(path).active.values
    assert header[4] == "text (continued 1)"
    assert max(len(str(cell).encode("utf-16-le")) for cell in row) <= 2 * 32_767
    dataset = read_labeled_dataset(path, ReadOptions("ner"))
    assert get_annotations(dataset.records) == get_annotations(records)


def test_parquet_stores_mixed_column_as_text(tmp_path):
    cells = [{"mixed": 1, "number": 1, "empty": {}}, {"mixed": "a", "number": 2.5, "empty": None}]
    write_rows(cells, tmp_path / "a.parquet")
    assert pq.read_table(tmp_path / "a.parquet").to_pydict() == {
        "mixed": ["1", "a"],
        "number": [1.0, 2.5],
        "empty": ["{}", None],
    }
