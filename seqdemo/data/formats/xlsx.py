"""Excel workbooks. openpyxl and `worksheets` are imported on use, as they are slow to load."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from seqdemo.data.formats import long_cells
from seqdemo.data.formats.delimited import tabulate_rows
from seqdemo.data.formats.formatted_cells import FormattedCell
from seqdemo.data.formats.rows import LayoutError, RawRow, ReadOptions, RowStream, TableLayout
from seqdemo.data.formats.streams import (
    MAX_FILE_BYTES,
    SURROGATE_PATTERN,
    check_size,
    create_size_error,
    open_binary,
)
from seqdemo.data.formats.table_layout import infer_layout
from seqdemo.data.formats.table_reading import read_table
from seqdemo.data.spooling import Spool
from seqdemo.errors import Message, UserError
from seqdemo.file_io import wrap_write_errors, write_atomically

# Excel's limits.
_MAX_COLUMNS = 16_384
_MAX_DATA_ROWS = 1_048_575
_MAX_EXACT_INTEGER = 10**15 - 1

_COLUMN_WIDTH = 32
_SHEET_SAMPLE_ROWS = 50
# openpyxl validates the XML by constructing objects from it, so it raises built-in errors.
_CORRUPT_FILE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),
)


def read_xlsx(path: Path, options: ReadOptions) -> RowStream:
    """Read the selected sheet, or else the first visible one that holds a table of texts.

    The size limit also applies to the decompressed content.
    """
    from seqdemo.data.formats.worksheets import read_worksheet

    max_bytes = options.max_bytes or MAX_FILE_BYTES
    with _wrap_parse_errors(path):
        worksheets, has_placeholder_results = _open_workbook(path, max_bytes)
        samples = {
            name: read_worksheet(worksheet, has_placeholder_results, _SHEET_SAMPLE_ROWS)
            for name, worksheet in worksheets.items()
        }
        rows_by_sheet = {
            name: list(sample.iterate_rows())
            for name, sample in samples.items()
            if sample.sparse_rows
        }
        if not rows_by_sheet:
            return RowStream([])
        visible_names = [
            name for name in rows_by_sheet if worksheets[name].sheet_state == "visible"
        ]
        name = _select_sheet(path, rows_by_sheet, visible_names, options)
        content = read_worksheet(worksheets[name], has_placeholder_results)
    if len(content.sparse_rows) * len(content.column_numbers) > max_bytes:
        raise create_size_error(path, max_bytes)

    layout = TableLayout(sheet=name, sheets=list(rows_by_sheet))
    raw_rows = long_cells.join_continued_cells(content.iterate_rows())
    stream = read_table(path, raw_rows, options, layout)
    notes = []
    if other_names := [repr(other) for other in rows_by_sheet if other != name]:
        notes.append(Message("tables.other_sheets", name=name, others=other_names))
    if formula_count := content.count_uncomputed_formulas():
        notes.append(Message("tables.uncomputed_formulas", path=path, count=formula_count))
    return replace(stream, notes=notes + stream.notes)


@contextmanager
def _wrap_parse_errors(path: Path) -> Iterator[None]:
    """Convert the errors of parsing the corrupt workbook `path` into a `UserError`."""
    try:
        yield
    except UserError:
        raise
    except _CORRUPT_FILE_ERRORS as error:
        raise UserError("formats.invalid_workbook", path=path) from error


def _open_workbook(path: Path, max_bytes: int) -> tuple[dict[str, Any], bool]:
    """Return the worksheets by name, and whether formulas may store 0 instead of their result."""
    import openpyxl

    check_size(path, max_bytes)
    with open_binary(path) as file:
        content = io.BytesIO(file.read())
    archive = zipfile.ZipFile(content)
    if sum(member.file_size for member in archive.infolist()) > max_bytes:
        raise create_size_error(path, max_bytes)
    workbook = openpyxl.load_workbook(content, read_only=True, data_only=True, keep_links=False)
    # A library that cannot compute formulas asks Excel to do so. openpyxl's own attribute for
    # this is true when the file omits it.
    is_uncalculated = any(
        b'fullCalcOnLoad="1"' in archive.read(name)
        for name in archive.namelist()
        if name.endswith("workbook.xml")
    )
    return {worksheet.title: worksheet for worksheet in workbook.worksheets}, is_uncalculated


def _select_sheet(
    path: Path,
    rows_by_sheet: dict[str, list[RawRow]],
    visible_names: list[str],
    options: ReadOptions,
) -> str:
    """Return the name of the sheet to read, given the first rows of each non-empty one."""
    layout = TableLayout(sheets=list(rows_by_sheet))
    quoted_names = [*map(repr, rows_by_sheet)]
    if options.sheet is not None:
        for name in rows_by_sheet:  # Excel's sheet names are case-insensitive
            if name.strip().casefold() == options.sheet.strip().casefold():
                return name
        raise LayoutError(
            "tables.unknown_sheet", layout, path=path, name=options.sheet, sheets=quoted_names
        )
    if not visible_names:
        raise LayoutError("tables.only_hidden_sheets", layout, path=path, sheets=quoted_names)
    # The page shows the sheet that is inferred without the other options, so they don't affect it.
    default_options = ReadOptions(options.task, labeled=False)
    table_names = (
        name for name in visible_names if _is_text_table(path, rows_by_sheet[name], default_options)
    )
    return next(table_names, visible_names[0])


def _is_text_table(path: Path, rows: list[RawRow], options: ReadOptions) -> bool:
    """Return whether `rows` start a table of texts, rather than a cover sheet or a summary."""
    try:
        inferred = infer_layout(path, rows, options, TableLayout())
    except LayoutError:
        return False
    text = inferred.texts[0]
    if text.key in options.text_keys[0]:
        return bool(text.profile.values)
    is_table = inferred.layout.header_row and len(inferred.columns) > 1
    return text.profile.is_prose and bool(is_table or 2 * len(rows) > _SHEET_SAMPLE_ROWS)


def list_sheet_names(path: Path) -> list[str]:
    """Return the names of the worksheets in `path`."""
    with _wrap_parse_errors(path):
        return list(_open_workbook(path, MAX_FILE_BYTES)[0])


def write_xlsx(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """Write one worksheet. Strings are stored as text, never as formulas.

    Raises:
        UserError: A row exceeds Excel's limits, or has text that a workbook cannot represent.
    """
    _save_sheets({"Sheet": rows}, path)


def write_workbook(sheets: Mapping[str, Iterable[dict[str, Any]]], path: Path) -> None:
    """Write the rows of each of the named `sheets` atomically, as `write_xlsx` writes them."""
    with wrap_write_errors(path), write_atomically(path) as temporary_path:
        _save_sheets(sheets, temporary_path)


def _save_sheets(sheets: Mapping[str, Iterable[dict[str, Any]]], path: Path) -> None:
    import openpyxl
    from openpyxl.utils import get_column_letter

    workbook = openpyxl.Workbook(write_only=True)
    try:
        for name, rows in sheets.items():
            worksheet = workbook.create_sheet(name)
            for row_number, values in enumerate(_fit_into_cells(rows)):
                if row_number == 0:
                    for column_number in range(1, len(values) + 1):
                        column_letter = get_column_letter(column_number)
                        worksheet.column_dimensions[column_letter].width = _COLUMN_WIDTH
                worksheet.append([_create_cell(worksheet, value) for value in values])
    finally:
        workbook.save(path)  # also deletes openpyxl's temporary files


def _fit_into_cells(rows: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
    """Yield the header and each row's values, followed by the continuations of long texts.

    The header depends on the longest text of each column, so the rows are spooled first.
    """
    part_counts = Counter[int]()

    def split_rows() -> Iterator[list[list[Any]]]:
        for row_number, values in enumerate(tabulate_rows(rows)):
            cells = [_split_value(row_number, value) for value in values]
            for index, parts in enumerate(cells):
                part_counts[index] = max(part_counts[index], len(parts))
            if row_number > _MAX_DATA_ROWS or part_counts.total() > _MAX_COLUMNS:
                raise _create_limit_error(row_number)
            yield cells

    spool = Spool(split_rows())
    continuations = [
        (index, number) for index, count in part_counts.items() for number in range(1, count)
    ]
    for row_number, cells in enumerate(spool):
        values = [parts[0] for parts in cells]
        for index, number in continuations:
            if row_number == 0:
                values.append(long_cells.name_continuation_column(values[index], number))
            else:
                values.append(cells[index][number] if number < len(cells[index]) else None)
        yield values


def _split_value(row_number: int, value: Any) -> list[Any]:
    from seqdemo.data.formats.worksheets import ESCAPE_SEQUENCE_PATTERN

    if isinstance(value, FormattedCell) or not isinstance(value, str):
        return [value]
    # Lone surrogates and literal escape sequences would not survive a round trip.
    if SURROGATE_PATTERN.search(value) or ESCAPE_SEQUENCE_PATTERN.search(value):
        raise _create_limit_error(row_number)
    return long_cells.split_cell_text(value)


def _create_limit_error(row_number: int) -> UserError:
    return UserError(
        "formats.excel_limit_exceeded",
        row_number=row_number,
        max_rows=_MAX_DATA_ROWS,
        max_characters=long_cells.MAX_CELL_CHARACTERS,
    )


def _create_cell(worksheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, FormattedCell):
        cell = WriteOnlyCell(worksheet)
        cell.value = value.value
        cell.number_format = value.number_format
        return cell
    if isinstance(value, int) and abs(value) > _MAX_EXACT_INTEGER:
        return str(value)  # such as an ID, which Excel would round
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(worksheet, value)
    cell.data_type = "s"
    return cell
