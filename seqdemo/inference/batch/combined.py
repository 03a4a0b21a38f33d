"""Export several analyses of one input, and optionally its mentions, as one file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seqdemo.data.formats.registry import FORMATS_BY_SUFFIX, RowType, write_rows
from seqdemo.data.formats.xlsx import write_workbook
from seqdemo.errors import UserError
from seqdemo.i18n import Translator
from seqdemo.inference.batch import exports, report
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.mentions.table import MentionTable

ROWS_SHEET = "Rows"
MENTIONS_SHEET = "Mentions"


@dataclass(frozen=True)
class Analysis:
    """The results of one model on an input.

    Attributes:
        name: The prefix of its columns, and its key in JSON.
        operation: The name of the task or `ListOperation`.
        rows: One result for each row of the input, in order.
        translator: The language and the label names of an HTML report.
    """

    name: str
    operation: str
    rows: Iterable[ResultRow]
    translator: Translator


def get_combined_suffixes(operations: Sequence[str]) -> list[str]:
    """Return the suffixes that can hold the results of all `operations` at once."""
    suffixes = exports.get_export_suffixes(operations[0])
    return [suffix for suffix in suffixes if len(operations) == 1 or not _is_token_format(suffix)]


def _is_token_format(suffix: str) -> bool:
    return suffix in FORMATS_BY_SUFFIX and FORMATS_BY_SUFFIX[suffix].row_type is RowType.TAGGED


def write_analyses(
    table: InputTable,
    analyses: Sequence[Analysis],
    path: Path,
    title: str,
    mentions: MentionTable | None = None,
) -> None:
    """Write the `analyses` of `table` atomically, in the format that the suffix of `path` selects.

    Args:
        table: The input.
        analyses: At least one. A single one has the columns that `ResultExporter` writes.
        path: The destination.
        title: The title of an HTML report, which has a section for each analysis.
        mentions: The content of a workbook's second sheet. Other formats omit it.

    Raises:
        UserError: The path or format is unusable, or the format cannot represent a value.
    """
    suffix = path.suffix.lower()
    suffixes = get_combined_suffixes([analysis.operation for analysis in analyses])
    if suffix not in suffixes:
        raise UserError("formats.unsupported_export_format", path=path, suffixes=suffixes)
    if suffix == ".xlsx" and mentions is not None:
        rows = build_tabular_rows(table, analyses)
        write_workbook({ROWS_SHEET: rows, MENTIONS_SHEET: mentions.to_rows()}, path)
    elif len(analyses) == 1:
        [analysis] = analyses
        exporter = exports.ResultExporter(
            analysis.operation, title, table.columns, table.error_count > 0
        )
        exporter.write(analysis.rows, path, analysis.translator)
    elif suffix == exports.REPORT_SUFFIX:
        sections = [report.Section(item.rows, item.operation, item.translator) for item in analyses]
        report.write_report(sections, title, table.columns, path)
    elif FORMATS_BY_SUFFIX[suffix].row_type is RowType.NESTED:
        write_rows(_build_nested_rows(analyses), path)
    else:
        write_rows(build_tabular_rows(table, analyses), path)


def build_tabular_rows(table: InputTable, analyses: Sequence[Analysis]) -> Iterator[dict[str, Any]]:
    """Yield the input columns, followed by the result columns of each analysis."""
    result_columns = [
        exports.ResultColumn(
            _name_column(analysis.name, field) if len(analyses) > 1 else field, field, index
        )
        for index, analysis in enumerate(analyses)
        for field in exports.get_result_fields(analysis.operation)
    ]
    row_groups = zip(*(analysis.rows for analysis in analyses), strict=True)
    return exports.tabulate_results(
        row_groups, table.columns, result_columns, table.error_count > 0
    )


def _name_column(analysis_name: str, field: str) -> str:
    return field if field == analysis_name else f"{analysis_name}_{field}"


def _build_nested_rows(analyses: Sequence[Analysis]) -> Iterator[dict[str, Any]]:
    """Yield each row's cells with one record per analysis, or with its error."""
    for rows in zip(*(analysis.rows for analysis in analyses), strict=True):
        if rows[0].record is None:
            result = exports.serialize_result(rows[0])
        else:
            pairs = zip(analyses, rows, strict=True)
            result = {analysis.name: exports.serialize_result(row) for analysis, row in pairs}
        yield exports.merge_result(rows[0].cells, result)
