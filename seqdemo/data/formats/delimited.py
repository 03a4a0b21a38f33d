"""CSV and TSV. Every cell is read as a string, so values such as NA and 007 are preserved."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import regex

from seqdemo.data.formats.inline_spans import has_inline_spans
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.formats.rows import (
    RawRow,
    ReadOptions,
    RowStream,
    TableLayout,
    create_line_location,
)
from seqdemo.data.formats.streams import (
    BLOCK_BYTES,
    MAX_FILE_BYTES,
    SAMPLE_CHARACTERS,
    check_writable_text,
    get_format_suffix,
    read_first_lines,
    read_lines,
)
from seqdemo.data.formats.table_reading import read_table
from seqdemo.errors import Message, UserError

csv.field_size_limit(MAX_FILE_BYTES)

type _ParsedRow = tuple[list[str], Message | None]  # the cells, and the parse error if any

_DELIMITERS = ",\t;|"
_MAX_SAMPLE_LINES = 50
_MAX_COLUMNS = 16_384  # as in Excel
# If a space follows every delimiter, more rows than this must agree, or it is punctuation.
_MIN_SPACED_ROW_FRACTION = 0.9
# Text that a spreadsheet would evaluate, or its escaped form. A negative number is harmless.
_FORMULA_PATTERN = regex.compile(r"(?!-[$€£₩]?\d[\d,]*(?:\.\d+)?%?\Z)'*\s*[=+\-@]")
_OPEN_QUOTED_CELL = r'(?<![^\t\r\n])"(?:[^"\t]++|"")*+'
_CLOSING_QUOTE = r'"(?![^\t\r\n])'
# Result or alias columns, which identify a file that `write_delimited` escaped.
_EXPORTED_COLUMN_PATTERN = regex.compile(
    r"(?m)[,\t](?:predicted_)*(?:(?:[a-z]+_)?(?:spans|scores)|rank|duplicate_of|name[,\t]action)\b"
)


@dataclass(frozen=True)
class Dialect:
    """The syntax of a delimited file.

    Attributes:
        delimiter: The character between cells.
        is_quoted: Whether quotes enclose cells, rather than being part of them.
        skipped_line_count: The number of leading lines that are not rows.
        has_escaped_formulas: Whether `write_delimited` wrote the file.
        is_spaced: Whether a space follows each delimiter, as in a typed table.
    """

    delimiter: str
    is_quoted: bool
    skipped_line_count: int
    has_escaped_formulas: bool
    is_spaced: bool

    def create_reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """Return a parser of `lines` that raises `csv.Error` on invalid quoting."""
        return csv.reader(
            lines, delimiter=self.delimiter, skipinitialspace=self.is_spaced, strict=True
        )


def read_delimited(path: Path, options: ReadOptions) -> RowStream:
    """Read a table, detecting its delimiter and quoting."""
    dialect = detect_dialect(path, options)
    layout = TableLayout(delimiter=dialect.delimiter)
    return read_table(path, read_raw_rows(path, options, dialect), options, layout)


def detect_dialect(path: Path, options: ReadOptions) -> Dialect:
    """Return the syntax of `path`, from its first lines."""
    first_lines = read_first_lines(path)
    # Excel declares the delimiter in an optional first line.
    directive = regex.fullmatch(r'sep=([^"\r\n])\r?\n', first_lines[0]) if first_lines else None
    skipped_line_count = 1 if directive else 0
    sample_text = "".join(first_lines[skipped_line_count:])[: BLOCK_BYTES + 1]
    sample_lines = list(islice(io.StringIO(sample_text[:SAMPLE_CHARACTERS], ""), _MAX_SAMPLE_LINES))
    first_line = sample_lines[0] if sample_lines else ""
    default_delimiter = "," if (options.format or get_format_suffix(path)) == ".csv" else "\t"
    delimiter = directive[1] if directive else _detect_delimiter(sample_lines, default_delimiter)
    is_annotated = options.expects_token_tags and has_inline_spans(sample_text)
    if (
        is_annotated
        and delimiter == ","
        and (has_inline_spans(first_line) or "," not in first_line)
    ):
        delimiter = default_delimiter  # a single column of sentences that contain commas
    return Dialect(
        delimiter,
        is_quoted=delimiter != "\t" or _is_quoted_tsv(sample_text),
        skipped_line_count=skipped_line_count,
        has_escaped_formulas=bool(_EXPORTED_COLUMN_PATTERN.search(first_line)),
        is_spaced=_is_punctuation(sample_lines, delimiter),
    )


def read_raw_rows(
    path: Path, options: ReadOptions, dialect: Dialect | None = None
) -> Iterator[RawRow]:
    """Yield the non-blank rows of `path`, in `dialect` or else in the detected one."""
    dialect = dialect or detect_dialect(path, options)
    delimiter = dialect.delimiter
    lines = islice(_read_bounded_lines(path, options, delimiter), dialect.skipped_line_count, None)
    if dialect.is_quoted:
        parsed_rows = _parse_quoted_lines(lines, dialect)
    else:
        parsed_rows = ((_split_line(line, delimiter), None) for line in lines)
    for row_number, (cells, error_message) in enumerate(parsed_rows, 1):
        if dialect.has_escaped_formulas:
            cells = [*map(_unescape_formula, cells)]
        if "".join(cells).strip():
            yield RawRow(row_number, cells, error_message)


def _read_bounded_lines(path: Path, options: ReadOptions, delimiter: str) -> Iterator[str]:
    """Yield each line. Refuse an overlong one whose cells would take far more memory than it."""
    limit = options.max_row_characters
    first_line = ""
    for line_number, line in enumerate(read_lines(path), 1):
        first_line = first_line or line
        if limit and len(line) > limit and line.count(delimiter) > _MAX_COLUMNS:
            reason = Message("tables.row_too_long", length=len(line), limit=limit)
            location = create_line_location(line_number)
            raise UserError("formats.invalid_row", path=path, location=location, reason=reason)
        # Concatenated files repeat their header with its byte-order mark.
        yield first_line if line.removeprefix("\ufeff") == first_line else line


def _detect_delimiter(lines: list[str], default_delimiter: str) -> str:
    row_counts = {
        delimiter: _count_consistent_rows(lines, delimiter)
        for delimiter in (default_delimiter, *_DELIMITERS)
    }
    delimiter = max(row_counts, key=row_counts.__getitem__)
    is_single_column = not row_counts[delimiter] and _is_punctuation(lines, ",")
    return "\t" if is_single_column else delimiter


def _is_punctuation(lines: list[str], delimiter: str) -> bool:
    """Return whether `delimiter` occurs outside quotes, but only as in "Yes, for 1,200 won"."""
    unquoted_text = regex.sub(r'"[^"]*"', "x", "".join(lines))
    separators = regex.sub(rf"[{delimiter}] |(?<=\d),\d{{3}}(?!\d)", "", unquoted_text)
    return delimiter != "\t" and f"{delimiter} " in unquoted_text and delimiter not in separators


def _count_consistent_rows(lines: list[str], delimiter: str) -> int:
    """Return how many rows have the most frequent width above 1, or 0 if they form no table."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    widths = [len(cells) for cells in rows if "".join(cells).strip()]
    width = max((width for width in widths if width > 1), key=widths.count, default=0)
    if not width:
        return 0
    row_count = widths.count(width)
    if _is_punctuation(lines, delimiter):
        return row_count if row_count > _MIN_SPACED_ROW_FRACTION * len(widths) else 0
    # Title rows may outnumber the rows of a short table.
    is_table_below_titles = row_count > 2 and row_count == len(widths) - widths.index(width)
    return row_count if 2 * row_count > len(widths) or is_table_below_titles else 0


