"""Inference of a table's header and columns, and the options that override it."""

import csv
import random

import openpyxl
import pytest

from seqdemo.data.formats.reading import parse_row_input, read_labeled_dataset, read_rows
from seqdemo.data.formats.rows import LayoutError, ReadOptions, format_text_column
from seqdemo.data.records import ClassifiedText, SentencePair

ENGLISH_TEXTS = [
    "The parcel arrived two days late",
    "I was charged twice for one order",
    "The lid does not close properly",
    "Nobody answers the support line",
]
KOREAN_TEXTS = [
    "택배가 이틀이나 늦게 도착했어요",
    "한 번 주문했는데 두 번 결제됐습니다",
    "뚜껑이 제대로 닫히지 않습니다",
    "고객센터가 전화를 받지 않아요",
]
LABELS = ["late", "billing", "late", "billing"]


def write_table(path, rows, delimiter=",", encoding="utf-8"):
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def read_inputs(path, task="classify", **options):
    read_options = ReadOptions(task, labeled=False, **options)
    stream = read_rows(path, read_options)
    return [parse_row_input(row, read_options) for row in stream.rows], stream


def get_note_codes(stream):
    return [note.code.removeprefix("tables.") for note in stream.notes]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.csv"


@pytest.mark.parametrize("header", [[], [("remark", "bucket")]])
@pytest.mark.parametrize("index", range(4))
def test_column_name_among_values_is_not_a_header(path, header, index):
    labels = ["news"] * 4
    labels[index] = "review"
    write_table(path, [*header, *zip(ENGLISH_TEXTS, labels, strict=True)])
    assert read_inputs(path)[0] == ENGLISH_TEXTS


@pytest.mark.parametrize(
    ("header", "texts"),
    [
        (("", "verbatim", "bucket"), ENGLISH_TEXTS),
        (("", "0", "1"), ENGLISH_TEXTS),
        (("Ticket no.", "What went wrong with your order?", "Queue"), ENGLISH_TEXTS),
        (("Ticket no.", "Describe the problem in your own words", "Queue"), ENGLISH_TEXTS),
        (("순번", "고객이 남긴 말씀", "담당 부서"), KOREAN_TEXTS),
        (("document", "body", "queue"), ENGLISH_TEXTS),
    ],
)
def test_infers_columns_under_unknown_header(path, header, texts):
    write_table(path, [header, *zip(range(4), texts, LABELS, strict=True)])
    dataset = read_labeled_dataset(path, ReadOptions("classify"))
    assert dataset.records == [*map(ClassifiedText, texts, LABELS)]
    assert dataset.layout.header_row == 1


@pytest.mark.parametrize("name", ["고객 문의 내용", "불만", "Verbatim", "Customer comments"])
def test_detects_header_of_single_column(path, name):
    texts = ENGLISH_TEXTS if name.isascii() else KOREAN_TEXTS
    assert read_inputs(write_table(path, [[name], *zip(texts)]))[0] == texts


def test_new_category_identifies_sentence_like_header(path):
    rows = [*zip(ENGLISH_TEXTS, LABELS, strict=True)] * 15
    write_table(path, [("What the customer told us", "Team"), *rows])
    assert read_inputs(path)[0] == ENGLISH_TEXTS * 15


def test_short_first_sentence_is_data(path):
    texts = ["It is wet", *ENGLISH_TEXTS]
    assert read_inputs(write_table(path, zip(texts)))[0] == texts


def test_ignores_identifiers_dates_and_names(path):
    rows = [
        (number, f"2026-03-0{1 + number % 2}", name, text, label)
        for number, (name, text, label) in enumerate(
            zip(["김하나", "이두리", "박세찬", "최나리"], KOREAN_TEXTS, LABELS, strict=True)
        )
    ]
    write_table(path, [("순번", "등록일", "작성자", "남긴 글", "처리팀"), *rows])
    dataset = read_labeled_dataset(path, ReadOptions("classify"))
    assert (dataset.layout.texts, dataset.layout.label) == (["남긴 글"], "처리팀")
    assert get_note_codes(dataset) == ["other_label_columns"]


