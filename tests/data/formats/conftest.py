"""Fixtures that write a file and read it."""

import json

import pytest

from seqdemo.data.formats.reading import parse_row_input, read_labeled_dataset, read_rows
from seqdemo.data.formats.rows import ReadOptions


@pytest.fixture
def write_file(tmp_path):
    def write_content(filename, content):
        """Write a string or bytes as they are, and any other value as JSON or JSON Lines."""
        if not isinstance(content, str | bytes):
            values = content if filename.endswith(".jsonl") else [content]
            content = "\n".join(json.dumps(value, ensure_ascii=False) for value in values)
        path = tmp_path / filename
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def read_gold(write_file):
    def write_and_read(filename, content, task="ner", mapping=None, **options):
        path = write_file(filename, content)
        return read_labeled_dataset(path, ReadOptions(task, **options), mapping=mapping)

    return write_and_read


@pytest.fixture
def read_inputs(write_file):
    def write_and_read(filename, content, task="ner", **options):
        options = ReadOptions(task, labeled=False, **options)
        rows = read_rows(write_file(filename, content), options).rows
        return [parse_row_input(row, options) for row in rows]

    return write_and_read
