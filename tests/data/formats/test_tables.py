"""Reading and writing CSV, TSV and Excel tables."""

import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdemo.data.formats.reading import read_labeled_dataset, read_rows
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText, SentencePair
from seqdemo.errors import UserError, format_message

HEADER = ("text", "label")
ROWS = [
    ("똠방각하, 다시 방송된다", "방송"),
    ("NA", "007"),
    ('그는 "안 된다"고 말했다', "null"),
]
EXPECTED_RECORDS = [ClassifiedText(*row) for row in ROWS]


def format_table(rows, delimiter=","):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()


STANDARD_CSV = format_table([HEADER, *ROWS])
SPACED_CSV = """id, text, label
1, "똠방각하, 다시 방송된다", 방송
2, NA, 007
3, "그는 ""안 된다""고 말했다", null
"""
COLUMNS = dict(zip(HEADER, zip(*ROWS, strict=True), strict=True))
CSV_WITH_TITLE_AND_BLANK_ROWS = format_table(
    [("Our headlines",), (), (" Text ", " Label "), ROWS[0], ("", ""), *ROWS[1:]]
)


@pytest.fixture
def read_dataset(read_gold):
    def write_and_read(filename, content, task="classify", **options):
        return read_gold(filename, content, task, **options)

    return write_and_read


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        *(
            ("a.csv", STANDARD_CSV.encode(encoding))
            for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp949")
        ),
        ("a.CSV.gz", gzip.compress(STANDARD_CSV.encode(), mtime=0)),
        ("a.csv", format_table([HEADER, *ROWS], ";")),
        ("a.txt", format_table([HEADER, *ROWS], "\t")),
        ("a.csv", CSV_WITH_TITLE_AND_BLANK_ROWS),
        ("a.csv", format_table([("제목", "분류"), *ROWS])),
        ("a.csv", format_table(ROWS)),
        ("a.csv", SPACED_CSV),
        ("a.csv", "".join("\ufeff" + format_table([HEADER, row]) for row in ROWS)),
        ("a.csv", format_table([HEADER, *((text, f"{label}\u200b") for text, label in ROWS)])),
        ("a.csv", format_table([HEADER, *ROWS, ("찾지 못한 값", "#N/A")])),
        ("a.json", json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()})),
        ("a.json", json.dumps(COLUMNS)),
    ],
)
def test_detects_encoding_delimiter_and_header(read_dataset, filename, content):
    assert read_dataset(filename, content).records == EXPECTED_RECORDS


def test_reads_xlsx(read_dataset):
    workbook = openpyxl.Workbook()
    for row in [HEADER, *ROWS]:
        workbook.active.append(row)
    buffer = io.BytesIO()
    workbook.save(buffer)
    assert read_dataset("a.xlsx", buffer.getvalue()).records == EXPECTED_RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
@pytest.mark.parametrize("stray_byte", [b"\0", b"\xff", b"\x81", b"\xe9"])
def test_stray_byte_invalidates_only_its_row(tmp_path, encoding, stray_byte):
    path = tmp_path / "a.csv"
    start, end = "text,label\n배송이 늦어요,배송\n환불", " 요청,환불\n색이 달라요,품질\n"
    path.write_bytes(start.encode(encoding) + stray_byte + end.encode(encoding))
    dataset = read_labeled_dataset(path, ReadOptions("classify"), lenient=True)
    assert [record.text for record in dataset.records] == ["배송이 늦어요", "색이 달라요"]
    [note] = dataset.notes
    assert note.parameters["location"] == "row 3"
    assert note.parameters["reason"].code == "formats.mixed_encoding"


def test_reads_western_code_page(read_dataset):
    text = "Le café d’à côté a fermé"
    records = read_dataset("a.csv", f"text,label\n{text},a\n".encode("cp1252")).records
    assert records == [ClassifiedText(text, "a")]


