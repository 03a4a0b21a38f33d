"""Directories and zip archives as input: names, order, failures and limits."""

import pickle
import tempfile
import unicodedata

import pytest

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError
from seqdemo.inference.batch.input_table import InputTable
from tests.documents import SCANNED_PAGE, build_pdf, build_zip

MEMBERS = {
    "b/note.txt": "First line\nsecond line",
    "a.pdf": build_pdf(["Ann sings"]),
    "calls.csv": "source,text\nphone,Bob runs\nmail,Ann runs\n",
    "photo.png": b"\x89PNG",
    "scan.pdf": build_pdf(SCANNED_PAGE),
    "more.zip": build_zip({"c.md": "*Rome*"}),
    "torn.zip": b"PK",
    "__MACOSX/._a.pdf": b"x",
    ".DS_Store": b"x",
    "~$draft.docx": b"x",
}


@pytest.fixture
def scan_zip(tmp_path):
    def write_and_scan(content, task="ner", **options):
        path = tmp_path / "input.zip"
        path.write_bytes(content if isinstance(content, bytes) else build_zip(content))
        return InputTable.scan(path, ReadOptions(task, labeled=False, **options))

    return write_and_scan


@pytest.mark.parametrize("container", ["zip", "directory"])
def test_every_file_yields_rows_or_its_cause(scan_zip, tmp_path, container):
    if container == "zip":
        table = scan_zip(MEMBERS)
    else:
        for name, content in MEMBERS.items():
            path = tmp_path / "input" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = InputTable.scan(tmp_path / "input", ReadOptions("ner", labeled=False))
    rows = list(table.read_rows())
    assert [(row.location, row.model_input or row.error_message.code) for row in rows] == [
        ("a.pdf", "Ann sings"),
        ("b/note.txt", "First line\nsecond line"),
        ("calls.csv, row 2", "Bob runs"),
        ("calls.csv, row 3", "Ann runs"),
        ("more.zip/c.md", "Rome"),
        ("photo.png", "documents.unsupported"),
        ("scan.pdf", "documents.scanned"),
        ("torn.zip", "documents.damaged"),
    ]
    assert rows[2].cells == {"source": "calls.csv", "input_source": "phone", "text": "Bob runs"}
    assert (table.row_count, table.error_count) == (8, 3)
    assert [source.row_count for source in table.sources] == [1, 1, 2, 1, 0, 0, 0]


def test_documents_are_parsed_once_and_leave_no_file(scan_zip, tmp_path, monkeypatch):
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    table = scan_zip({"a.txt": "Ann" * 100_000})
    table.path.unlink()
    copy = pickle.loads(pickle.dumps(table.with_task("classify")))
    assert [row.model_input for row in copy.read_rows()] == ["Ann" * 100_000]
    assert list(temporary_directory.iterdir()) == []


@pytest.mark.parametrize(
    "encoded_name",
    [
        "자료\\똠방각하.txt".encode("cp949"),
        unicodedata.normalize("NFD", "자료/똠방각하.txt").encode(),
    ],
)
def test_korean_names_without_the_utf8_flag(scan_zip, encoded_name):
    placeholder = "x" * len(encoded_name)
    content = build_zip({placeholder: "Ann"}).replace(placeholder.encode(), encoded_name)
    assert scan_zip(content).sources[0].name == "자료/똠방각하.txt"


def test_entry_names_stay_inside_the_archive(scan_zip, tmp_path):
    table = scan_zip({"../a.txt": "Ann", str(tmp_path / "b.txt"): "Bob", "C:\\..\\c.txt": "Cy"})
    expected = {"a.txt", f"{tmp_path.as_posix().lstrip('/')}/b.txt", "c.txt"}
    assert {source.name for source in table.sources} == expected
    assert [path.name for path in tmp_path.iterdir()] == ["input.zip"]


def test_encrypted_entry_is_named_with_its_cause(scan_zip):
    content = bytearray(build_zip({"a.txt": "Ann", "b.txt": "Bob"}))
    content[content.index(b"PK\x01\x02") + 8] |= 1  # the first entry's flags in the directory
    first, second = scan_zip(bytes(content)).sources
    assert (first.error_message.code, second.error_message) == ("documents.encrypted", None)


def test_table_error_names_the_entry(scan_zip):
    table = scan_zip({"a.txt": "Ann", "data/b.xlsx": "not a workbook"})
    assert table.sources[1].error_message.startswith("data/b.xlsx is not an Excel workbook")


@pytest.mark.parametrize(
    ("members", "options", "expected"),
    [
        ({f"{index}.txt": "a" for index in range(3)}, {"max_files": 2}, "more files than"),
        ({"a.txt": "a" * 600_000, "b.txt": "b" * 600_000}, {"max_bytes": 10**6}, "1 MB"),
        ({"a.zip": build_zip({"a.txt": "a" * 2 * 10**6})}, {"max_bytes": 10**6}, "1 MB"),
        ({"a.txt": "Ann", "b.csv": "text\nBob\nCy"}, {"max_rows": 2}, "more rows than"),
        ({"a.txt": "Ann"}, {"task": "similarity"}, "a.txt: a document is one text"),
        ({".DS_Store": "x"}, {}, "contains no files"),
        (b"not a zip", {}, "damaged"),
    ],
)
def test_unusable_input_is_refused(scan_zip, members, options, expected):
    with pytest.raises(UserError, match=f"input.zip.*{expected}"):
        scan_zip(members, **options)
