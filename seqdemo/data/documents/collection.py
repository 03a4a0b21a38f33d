"""Read a document, a directory or a zip archive as rows, each with the name of its source file."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import Any

from seqdemo.data.documents.containers import ARCHIVE_SUFFIX, Entry, EntryLister
from seqdemo.data.documents.document import InputLimitError, ReadLimits
from seqdemo.data.documents.registry import (
    DOCUMENT_FORMATS_BY_SUFFIX,
    DOCUMENT_SUFFIXES,
    DocumentFormat,
)
from seqdemo.data.formats.reading import parse_row_input, read_rows
from seqdemo.data.formats.registry import FORMATS_BY_SUFFIX
from seqdemo.data.formats.rows import ReadOptions, TableLayout, normalize_column_name
from seqdemo.data.formats.streams import get_format_suffix
from seqdemo.data.records import ModelInput
from seqdemo.data.spooling import Spool
from seqdemo.errors import Message, UserError
from seqdemo.progress import ProgressCallback

SOURCE_COLUMN = "source"
INPUT_SUFFIXES = [
    *dict.fromkeys([*DOCUMENT_SUFFIXES, ARCHIVE_SUFFIX, *filter(None, FORMATS_BY_SUFFIX)])
]


@dataclass(frozen=True, slots=True)
class CollectionRow:
    """A document, a row of a table, or a file that cannot be read.

    Attributes:
        source: The file's name.
        location: `source`, with the row's position if the file is a table.
        cells: `source`, and the document's text or the row's values.
        model_input: The text or pair, unless there is an `error_message`.
    """

    source: str
    location: Message
    cells: dict[str, Any]
    model_input: ModelInput | None = None
    error_message: Message | None = None


@dataclass
class SourceFile:
    """How one file of an input was read.

    Attributes:
        name: Its path, relative to the input.
        format_name: Its format, or "" if that is unsupported.
        row_count: 1 for a document, the row count of a table, and 0 after an error.
        page_count: The page count of a PDF.
        layout: The columns of a table.
        notes: Notices about how it was interpreted. They name the file.
        error_message: Why it cannot be read, if so.
    """

    name: str
    format_name: str = ""
    row_count: int = 0
    page_count: int | None = None
    layout: TableLayout | None = None
    notes: list[Message] = field(default_factory=list)
    error_message: Message | None = None


def is_collection(path: Path, options: ReadOptions) -> bool:
    """Return whether `path` is a directory, an archive or a document. A lone `.txt` is a table."""
    suffix = path.suffix.lower()
    is_table = options.format or suffix in FORMATS_BY_SUFFIX
    return path.is_dir() or (not is_table and suffix in INPUT_SUFFIXES)


def read_collection(
    path: Path, options: ReadOptions, progress: ProgressCallback, excluded_paths: Collection[Path]
) -> tuple[list[SourceFile], Spool[CollectionRow]]:
    """Parse each file of `path` once. A file that cannot be read becomes one row with an error.

    Args:
        path: A directory, an archive or a document.
        options: The limits, and the layout options for every table.
        progress: Receives the fraction of files done, in the stage "read".
        excluded_paths: Files to skip in a directory, such as the output of an earlier run.

    Raises:
        UserError: The input exceeds a limit, or none of its files can be read.
    """
    reader = _CollectionReader(replace(options, format=None))
    try:
        with closing(EntryLister(options, excluded_paths)) as lister:
            entries = lister.list_entries(path)
            for index, entry in enumerate(entries):
                progress("read", index / len(entries))
                reader.add_entry(entry)
    except UserError as error:
        if not error.code.startswith("documents."):  # raised by `progress`
            raise
        raise UserError("documents.about_file", path=path, message=error.message) from error
    if not reader.sources:
        raise UserError("documents.no_files", path=path, suffixes=INPUT_SUFFIXES)
    if all(source.error_message for source in reader.sources):
        raise _create_unreadable_error(path, reader.sources)
    return reader.sources, reader.rows


def _create_unreadable_error(path: Path, sources: list[SourceFile]) -> UserError:
    if path.suffix.lower() in DOCUMENT_SUFFIXES and not path.is_dir():
        return UserError("documents.about_file", path=path, message=sources[0].error_message)
    errors = [
        Message("documents.about_file", path=source.name, message=source.error_message)
        for source in sources
    ]
    return UserError("documents.nothing_readable", path=path, errors=errors)


class _CollectionReader:
    """Accumulates the `sources` and `rows` of one input."""

    def __init__(self, options: ReadOptions) -> None:
        self.sources: list[SourceFile] = []
        self.rows = Spool[CollectionRow]()
        self._options = options
        self._limits = ReadLimits(options)
        self._row_count = 0

    def add_entry(self, entry: Entry) -> None:
        """Append the rows of `entry`, or one row with its error."""
        source = SourceFile(entry.name)
        self.sources.append(source)
        path = None
        try:
            document_format = DOCUMENT_FORMATS_BY_SUFFIX.get(PurePath(entry.name).suffix.lower())
            table_suffix = get_format_suffix(Path(entry.name))
            file_format = document_format or (table_suffix and FORMATS_BY_SUFFIX.get(table_suffix))
            if not file_format and not entry.is_failed:
                raise UserError("documents.unsupported", suffixes=INPUT_SUFFIXES)
            source.format_name = file_format.display_name if file_format else ""
            with entry.open() as path:
                if document_format:
                    self.rows.extend([self._read_document(path, document_format, source)])
                else:
                    self.rows.extend(self._read_table(path, source))
        except InputLimitError:
            raise
        except UserError as error:
            source.row_count = 0
            source.error_message = _replace_path(error.message, path, source.name)
            self.rows.extend([_create_file_row(source.name, {}, None, source.error_message)])

    def _read_document(
        self, path: Path, document_format: DocumentFormat, source: SourceFile
    ) -> CollectionRow:
        if self._options.takes_pairs:
            raise UserError("documents.not_a_pair")
        document = document_format.read(path, self._limits)
        self._options.check_text_length([document.text])
        self._count_row(source)
        source.page_count = document.page_count
        source.notes = [
            Message("documents.about_file", path=source.name, message=note)
            for note in document.notes
        ]
        return _create_file_row(source.name, {"text": document.text}, document.text)

    def _read_table(self, path: Path, source: SourceFile) -> Iterator[CollectionRow]:
        stream = read_rows(path, self._options)
        source.layout = stream.layout
        source.notes = [_name_table_note(note, path, source.name) for note in stream.notes]
        for row in stream.rows:
            self._count_row(source)
            self._limits.reserve_bytes(sum(len(str(cell)) for cell in row.cells.values()))
            location = Message("documents.row_location", name=source.name, location=row.location)
            cells = {SOURCE_COLUMN: source.name} | _rename_source_column(row.cells)
            try:
                model_input = parse_row_input(row, self._options)
            except UserError as error:
                yield CollectionRow(source.name, location, cells, error_message=error.message)
            else:
                yield CollectionRow(source.name, location, cells, model_input)

    def _count_row(self, source: SourceFile) -> None:
        source.row_count += 1
        self._row_count += 1
        if self._options.max_rows and self._row_count > self._options.max_rows:
            raise InputLimitError("documents.too_many_rows", limit=self._options.max_rows)


def _create_file_row(
    name: str, cells: dict[str, Any], text: str | None, error_message: Message | None = None
) -> CollectionRow:
    location = Message("documents.file_location", name=name)
    return CollectionRow(name, location, {SOURCE_COLUMN: name} | cells, text, error_message)


def _rename_source_column(cells: dict[str, Any]) -> dict[str, Any]:
    """Return `cells`, with the prefix `input_` on a column that clashes with `SOURCE_COLUMN`."""
    renamed_cells = {}
    for name, cell in cells.items():
        key = name
        while normalize_column_name(key) == SOURCE_COLUMN or (key != name and key in cells):
            key = f"input_{key}"
        renamed_cells[key] = cell
    return renamed_cells


def _replace_path(message: Message, path: Path | None, name: str) -> Message:
    """Return `message` with `name` instead of `path`, which may be a temporary copy."""
    parameters = {
        key: name if isinstance(value, Path) and value == path else value
        for key, value in message.parameters.items()
    }
    return Message(message.code, **parameters)


def _name_table_note(note: Message, path: Path, name: str) -> Message:
    if "path" in note.parameters:
        return _replace_path(note, path, name)
    return Message("documents.about_file", path=name, message=note)
