"""A validated input, and the rows that are streamed from it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.documents.collection import (
    CollectionRow,
    SourceFile,
    is_collection,
    read_collection,
)
from seqdemo.data.formats.reading import parse_row_input, read_rows
from seqdemo.data.formats.rows import LayoutError, ReadOptions, RowStream, TableLayout
from seqdemo.data.records import ModelInput, Record, TaggedText
from seqdemo.data.spooling import Spool
from seqdemo.errors import Message, UserError
from seqdemo.progress import ProgressCallback, ignore_progress

_MAX_ROWS_PER_CHUNK = 256


@dataclass(frozen=True, slots=True)
class ResultRow:
    """An input row and its result. It has either a `model_input` or an `error_message`.

    Attributes:
        location: Its position in the file. A row from a file has a `Message`.
        cells: Its values by original column name.
        model_input: Its text or pair.
        error_message: Why it cannot be read.
        record: The prediction, once there is one.
        extra_fields: Other results, such as `rank` and `duplicate_of`.
        source: The name of its file, unless the input is a lone table.
    """

    location: str
    cells: dict[str, Any]
    model_input: ModelInput | None = None
    error_message: Message | None = None
    record: Record | None = None
    extra_fields: dict[str, Any] = field(default_factory=dict)
    source: str | None = None

    @property
    def confidence(self) -> float:
        """The lowest span score or the top label's probability; 1 if there is neither."""
        if isinstance(self.record, TaggedText):
            scores = (span.score for span in self.record.spans if span.score is not None)
            return min(scores, default=1)
        return max(self.record.scores.values(), default=1) if self.record else 1

    @property
    def has_confidence(self) -> bool:
        """Whether the record has spans or label probabilities that `confidence` is based on."""
        if isinstance(self.record, TaggedText):
            return bool(self.record.spans)
        return bool(self.record and self.record.scores)


@dataclass(frozen=True)
class _TableRows:
    """The rows of a lone table. They are pickled in chunks, which is several times as fast."""

    chunks: Spool[list[ResultRow]]

    def __iter__(self) -> Iterator[ResultRow]:
        return chain.from_iterable(self.chunks)


@dataclass(frozen=True)
class _CollectionRows:
    """The rows of a document, an archive or a directory."""

    rows: Spool[CollectionRow]

    def __iter__(self) -> Iterator[ResultRow]:
        for row in self.rows:
            yield ResultRow(
                row.location, row.cells, row.model_input, row.error_message, source=row.source
            )


@dataclass(frozen=True)
class InputTable:
    """A validated input. It is parsed once, into a temporary file that every analysis reads.

    Attributes:
        path: A table, a document, a zip archive or a directory.
        read_options: How it is interpreted.
        layout: Its selected columns.
        notes: Notices about how it was interpreted.
        columns: Every column name that any row has, in order of appearance.
        row_count: The number of rows, including invalid ones.
        error_count: The number of invalid rows.
        sources: How each file was read. Empty for a lone table.
        cached_rows: The parsed rows, which can be iterated over repeatedly.
    """

    path: Path
    read_options: ReadOptions
    layout: TableLayout
    notes: list[Message]
    columns: list[str]
    row_count: int
    error_count: int
    sources: list[SourceFile] = field(default_factory=list)
    cached_rows: Iterable[ResultRow] = ()

    @classmethod
    def scan(
        cls,
        path: Path,
        options: ReadOptions,
        progress: ProgressCallback = ignore_progress,
        excluded_paths: Collection[Path] = (),
    ) -> Self:
        """Read `path` once, to validate it and to collect its metadata.

        Args:
            path: A table, a document, a zip archive or a directory.
            options: How to interpret it.
            progress: Receives the fraction of files read.
            excluded_paths: Files to skip in a directory, such as the output of an earlier run.

        Raises:
            LayoutError: Most rows of a lone table are invalid, which suggests the wrong columns
                or format.
            UserError: The input exceeds a limit, or has no readable file.
        """
        if is_collection(path, options):
            sources, rows = read_collection(path, options, progress, excluded_paths)
            return cls._from_collection(path, options, sources, rows)
        stream = read_rows(path, options)
        columns: dict[str, None] = {}
        row_count = 0
        error_count = 0
        first_invalid_row = None
        chunks = Spool[list[ResultRow]]()
        for chunk in chunk_by_length(
            _parse_rows(stream, options), _count_cell_characters, max_items=_MAX_ROWS_PER_CHUNK
        ):
            chunks.append(chunk)
            row_count += len(chunk)
            for row in chunk:
                columns.update(dict.fromkeys(row.cells))
                if row.error_message:
                    error_count += 1
                    first_invalid_row = first_invalid_row or row
        if first_invalid_row and 2 * error_count > row_count:
            raise LayoutError(
                "formats.invalid_row",
                stream.layout,
                path=path,
                location=first_invalid_row.location,
                reason=first_invalid_row.error_message,
            )
        return cls(
            path,
            options,
            stream.layout,
            stream.notes,
            list(columns),
            row_count,
            error_count,
            cached_rows=_TableRows(chunks),
        )

    @classmethod
    def _from_collection(
        cls, path: Path, options: ReadOptions, sources: list[SourceFile], rows: Spool[CollectionRow]
    ) -> Self:
        columns: dict[str, None] = {}
        error_count = 0
        for row in rows:
            columns.update(dict.fromkeys(row.cells))
            error_count += row.error_message is not None
        notes = [note for source in sources for note in source.notes]
        text_columns = (source.layout.texts if source.layout else ["text"] for source in sources)
        layout = TableLayout(texts=[*dict.fromkeys(chain.from_iterable(text_columns))])
        return cls(
            path,
            options,
            layout,
            notes,
            list(columns),
            len(rows),
            error_count,
            sources,
            _CollectionRows(rows),
        )

    def with_task(self, task: str) -> Self:
        """Return this table for another task or list operation that takes as many texts a row."""
        return replace(self, read_options=replace(self.read_options, task=task))

    def read_rows(self) -> Iterator[ResultRow]:
        """Stream the rows, without results."""
        return iter(self.cached_rows)


def _count_cell_characters(row: ResultRow) -> int:
    return sum(len(str(cell)) for cell in row.cells.values())


def _parse_rows(stream: RowStream, options: ReadOptions) -> Iterator[ResultRow]:
    for row in stream.rows:
        try:
            model_input = parse_row_input(row, options)
        except UserError as error:
            yield ResultRow(row.location, row.cells, error_message=error.message)
        else:
            yield ResultRow(row.location, row.cells, model_input)
