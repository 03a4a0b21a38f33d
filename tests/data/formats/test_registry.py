"""The file format registry."""

import pytest

from seqdemo.data.formats.reading import read_rows
from seqdemo.data.formats.registry import FILE_FORMATS
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import UserError

SUFFIXES = [suffix for file_format in FILE_FORMATS for suffix in file_format.suffixes]


def test_suffixes_are_unique():
    assert len(SUFFIXES) == len(set(SUFFIXES))


def test_unknown_format_error_lists_suffixes(tmp_path):
    with pytest.raises(UserError) as error_info:
        read_rows(tmp_path / "a.pdf", ReadOptions("ner"))
    assert error_info.value.code == "formats.unknown_format"
    assert all(suffix in str(error_info.value) for suffix in SUFFIXES)


@pytest.mark.parametrize(
    ("task", "expected_fields"),
    [
        ("similarity", {"sentence1": "a", "sentence2": "b"}),
        ("rank", {"text": "a\tb"}),
        ("duplicates", {"text": "a\tb"}),
    ],
)
def test_list_operations_read_single_texts(tmp_path, task, expected_fields):
    path = tmp_path / "a.txt"
    path.write_text("a\tb\n")
    [row] = read_rows(path, ReadOptions(task, labeled=False)).rows
    assert row.fields == expected_fields
