"""Fixtures that write a document and read it."""

import pytest

from seqdemo.data.documents.registry import read_document
from seqdemo.data.formats.rows import ReadOptions


@pytest.fixture
def read_content(tmp_path):
    """A function that writes a text or bytes to a file, and returns it as a `Document`."""

    def read_file(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_document(path, ReadOptions("ner", labeled=False, **options))

    return read_file
