"""Readers of the corpora's raw lines and table rows.

`label_english.py` imports this module in spaCy's environment, so it uses only the standard library.
"""

import csv
import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO


def _open_text(path: Path) -> TextIO:
    if path.suffix == ".gz":
        return gzip.open(path, "rt", encoding="utf-8", newline="")
    return path.open(encoding="utf-8", newline="")


def read_lines(path: Path) -> list[str]:
    """Return the lines of `path`, without surrounding whitespace."""
    with _open_text(path) as file:
        return [line.strip() for line in file]


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    """Yield the rows of a CSV or TSV file with a header. In TSV, quotes are plain characters."""
    with _open_text(path) as file:
        if ".tsv" in path.suffixes:
            yield from csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        else:
            yield from csv.DictReader(file)


def read_column(path: Path, column: str) -> list[str]:
    """Return the value of `column` in each row of `path`."""
    return [row[column] for row in read_rows(path)]
