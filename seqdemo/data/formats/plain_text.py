"""Plain text: one text, or one tab-separated pair, per line."""

from itertools import islice
from pathlib import Path

from seqdemo.data.formats import delimited
from seqdemo.data.formats.header_detection import detect_header
from seqdemo.data.formats.rows import (
    ReadOptions,
    RowStream,
    SourceRow,
    create_line_location,
    is_filled,
)
from seqdemo.data.formats.streams import read_lines
from seqdemo.errors import Message

_MAX_SAMPLE_ROWS = 200
_MIN_WIDE_ROW_FRACTION = 0.9


def read_plain_text(path: Path, options: ReadOptions) -> RowStream:
    """Read one row per line, unless the file is a table, as Excel's Unicode Text is."""
    has_table_options = options.labeled or options.text_column or options.header_row is not None
    if has_table_options or _is_table(path, options):
        return delimited.read_delimited(path, options)
    build_row = _build_pair_row if options.takes_pairs else _build_text_row
    return RowStream(
        build_row(create_line_location(line_number), line.rstrip("\r\n"))
        for line_number, line in enumerate(read_lines(path), 1)
    )


def _is_table(path: Path, options: ReadOptions) -> bool:
    """Return whether the lines have columns: under a clear header, or separated by tabs."""
    dialect = delimited.detect_dialect(path, options)
    rows = list(islice(delimited.read_raw_rows(path, options, dialect), _MAX_SAMPLE_ROWS))
    # A tab that indents or ends a line separates no columns.
    wide_rows = [row for row in rows if sum(map(is_filled, row.cells)) > 1]
    if len(wide_rows) < 2:
        return False
    header = detect_header(rows, options)
    if header.is_certain and any(row.number == header.row_number for row in wide_rows):
        return True
    widths = {len(row.cells) for row in wide_rows}
    has_columns = len(widths) == 1 and len(wide_rows) > _MIN_WIDE_ROW_FRACTION * len(rows)
    is_pair_list = options.takes_pairs and widths == {2}
    return dialect.delimiter == "\t" and has_columns and not is_pair_list


def _build_text_row(location: Message, line: str) -> SourceRow:
    return SourceRow(location, {"text": line}, {"text": line})


def _build_pair_row(location: Message, line: str) -> SourceRow:
    sentence1, _, sentence2 = line.partition("\t")
    cells = {"sentence1": sentence1, "sentence2": sentence2}
    is_valid = line.count("\t") == 1 or not line.strip()
    error_message = None if is_valid else Message("formats.invalid_pair_line")
    return SourceRow(location, cells, cells, error_message)
