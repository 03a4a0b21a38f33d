"""The file format registry. A new format needs one module and one row in `FILE_FORMATS`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from seqdemo.data.formats import conll, conllu, delimited, json_records, parquet, plain_text, xlsx
from seqdemo.data.formats.rows import ReadOptions, RowStream
from seqdemo.data.task_spec import OutputType
from seqdemo.file_io import wrap_write_errors, write_atomically

Reader = Callable[[Path, ReadOptions], RowStream]
Writer = Callable[[Iterable[Any], Path], None]


class RowType(Enum):
    """The type of the rows that a format's writer takes."""

    TABULAR = auto()  # dicts that all have the same keys, one per column
    NESTED = auto()  # dicts with any keys and nested values
    TAGGED = auto()  # (metadata dict, TaggedText) tuples


@dataclass(frozen=True)
class FileFormat:
    """One file format.

    Attributes:
        suffixes: The lowercase suffixes that select it for reading. The first is canonical, and
            is the only one that selects it for writing.
        display_name: Its name in the page's format menu, in every language.
        reader: Opens a file as a stream of rows.
        writer: Writes rows to a path. None for a read-only format.
        row_type: The type of the rows that `writer` takes.
        output_types: The output types that `writer` can represent.
        may_hold_token_lines: Whether corpora with one token per line also use its suffixes.
    """

    suffixes: tuple[str, ...]
    display_name: str
    reader: Reader
    writer: Writer | None = None
    row_type: RowType = RowType.TABULAR
    output_types: tuple[OutputType, ...] = tuple(OutputType)
    may_hold_token_lines: bool = False

    @property
    def suffix(self) -> str:
        """The canonical suffix, which is also the format's value in `ReadOptions.format`."""
        return self.suffixes[0]


FILE_FORMATS = (
    FileFormat(
        (".csv",),
        "CSV",
        delimited.read_delimited,
        delimited.write_delimited,
        may_hold_token_lines=True,
    ),
    FileFormat(
        (".tsv",),
        "TSV",
        delimited.read_delimited,
        delimited.write_delimited,
        may_hold_token_lines=True,
    ),
    FileFormat((".xlsx",), "Excel", xlsx.read_xlsx, xlsx.write_xlsx),
    FileFormat(
        (".jsonl", ".ndjson"),
        "JSON Lines",
        json_records.read_json_records,
        json_records.write_json_lines,
        RowType.NESTED,
    ),
    FileFormat(
        (".json",),
        "JSON",
        json_records.read_json_records,
        json_records.write_json_array,
        RowType.NESTED,
    ),
    FileFormat(
        (".conll", ".iob", ".iob2", ".bio"),
        "CoNLL",
        conll.read_conll,
        conll.write_conll,
        RowType.TAGGED,
        (OutputType.ENTITY_SPANS, OutputType.WORD_TAGS, OutputType.SENTENCE_LABELS),
    ),
    FileFormat(
        (".conllu",),
        "CoNLL-U",
        conllu.read_conllu,
        conll.write_conll,
        RowType.TAGGED,
        (OutputType.WORD_TAGS,),
    ),
    FileFormat((".parquet",), "Parquet", parquet.read_parquet, parquet.write_parquet),
    FileFormat((".txt", ""), "TXT", plain_text.read_plain_text, may_hold_token_lines=True),
)

FORMATS_BY_SUFFIX = {
    suffix: file_format for file_format in FILE_FORMATS for suffix in file_format.suffixes
}


def get_writable_suffixes(output_type: OutputType) -> list[str]:
    """Return the canonical suffix of each format whose writer can represent `output_type`."""
    return [
        file_format.suffix
        for file_format in FILE_FORMATS
        if file_format.writer and output_type in file_format.output_types
    ]


def write_rows(rows: Iterable[Any], path: Path) -> None:
    """Write `rows` atomically, in the format that the suffix of `path` selects.

    Args:
        rows: Rows of the format's `row_type`.
        path: The destination. Its suffix must be that of a writable format.

    Raises:
        UserError: `path` is not writable, or the format cannot represent a value.
    """
    writer = FORMATS_BY_SUFFIX[path.suffix.lower()].writer
    if writer is None:
        raise ValueError(f"The format of {path} is read-only.")
    with wrap_write_errors(path), write_atomically(path) as temporary_path:
        writer(rows, temporary_path)
