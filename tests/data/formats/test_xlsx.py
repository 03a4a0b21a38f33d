"""Workbooks: sheets, dimensions, merged cells, formulas and number formats."""

import pickle
import zipfile
from datetime import datetime

import openpyxl
import pytest
import regex

from seqdemo.data.formats.formatted_cells import FormattedCell
from seqdemo.data.formats.reading import read_labeled_dataset, read_rows
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.formats.rows import ReadOptions
from seqdemo.data.records import ClassifiedText
from seqdemo.errors import UserError

ROWS = [
    ("The parcel arrived late", "delivery"),
    ("The box was wet and torn", "delivery"),
    ("I was charged twice", "billing"),
]
EXPECTED_RECORDS = [ClassifiedText(*row) for row in ROWS]


@pytest.fixture
def workbook():
    workbook = openpyxl.Workbook()
    workbook.active.title = "Data"
    for row in [("text", "label"), *ROWS]:
        workbook.active.append(row)
    return workbook


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


def replace_sheet_xml(path, pattern, replacement):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    name = "xl/worksheets/sheet1.xml"
    members[name], replacement_count = regex.subn(pattern, replacement, members[name])
    assert replacement_count
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def read_dataset(path, **options):
    return read_labeled_dataset(path, ReadOptions("classify", **options), lenient=True)


def test_ignores_stale_dimension(workbook, path):
    workbook.save(path)
    replace_sheet_xml(path, r'<dimension ref="[^"]*"', '<dimension ref="A1"')
    assert read_dataset(path).records == EXPECTED_RECORDS


@pytest.mark.parametrize(("value", "skipped_rows"), [(None, {}), ("x", {"row 1048576": "no_text"})])
def test_reads_distant_cell_sparsely(workbook, path, value, skipped_rows):
    workbook.active.cell(1_048_576, 16_384, value).number_format = "0.00"
    workbook.save(path)
    dataset = read_dataset(path)
    assert (dataset.records, dataset.skipped_rows) == (EXPECTED_RECORDS, skipped_rows)
    assert len(dataset.layout.columns) <= 3


def test_merged_label_applies_to_each_row(workbook, path):
    worksheet = workbook.active
    worksheet.insert_rows(1)
    worksheet["A1"] = "Complaints"
    worksheet.merge_cells("A1:B1")
    worksheet.merge_cells("B3:B4")
    workbook.save(path)
    dataset = read_dataset(path)
    assert dataset.records == EXPECTED_RECORDS
    assert [note.code for note in dataset.notes] == ["tables.rows_above_header"]


def test_skips_hidden_and_cover_sheets_and_names_them(workbook, path):
    hidden_sheet = workbook.create_sheet("Old", 0)
    hidden_sheet.append(("text", "label"))
    hidden_sheet.append(("Outdated", "none"))
    hidden_sheet.sheet_state = "hidden"
    workbook.create_sheet("Cover", 1).append(["This workbook lists the complaints of March."])
    workbook.create_sheet("Empty")
    workbook.active = 2
    workbook.save(path)
    dataset = read_dataset(path)
    assert (dataset.records, dataset.layout.sheet) == (EXPECTED_RECORDS, "Data")
    assert "not 'Old', 'Cover'." in dataset.notes[0]
    assert read_dataset(path, sheet="old").records == [ClassifiedText("Outdated", "none")]
    with pytest.raises(UserError, match=r"'New'.*'Data'") as error_info:
        read_dataset(path, sheet="New")
    assert error_info.value.code == "tables.unknown_sheet"


@pytest.mark.parametrize("stored_result", ["<v/>", "<v>0</v>"])
def test_reports_formula_without_result(workbook, path, stored_result):
    workbook.active.append(("=A2&A3", "delivery"))
    workbook.save(path)
    replace_sheet_xml(path, r"</f><v></v>", f"</f>{stored_result}")
    dataset = read_dataset(path)
    assert dataset.records == EXPECTED_RECORDS
    assert "row 5: the formula '=A2&A3'" in dataset.notes[-1]


def test_reads_stored_formula_result(workbook, path):
    workbook.active.append(("=A2", "delivery"))
    workbook.save(path)
    replace_sheet_xml(path, r"><f>A2</f><v></v>", ' t="str"><f>A2</f><v>Late</v>')
    assert read_dataset(path).records[-1] == ClassifiedText("Late", "delivery")


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (501, "00000", "00501"),
        (0.125, "0.0%", "12.5%"),
        (0.07, "0%", "7%"),
        (4.857, "0.0", "4.857"),
        (4.5, "0.00", "4.50"),
        (1012345678, r"000\-0000\-0000", "010-1234-5678"),
        (1234567, '#,##0"원"', "1,234,567원"),
        (-1234.5, "[$$-409]#,##0.00_);[Red]\\([$$-409]#,##0.00\\)", "($1,234.50)"),
        (-3, "0;[Red]0", "-3"),
        (1500, "0.00E+00", "1500"),
        (7, "@", "7"),
        (datetime(2026, 3, 5), "mm-dd-yy", "2026-03-05"),
        (datetime(2026, 3, 5, 9, 30), "yyyy-mm-dd h:mm", "2026-03-05 09:30:00"),
    ],
)
def test_formats_cell_without_rounding(value, number_format, expected):
    assert FormattedCell.from_value(value, number_format) == expected


def test_exports_keep_formatted_cells(workbook, path, tmp_path):
    cells = [(501, "00000"), (-0.125, "0.0%"), (datetime(2026, 3, 5), "yyyy/mm/dd"), (7, "General")]
    for column_number, (value, number_format) in enumerate(cells, 3):
        workbook.active.cell(2, column_number, value).number_format = number_format
    workbook.save(path)
    row, *_ = read_rows(path, ReadOptions("classify")).rows
    for filename in ("out.csv", "out.xlsx"):
        write_rows([pickle.loads(pickle.dumps(row.cells))], tmp_path / filename)
    assert (tmp_path / "out.csv").read_text("utf-8").endswith(",00501,-12.5%,2026-03-05,7\n")
    exported_cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2][2:]
    assert [(cell.value, cell.number_format) for cell in exported_cells] == cells


def test_rejects_damaged_sheet(workbook, path):
    workbook.save(path)
    replace_sheet_xml(path, '<c r="A2"', '<c r="2"')
    with pytest.raises(UserError) as error_info:
        read_dataset(path)
    assert error_info.value.code == "formats.invalid_workbook"