def test_reports_uncertain_header_and_accepts_override(path):
    write_table(path, zip(["apple", "pear", "plum"]))
    texts, stream = read_inputs(path)
    assert (texts, get_note_codes(stream)) == (["apple", "pear", "plum"], ["uncertain_data"])
    texts, stream = read_inputs(path, header_row=1)
    assert (texts, stream.notes) == (["pear", "plum"], [])
    write_table(path, zip(["text", "pear"]))
    assert read_inputs(path, header_row=0)[0] == ["text", "pear"]


def test_header_without_rows_is_not_data(path):
    with pytest.raises(LayoutError, match="no column of text"):
        read_inputs(write_table(path, [("received", "customer note", "queue")]))


def test_reports_text_column_without_sentences(path):
    texts, stream = read_inputs(write_table(path, [("no", "queue"), *enumerate(LABELS)]))
    assert (texts, get_note_codes(stream)) == (LABELS, ["uncertain_text_column"])


def test_column_number_keeps_header(path):
    write_table(path, [("title", "remark"), *zip(KOREAN_TEXTS, ENGLISH_TEXTS, strict=True)])
    assert read_inputs(path, text_column="2")[0] == ENGLISH_TEXTS


def test_reports_and_joins_other_text_columns(path):
    write_table(path, [("제목", "body, full"), *zip(KOREAN_TEXTS, ENGLISH_TEXTS, strict=True)])
    texts, stream = read_inputs(path)
    assert (texts, get_note_codes(stream)) == (KOREAN_TEXTS, ["other_text_columns"])
    assert read_inputs(path, text_column="body, full")[0] == ENGLISH_TEXTS
    expected = [*map("\n\n".join, zip(KOREAN_TEXTS, ENGLISH_TEXTS, strict=True))]
    for text_column in ("제목,2", format_text_column(["", "body, full"])):
        texts, stream = read_inputs(path, text_column=text_column)
        assert (texts, stream.notes) == (expected, [])


def test_joins_json_fields(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"title": "A", "body": "B"}\n{"title": "C", "body": null}\n')
    texts, stream = read_inputs(path, text_column="title,body")
    assert (texts, stream.layout.texts) == (["A\n\nB", "C"], ["title", "body"])


def test_selecting_second_sentence_keeps_first(path):
    write_table(path, [("sentence1", "sentence2", "other"), ("a", "b", "c")])
    assert read_inputs(path, "similarity", text_column=",other")[0] == [("a", "c")]


def test_infers_pair_score_in_ragged_table(path):
    scores = [4.5, 0.0, 2.25, 3.0]
    rows = [
        ["forum", 2016, index, score, *texts]
        for index, (score, *texts) in enumerate(
            zip(scores, ENGLISH_TEXTS, KOREAN_TEXTS, strict=True)
        )
    ]
    rows[2] += ["source one", "source two"]
    dataset = read_labeled_dataset(write_table(path, rows, "\t"), ReadOptions("similarity"))
    assert dataset.records == [*map(SentencePair, ENGLISH_TEXTS, KOREAN_TEXTS, scores)]


def test_never_infers_predictions_as_labels(path):
    write_table(path, [("text", "predicted_label"), *zip(ENGLISH_TEXTS, LABELS, strict=True)])
    with pytest.raises(LayoutError, match="--label-column"):
        read_labeled_dataset(path, ReadOptions("classify"))


@pytest.mark.parametrize("label_column", ["entities", "2"])
def test_reads_spans_from_selected_column(path, label_column):
    write_table(path, [("memo", "entities"), ("Ann ran", '[{"start":0,"end":3,"label":"PER"}]')])
    [record] = read_labeled_dataset(path, ReadOptions("ner", label_column=label_column)).records
    assert [span.label for span in record.spans] == ["PER"]


