"""The rows that every reader yields, read options, and the recognized column names."""

import csv
import io
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import cycle
from typing import Any, NamedTuple

import regex

from seqdemo.data.caching import cache_short_strings
from seqdemo.data.formats.streams import MAX_FILE_BYTES
from seqdemo.data.result_types import ResultType, get_result_type
from seqdemo.data.task_spec import TASK_SPECS, OutputType
from seqdemo.errors import Message, UserError, load_message_catalog

# Normalized column names, in order of precedence.
TEXT_KEYS = (
    *("text", "title", "headline", "sentence", "document", "content", "review"),
    *("제목", "문장", "텍스트", "내용", "본문"),
)
LABEL_KEYS = (
    *("label", "goldlabel", "category", "topic", "class", "section"),
    *("라벨", "레이블", "분류", "주제", "카테고리"),
)
SENTENCE1_KEYS = ("sentence1", "premise", "text1", "문장1", "전제")
SENTENCE2_KEYS = ("sentence2", "hypothesis", "text2", "문장2", "가설")
SCORE_KEYS = ("similarity", "score", "유사도", "점수")
DOCUMENT_ID_KEYS = ("docid", "documentid", "doc", "abstractid", "문서", "문서번호", "id")

MAX_ROWS = 1_000_000
MAX_PAGES = 2_000
MAX_FILES = 10_000


class RawRow(NamedTuple):
    """A non-blank row of a table, before its columns are known.

    Attributes:
        number: Its 1-based number, as a spreadsheet shows it.
        cells: Its values.
        error_message: Why it cannot be parsed, if so.
    """

    number: int
    cells: list[Any]
    error_message: Message | None = None


@dataclass(frozen=True, slots=True)
class SourceRow:
    """One row of an input file.

    Attributes:
        location: Its position in the file, such as "line 12".
        fields: Its values by normalized column name.
        cells: Its values by original column name, for export.
        error_message: Why it cannot be read, if so.
    """

    location: Message
    fields: dict[str, Any]
    cells: dict[str, Any]
    error_message: Message | None = None


@dataclass(frozen=True)
class TableLayout:
    """A file's columns and the selected ones, by the names that `ReadOptions` accepts.

    Attributes:
        columns: A sample value for each column name, or for each 1-based column number.
        texts: The text columns.
        label: The label column.
        header_row: The 1-based number of the header row; 0 if there is none. None if the file is
            not a table.
        delimiter: The delimiter of a text file with several columns.
        sheet: The selected sheet of a workbook.
        sheets: The names of a workbook's non-empty sheets.
        preview: The first rows of a table, including its header and the rows above it.
    """

    columns: dict[str, str] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    label: str | None = None
    header_row: int | None = None
    delimiter: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    preview: list[RawRow] = field(default_factory=list)

    def describe(self) -> list[Message]:
        """Return a phrase for each choice that determines how a table is read."""
        phrases = []
        if self.sheet is not None:
            phrases.append(Message("tables.sheet", name=self.sheet))
        if self.delimiter:
            phrases.append(Message("tables.delimiter", delimiter=self.delimiter))
        if self.header_row:
            phrases.append(Message("tables.header_row", number=self.header_row))
        else:
            phrases.append(Message("tables.no_header_row"))
        if self.texts:
            phrases.append(Message("tables.text_columns", columns=self.quote_columns(self.texts)))
        if self.label:
            phrases.append(Message("tables.label_column", column=self.quote_columns([self.label])))
        return phrases

    def quote_columns(self, names: Iterable[str]) -> list[str]:
        """Return `names` for a message: quoted, unless they are column numbers."""
        return [repr(name) if self.header_row else name for name in names]


@dataclass(frozen=True)
class RowStream:
    """A reader's return value.

    Attributes:
        rows: The rows. They can be iterated only once.
        layout: The file's columns.
        notes: Notices about how the file was interpreted.
    """

    rows: Iterable[SourceRow]
    layout: TableLayout = TableLayout()
    notes: list[Message] = field(default_factory=list)


class LayoutError(UserError):
    """A read error that selecting other columns of `layout` may fix."""

    def __init__(self, code: str, layout: TableLayout, /, **parameters: Any) -> None:
        super().__init__(code, **parameters)
        self.layout = layout


