"""A sparse reader of worksheets, whose cost depends only on the cells that the file stores.

openpyxl's public iterators trust a sheet's declared dimensions, fill every gap with empty cells,
and report neither merged ranges nor missing formula results, so this module uses its parser.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any
from xml.etree.ElementTree import Element

import regex
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from seqdemo.data.formats.formatted_cells import FormattedCell
from seqdemo.data.formats.rows import RawRow, is_filled
from seqdemo.data.formats.table_reading import UncomputedFormula

# XML cannot represent most control characters, so Excel escapes them, as in _x000D_.
ESCAPE_SEQUENCE_PATTERN = regex.compile(r"_x(00[01][0-9A-F]|FFF[EF])_")
_MAX_DENSE_COLUMNS = 256  # further to the right, empty columns are dropped

type _SparseRow = tuple[int, dict[int, Any]]  # the row number, and values by column number


@dataclass(frozen=True)
class SheetContent:
    """The non-blank rows of a worksheet.

    Attributes:
        sparse_rows: Each row's number, and its values by column number.
        column_numbers: The numbers of the columns that the table has.
    """

    sparse_rows: list[_SparseRow]
    column_numbers: list[int]

    def iterate_rows(self) -> Iterator[RawRow]:
        """Yield the rows, each with a cell for every column."""
        for row_number, values in self.sparse_rows:
            yield RawRow(row_number, [values.get(number, "") for number in self.column_numbers])

    def count_uncomputed_formulas(self) -> int:
        """Return the number of formulas whose result the workbook does not store."""
        values = (value for _, row in self.sparse_rows for value in row.values())
        return sum(isinstance(value, UncomputedFormula) for value in values)


class _CellParser(WorkSheetParser):
    """Parses each cell to its column number and the value that it shows."""

    def __init__(self, worksheet: Any, source: Any, has_placeholder_results: bool) -> None:
        workbook = worksheet.parent
        super().__init__(
            source,
            worksheet._shared_strings,
            data_only=True,
            epoch=workbook.epoch,
            date_formats=workbook._date_formats,
            timedelta_formats=workbook._timedelta_formats,
        )
        self._worksheet = worksheet
        self._missing_results = (None, 0) if has_placeholder_results else (None,)

    def parse_cell(self, element: Element) -> Any:
        cell: Any = super().parse_cell(element)
        value = cell["value"]
        formula = element.find(FORMULA_TAG)
        if formula is not None and cell["data_type"] == "n" and value in self._missing_results:
            value = UncomputedFormula(f"={formula.text or '…'}")
        elif isinstance(value, str):
            value = ESCAPE_SEQUENCE_PATTERN.sub(lambda match: chr(int(match[1], 16)), value)
        elif value is None:
            value = ""
        elif not isinstance(value, bool):
            number_format = ReadOnlyCell(self._worksheet, **cell).number_format
            if number_format != "General" or not isinstance(value, int | float):
                value = FormattedCell.from_value(value, number_format)
        return cell["column"], value


def read_worksheet(
    worksheet: Any, has_placeholder_results: bool, max_rows: int | None = None
) -> SheetContent:
    """Read a worksheet of a workbook that is open in read-only mode.

    Args:
        worksheet: The worksheet.
        has_placeholder_results: Whether a formula's stored result of 0 means that it has none.
        max_rows: The number of non-blank rows after which to stop. None to read them all.
    """
    with worksheet._get_source() as source:
        parser = _CellParser(worksheet, source, has_placeholder_results)
        parsed_rows: Iterator[Any] = parser.parse()
        all_rows = (
            (row_number, {number: value for number, value in cells if value != ""})
            for row_number, cells in parsed_rows
        )
        filled_rows = (row for row in all_rows if any(map(is_filled, row[1].values())))
        rows = sorted(islice(filled_rows, max_rows), key=_get_row_number)
    for merged_range in parser.merged_cells.mergeCell if parser.merged_cells else ():
        _fill_merged_range(rows, merged_range.ref)
    used_numbers = {number for _, values in rows for number in values}
    dense_count = max(
        (number for number in used_numbers if number <= _MAX_DENSE_COLUMNS), default=0
    )
    return SheetContent(rows, sorted(used_numbers.union(range(1, dense_count + 1))))


def _get_row_number(row: _SparseRow) -> int:
    return row[0]


def _fill_merged_range(rows: list[_SparseRow], reference: str) -> None:
    """Copy the value of a merged range to each of its non-blank rows, in its first column."""
    column_number, first_row_number, _, last_row_number = range_boundaries(reference)
    if not (column_number and first_row_number and last_row_number):
        return
    start = bisect_left(rows, first_row_number, key=_get_row_number)
    end = bisect_right(rows, last_row_number, key=_get_row_number)
    if start < end and rows[start][0] == first_row_number and column_number in rows[start][1]:
        for _, values in rows[start + 1 : end]:
            values[column_number] = rows[start][1][column_number]