@pytest.mark.parametrize("has_header", [True, False])
def test_reads_unicode_text_as_table(tmp_path, has_header):
    rows = [("no", "남긴 글")] if has_header else []
    path = write_table(tmp_path / "a.txt", [*rows, *enumerate(KOREAN_TEXTS)], "\t", "utf-16")
    assert read_inputs(path)[0] == KOREAN_TEXTS


@pytest.mark.parametrize(
    ("filename", "lines"),
    [
        ("a.txt", ["Title", "\tIndented, with a comma", "\tSo is this, too", "One\ttab"]),
        ("a.txt", ["Yes, it came late", "No, it did not come", "Well, it is broken"]),
        ("a.csv", ["It came late, wet, and torn", "It cost 1,200 won, too much", "It is broken"]),
    ],
)
def test_punctuation_does_not_split_lines(tmp_path, filename, lines):
    path = tmp_path / filename
    path.write_text("\n".join(lines))
    assert read_inputs(path)[0] == lines


@pytest.mark.parametrize(
    ("options", "code", "value"),
    [
        ({}, "no_text_column", "'count'"),
        ({"text_column": "memo"}, "unknown_column", "'memo'"),
        ({"text_column": "3"}, "unknown_column", "'3'"),
        ({"header_row": 9}, "empty_header_row", "row 9"),
    ],
)
def test_layout_error_has_preview(path, options, code, value):
    write_table(path, [("year", "count"), (2025, 3), (2026, 8)])
    with pytest.raises(LayoutError, match=value) as error_info:
        read_inputs(path, **options)
    assert error_info.value.code == f"tables.{code}"
    assert [row.number for row in error_info.value.layout.preview] == [1, 2, 3]


def generate_table(generator):
    """Return the rows of a random table, and the texts by row number."""
    words = " ".join(generator.choice([ENGLISH_TEXTS, KOREAN_TEXTS])).split()
    cell_generators = {
        "text": lambda _: " ".join(generator.choices(words, k=generator.randint(5, 12))),
        "number": str,
        "date": lambda _: f"2026-{generator.randint(1, 12):02}-{generator.randint(1, 28):02}",
        "category": lambda _: generator.choice(["review", "title", "본문"]),
    }
    types = ["text", *generator.sample(["number", "date", "category"], generator.randint(1, 3))]
    generator.shuffle(types)
    rows = []
    if generator.random() < 0.7:
        titles = [["Monthly export"], ["2026년 3월 고객 문의 접수 현황 보고서"], []]
        rows += generator.choices(titles, k=generator.randint(0, 3))
        letters = generator.choice(["abcdefghij", "가나다라마바사아자차"])
        rows.append(
            ["".join(generator.sample(letters, 4)) + letter for letter in letters[: len(types)]]
        )
    texts = {}
    for index in range(generator.randint(6, 25)):
        if generator.random() < 0.1:
            rows.append([])
        rows.append([cell_generators[cell_type](index) for cell_type in types])
        texts[len(rows)] = rows[-1][types.index("text")]
    return rows, texts


@pytest.mark.parametrize(
    ("filename", "delimiter", "table_count"),
    [("a.csv", ",", 100), ("a.csv", ";", 50), ("a.txt", "\t", 50), ("a.xlsx", "", 15)],
)
def test_every_row_is_read_or_reported(tmp_path, filename, delimiter, table_count):
    for seed in range(table_count):
        rows, expected_texts = generate_table(random.Random(f"{delimiter}{seed}"))
        texts, stream = read_inputs(write_table(tmp_path / filename, rows, delimiter))
        assert texts == list(expected_texts.values()), rows
        reported_numbers = [
            number for note in stream.notes for number in note.parameters.get("numbers", [])
        ]
        header_numbers = [stream.layout.header_row] if stream.layout.header_row else []
        filled_numbers = [number for number, row in enumerate(rows, 1) if row]
        assert [*reported_numbers, *header_numbers, *expected_texts] == filled_numbers, rows