def _is_quoted_tsv(sample_text: str) -> bool:
    """Return whether every quote is CSV quoting, as in a spreadsheet's TSV but few corpora."""
    is_truncated = len(sample_text) > BLOCK_BYTES
    cell_end = rf"(?:{_CLOSING_QUOTE}|\Z)" if is_truncated else _CLOSING_QUOTE
    return '"' not in regex.sub(_OPEN_QUOTED_CELL + cell_end, "", sample_text)


def _split_line(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _parse_quoted_lines(lines: Iterator[str], dialect: Dialect) -> Iterator[_ParsedRow]:
    """Parse CSV quoting. An unclosed quote invalidates one line; the next ones are parsed again."""
    consumed_lines: list[str] = []

    def record_lines(lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            consumed_lines.append(line)
            yield line

    reader = dialect.create_reader(record_lines(lines))
    while True:
        consumed_lines.clear()
        cells = _read_cells(reader, dialect.delimiter)
        if not consumed_lines:
            return
        if cells is not None:
            yield cells, None
            continue
        # A quote that stays open on one of the inner lines would fail on the last line again, so
        # each is parsed alone. This keeps the time linear.
        repeated_lines = [consumed_lines.pop()] if len(consumed_lines) > 1 else []
        yield from (_parse_single_line(line, dialect) for line in consumed_lines)
        reader = dialect.create_reader(record_lines(chain(repeated_lines, lines)))


def _read_cells(reader: Iterator[list[str]], delimiter: str) -> list[str] | None:
    """Return the cells of the next row, or None if there is none or its quoting is invalid."""
    try:
        cells = next(reader)
    except (csv.Error, StopIteration):
        return None
    return None if delimiter == "\t" and any("\t" in cell for cell in cells) else cells


def _parse_single_line(line: str, dialect: Dialect) -> _ParsedRow:
    delimiter = dialect.delimiter
    cells = _read_cells(dialect.create_reader([line]), delimiter)
    if cells is not None:
        return cells, None
    # In TSV, such a quote is a literal character.
    error_message = None if delimiter == "\t" else Message("formats.unclosed_quote")
    return _split_line(line, delimiter), error_message


@dataclass(frozen=True)
class Table:
    """`rows` with known `columns`, so that a writer has a header even if there are none."""

    columns: list[str]
    rows: list[dict[str, Any]]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)


def tabulate_rows(rows: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
    """Yield the first row's keys as a header, then each row's cells, with nested values as JSON."""
    header = rows.columns if isinstance(rows, Table) else None
    if header:
        yield header
    for row in rows:
        if header is None:
            header = list(row)
            yield header
        cells = map(row.get, header)
        yield [format_json_line(cell) if isinstance(cell, list | dict) else cell for cell in cells]


def _escape_formula(cell: Any) -> Any:
    """Prefix an apostrophe to text that a spreadsheet would evaluate (CSV injection)."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_PATTERN.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA_PATTERN.match(cell, 1) else cell


def write_delimited(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """Write TSV if `path` ends in `.tsv`, and CSV otherwise."""
    is_tsv = get_format_suffix(path) == ".tsv"
    forbidden_characters = "\t" if is_tsv else ""
    # Excel needs the byte-order mark to decode UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if is_tsv else ",")
        for row_number, cells in enumerate(tabulate_rows(rows)):
            check_writable_text(path, row_number, " ".join(map(str, cells)), forbidden_characters)
            writer.writerow(map(_escape_formula, cells))
