"""Export results, together with the input columns, in any writable format or as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from seqdemo.data.documents.collection import SOURCE_COLUMN
from seqdemo.data.formats.registry import (
    FORMATS_BY_SUFFIX,
    RowType,
    get_writable_suffixes,
    write_rows,
)
from seqdemo.data.formats.rows import normalize_column_name
from seqdemo.data.records import SentencePair, TaggedText, get_input_texts
from seqdemo.data.result_types import ListOperation, ResultType, get_output_type, get_result_type
from seqdemo.data.task_spec import OutputType
from seqdemo.errors import Interface, UserError
from seqdemo.i18n import Translator
from seqdemo.inference.batch import report
from seqdemo.inference.batch.input_table import InputTable, ResultRow

REPORT_SUFFIX = ".html"
_RESULT_COLUMNS: dict[ResultType, tuple[str, ...]] = {
    OutputType.ENTITY_SPANS: ("entities", "confidence", "spans"),
    OutputType.SENTENCE_LABELS: ("sections", "confidence", "spans"),
    OutputType.WORD_TAGS: ("tags", "confidence", "spans", "sentences"),
    OutputType.TEXT_LABEL: ("label", "confidence", "unsure", "scores"),
    OutputType.PAIR_RELATION: ("similarity", "label", "confidence", "scores"),
    ListOperation.RANK: ("similarity", "rank"),
    ListOperation.DUPLICATES: ("similarity", "closest", "duplicate_of"),
}
_SPAN_LIST_COLUMNS = ("entities", "sections", "tags")
_INPUT_FIELDS = ("text", "sentence1", "sentence2", SOURCE_COLUMN)


@dataclass(frozen=True)
class ResultExporter:
    """Writes the results of one batch.

    Attributes:
        operation: The name of the task or `ListOperation`.
        title: The title of the HTML report.
        columns: The names of the input columns.
        has_errors: Whether any row is invalid, in which case a table has an `error` column.
    """

    operation: str
    title: str
    columns: list[str]
    has_errors: bool

    @classmethod
    def from_table(cls, table: InputTable, model_name: str) -> Self:
        """Create the exporter for the results of `table`."""
        title = f"{table.path.name} · {model_name}"
        return cls(table.read_options.task, title, table.columns, table.error_count > 0)

    def write(
        self,
        rows: Iterable[ResultRow],
        path: Path,
        translator: Translator,
        interface: Interface = "page",
    ) -> None:
        """Write `rows` atomically, in the format that the suffix of `path` selects.

        An HTML report is in the language of `translator`, and names the options of `interface`.

        Raises:
            UserError: The path or format is unusable, which is checked before `rows` is consumed,
                or the format cannot represent a value.
        """
        suffix = path.suffix.lower()
        suffixes = get_export_suffixes(self.operation)
        if suffix not in suffixes:
            raise UserError("formats.unsupported_export_format", path=path, suffixes=suffixes)
        if suffix == REPORT_SUFFIX:
            sections = [report.Section(rows, self.operation, translator)]
            report.write_report(sections, self.title, self.columns, path, interface)
        else:
            write_rows(self._convert_rows(rows, FORMATS_BY_SUFFIX[suffix].row_type), path)

    def _convert_rows(self, rows: Iterable[ResultRow], row_type: RowType) -> Iterator[Any]:
        match row_type:
            case RowType.TABULAR:
                columns = [
                    ResultColumn(field, field) for field in get_result_fields(self.operation)
                ]
                return tabulate_results(zip(rows), self.columns, columns, self.has_errors)
            case RowType.NESTED:
                return (merge_result(row.cells, serialize_result(row)) for row in rows)
            case RowType.TAGGED:
                return map(_build_tagged_row, rows)


class ResultColumn(NamedTuple):
    """The column `name`, which holds one `field` of the result of one analysis."""

    name: str
    field: str
    analysis_index: int = 0


def get_result_fields(operation: str) -> tuple[str, ...]:
    """Return the fields that a table shows for `operation`, a task or a list operation."""
    return _RESULT_COLUMNS[get_result_type(operation)]


def tabulate_results(
    row_groups: Iterable[Sequence[ResultRow]],
    input_columns: list[str],
    result_columns: list[ResultColumn],
    has_errors: bool,
) -> Iterator[dict[str, Any]]:
    """Yield a table row for each of `row_groups`, which has one input row's result per analysis.

    The result columns get a prefix if any name clashes with one of `input_columns`.
    """
    if has_errors:
        result_columns = [*result_columns, ResultColumn("error", "error")]
    input_keys = set(map(normalize_column_name, input_columns))
    prefix = ""
    while any(normalize_column_name(prefix + name) in input_keys for name, *_ in result_columns):
        prefix += "predicted_"
    for rows in row_groups:
        results = [serialize_result(row) | _build_display_fields(row) for row in rows]
        yield {name: rows[0].cells.get(name) for name in input_columns} | {
            prefix + name: results[index].get(field) for name, field, index in result_columns
        }


def get_export_suffixes(operation: str) -> list[str]:
    """Return the suffixes that can hold the results of a task or a list operation."""
    return [*get_writable_suffixes(get_output_type(get_result_type(operation))), REPORT_SUFFIX]


def serialize_result(row: ResultRow) -> dict[str, Any]:
    """Return the JSON form of the result of `row`, or of its error."""
    source = {} if row.source is None else {SOURCE_COLUMN: row.source}
    if row.record:
        return source | row.record.to_dict() | row.extra_fields
    return source | {"error": f"{row.location}: {row.error_message}"}


def _build_display_fields(row: ResultRow) -> dict[str, Any]:
    """Return the human-readable fields that tables have in addition to the JSON form."""
    record = row.record
    fields: dict[str, Any] = {"confidence": row.confidence if row.has_confidence else None}
    if isinstance(record, TaggedText):
        span_list = "; ".join(
            f"{record.text[span.start : span.end]} ({span.label})" for span in record.spans
        )
        fields |= dict.fromkeys(_SPAN_LIST_COLUMNS, span_list)
    elif isinstance(record, SentencePair):
        fields["closest"] = record.sentence1
    return fields


def merge_result(cells: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    """Merge cells and result. Result fields keep their names, so clashing cells get a prefix."""
    result_keys = set(map(normalize_column_name, result))
    input_cells = {}
    for name, cell in cells.items():
        if name in _INPUT_FIELDS and result.get(name) == cell:
            input_cells[name] = cell
            continue
        key = name
        while normalize_column_name(key) in result_keys or (key != name and key in cells):
            key = f"input_{key}"
        input_cells[key] = cell
    return input_cells | result


def _build_tagged_row(row: ResultRow) -> tuple[dict[str, Any], TaggedText]:
    """Return the cells other than the text, and the record. An invalid row's record is empty."""
    if not isinstance(row.record, TaggedText):
        return row.cells | serialize_result(row), TaggedText("", [])
    texts = get_input_texts(row.model_input or "")
    return {name: cell for name, cell in row.cells.items() if cell not in texts}, row.record