def test_unclosed_quotes_are_parsed_in_linear_time(tmp_path, monkeypatch):
    line_count = 500
    parsed_lines = []
    create_reader = csv.reader

    def create_counting_reader(lines, **options):
        return create_reader((parsed_lines.append(line) or line for line in lines), **options)

    monkeypatch.setattr(csv, "reader", create_counting_reader)
    path = tmp_path / "a.csv"
    path.write_text("text,label\n" + 'x","y\n' * line_count)
    rows = list(read_rows(path, ReadOptions("classify", labeled=False)).rows)
    assert [row.error_message.code for row in rows] == ["formats.unclosed_quote"] * line_count
    assert len(parsed_lines) < 3 * line_count


def test_unpaired_tsv_quotes_are_literal(read_dataset):
    records = read_dataset("a.tsv", 'text\tlabel\n"Stop\ta\nGo on\tb\n5 ft 3"\tc\n').records
    assert [record.text for record in records] == ['"Stop', "Go on", '5 ft 3"']


def test_column_numbers_override_inferred_columns(read_dataset):
    content = "1\tOil falls again today\tThe Post\tb\n2\tNew phone\tSun\tt\n3\tRate cut\tMail\tb\n"
    inferred = read_dataset("a.tsv", content)
    assert inferred.records[0] == ClassifiedText("Oil falls again today", "b")
    layout = inferred.layout
    assert (layout.header_row, layout.texts, layout.label) == (0, ["2"], "4")
    overridden = read_dataset("a.tsv", content, text_column="3", label_column="1")
    assert overridden.records[0] == ClassifiedText("The Post", "1")


def test_skips_unlabeled_pairs(read_dataset):
    content = "similarity,sentence1,sentence2\n-,a,b\n-1,a,b\n,a,b\nNeutral,c,d\n"
    dataset = read_dataset("a.csv", content, "similarity")
    assert dataset.records == [SentencePair("c", "d", None, "neutral")]
    assert dataset.skipped_rows == dict.fromkeys(["row 2", "row 3", "row 4"], "no_label")


@pytest.mark.parametrize(
    ("content", "task", "code", "pattern"),
    [
        (b"%PDF-1.7 x", "classify", "binary_file", "a PDF"),
        (b"\x89PNG\r\n", "classify", "binary_file", "an image"),
        ("", "classify", "no_labeled_rows", "no labelled rows"),
        ("text,n\nfine,5\nbad,6\ngood,7\n", "classify", "no_label_column", "--label-column"),
        ("label\na\nb\n", "classify", "no_text_column", "--text-column"),
        (bytes(range(256)), "classify", "not_text", "not text"),
        ("text,text,label\na,b,c\n", "classify", "duplicate_column", "two columns"),
        ("text,label\na,x\nb,y\none, two,x\n", "classify", "invalid_row", "row 4"),
        ('text,label\na,x\n"open,y\nb,z\n', "classify", "invalid_row", "row 3: a quote"),
        ("sentence1,sentence2,score\na,b,7\n", "similarity", "invalid_row", "row 2: '7'"),
        (
            "premise,hypothesis,label\na,b,0\nc,d,2\n",
            "similarity",
            "ambiguous_pair_labels",
            "classes or scores",
        ),
    ],
)
def test_rejects_invalid_tables(read_dataset, content, task, code, pattern):
    with pytest.raises(UserError, match=pattern) as error_info:
        read_dataset("a.csv", content, task)
    assert error_info.value.code.partition(".")[2] == code


def test_row_error_translates_location_and_reason(read_dataset):
    with pytest.raises(UserError) as error_info:
        read_dataset("a.csv", 'text,label\na,x\n"open,y\nb,z\n')
    error = error_info.value
    assert "a.csv, 3행: 따옴표" in format_message(error.code, error.parameters, "ko")


@given(
    texts=st.lists(st.text("가똠ab ,;\"'\né", min_size=1).filter(str.strip), min_size=1, max_size=5)
)
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_text_round_trip(tmp_path_factory, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"texts{suffix}"
    write_rows(({"text": text, "label": "x"} for text in texts), path)
    rows = read_rows(path, ReadOptions("classify", labeled=False)).rows
    assert [row.fields["text"] for row in rows] == texts


def test_escapes_spreadsheet_formulas(tmp_path):
    for filename in ("a.csv", "a.xlsx"):
        write_rows([{"text": "=1+1"}], tmp_path / filename)
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbftext\r\n'=1+1\r\n"
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