@dataclass(frozen=True)
class ReadOptions:
    """The options that determine how a file is interpreted.

    Attributes:
        task: The name of a task or of a `ListOperation`.
        labeled: Whether to read gold labels.
        text_column: The names or 1-based numbers of the text columns, as one line of CSV: two
            for pairs, and otherwise any number, whose cells are joined. None or an empty name
            to detect a column.
        label_column: The name or 1-based number of the label column. None to detect it.
        format: A suffix that overrides the file's own.
        max_bytes: The maximum uncompressed size of the input. None to limit only the files that
            are loaded whole.
        max_rows: The maximum row count. None for no limit.
        header_row: The 1-based number of a table's header row; 0 for no header. None to infer it.
        sheet: The name of a workbook's sheet. None to infer it.
        max_row_characters: The maximum length of a row's text. None for no limit.
        max_pages: The maximum page count of a PDF.
        max_files: The maximum number of files in a directory or archive.
    """

    task: str
    labeled: bool = True
    text_column: str | None = None
    label_column: str | None = None
    format: str | None = None
    max_bytes: int | None = MAX_FILE_BYTES
    max_rows: int | None = MAX_ROWS
    header_row: int | None = None
    sheet: str | None = None
    max_row_characters: int | None = None
    max_pages: int = MAX_PAGES
    max_files: int = MAX_FILES

    @cached_property
    def result_type(self) -> ResultType:
        """The output type of the task, or the list operation."""
        return get_result_type(self.task)

    @cached_property
    def takes_pairs(self) -> bool:
        """Whether each row has two texts. A list operation reads one."""
        return self.result_type is OutputType.PAIR_RELATION

    @cached_property
    def has_word_tags(self) -> bool:
        """Whether the task tags every word."""
        return self.result_type is OutputType.WORD_TAGS

    @cached_property
    def has_sentence_labels(self) -> bool:
        """Whether the task labels each sentence of a document."""
        return self.result_type is OutputType.SENTENCE_LABELS

    @property
    def expects_spans(self) -> bool:
        """Whether the gold labels are spans."""
        return self.labeled and self.task in TASK_SPECS and TASK_SPECS[self.task].has_spans

    @property
    def expects_token_tags(self) -> bool:
        """Whether the gold labels are spans that a file may store as one tag per token."""
        return self.expects_spans and TASK_SPECS[self.task].is_token_level

    @cached_property
    def text_columns(self) -> list[str]:
        """The names in `text_column`. An empty one stands for a column to detect."""
        if not self.text_column:
            return ["", ""] if self.takes_pairs else [""]
        return next(csv.reader([regex.sub(r"[\r\n]", " ", self.text_column)]))

    @cached_property
    def text_column_keys(self) -> list[tuple[str, ...]]:
        """The candidate normalized names for each of `text_columns`."""
        defaults = cycle([SENTENCE1_KEYS, SENTENCE2_KEYS] if self.takes_pairs else [TEXT_KEYS])
        return [
            (normalize_column_name(name),) if name else default_keys
            for name, default_keys in zip(self.text_columns, defaults, strict=False)
        ]

    @cached_property
    def joins_texts(self) -> bool:
        """Whether several columns form a row's one text."""
        return not self.takes_pairs and len(self.text_columns) > 1

    @cached_property
    def text_keys(self) -> list[tuple[str, ...]]:
        """The candidate keys of `SourceRow.fields` for each of a row's texts."""
        if self.joins_texts:
            return [(normalize_column_name(self.text_column or ""),)]
        return self.text_column_keys

    @cached_property
    def label_keys(self) -> tuple[str, ...]:
        """The candidate normalized names of the label column."""
        if self.label_column:
            return (normalize_column_name(self.label_column),)
        return LABEL_KEYS + SCORE_KEYS if self.takes_pairs else LABEL_KEYS

    @cached_property
    def spans_key(self) -> str:
        """The field that holds the spans. A numeric `label_column` is a CoNLL tag column."""
        is_named = self.label_column and not self.label_column.isdecimal()
        return self.label_keys[0] if is_named else "spans"

    def build_layout(self, sample_cells: dict[str, str]) -> TableLayout:
        """Return the layout of a table with named columns, from one row's `sample_cells`."""
        names_by_key = {normalize_column_name(name): name for name in sample_cells}
        is_one_name = self.text_keys[0][0] in names_by_key
        text_keys = self.text_keys if is_one_name else self.text_column_keys
        *text_names, label_name = (
            next((names_by_key[key] for key in keys if key in names_by_key), None)
            for keys in [*text_keys, self.label_keys]
        )
        return TableLayout(
            sample_cells,
            [name for name in text_names if name],
            None if self.expects_spans else label_name,
        )

    def join_text_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Return `fields` with the joined text, if `joins_texts` is set and it has each part."""
        if not self.joins_texts or self.text_keys[0][0] in fields:
            return fields
        keys = dict.fromkeys(
            next((key for key in candidates if key in fields), "")
            for candidates in self.text_column_keys
        )
        if any(key not in fields or isinstance(fields[key], list | dict) for key in keys):
            return fields
        return fields | {self.text_keys[0][0]: join_text_cells(fields[key] for key in keys)}

    def check_text_length(self, texts: Iterable[str]) -> None:
        """Raise `UserError` if a row's `texts` exceed `max_row_characters` in total."""
        if self.max_row_characters and (length := sum(map(len, texts))) > self.max_row_characters:
            raise UserError("tables.row_too_long", length=length, limit=self.max_row_characters)


def is_filled(cell: Any) -> bool:
    """Return whether `cell` has more than whitespace."""
    return bool(str(cell).strip())


def join_text_cells(cells: Iterable[Any]) -> str:
    """Join the filled `cells` as paragraphs, so that a title and a body stay separate sentences."""
    return "\n\n".join(str(cell) for cell in cells if cell is not None and is_filled(cell))


def format_text_column(names: list[str]) -> str | None:
    """Return the `ReadOptions.text_column` that selects `names`; None if all are empty."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n") if any(names) else None


@cache_short_strings(1024)
def normalize_column_name(name: str) -> str:
    """Casefold `name`, and remove whitespace, underscores, hyphens and format characters."""
    return regex.sub(r"[\s_\-\p{Cf}]", "", unicodedata.normalize("NFC", name)).casefold()


def create_line_location(line_number: int) -> Message:
    """Return the location of a row by its 1-based line number."""
    return _create_location("formats.line_location", line_number)


def create_row_location(row_number: int) -> Message:
    """Return the location of a row by its 1-based position in a table or JSON array."""
    return _create_location("formats.row_location", row_number)


def _create_location(code: str, number: int) -> Message:
    """Return `Message(code, number=number)` by a fast path, as this runs for every row."""
    location = str.__new__(Message, _get_english_template(code).format(number=number))
    location.code = code
    location.parameters = {"number": number}
    return location


@cache
def _get_english_template(code: str) -> str:
    catalog_name, _, key = code.partition(".")
    return load_message_catalog("en", catalog_name)[key]
