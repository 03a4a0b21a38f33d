"""The result of one analysis of the uploaded files: its storage, summary and preview."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace

from markupsafe import Markup

from seqdemo.data.documents.collection import SOURCE_COLUMN
from seqdemo.data.records import TaggedText
from seqdemo.data.result_types import ListOperation, get_result_type
from seqdemo.data.spans import truncate_record
from seqdemo.data.spooling import Spool
from seqdemo.errors import Message
from seqdemo.i18n import Translator
from seqdemo.inference import rendering
from seqdemo.inference.batch import report
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.batch.summary import BatchSummary
from seqdemo.ui.components.editors.references import get_label_translator
from seqdemo.ui.events import localize_message
from seqdemo.ui.gradio_compat import raise_if_abandoned

_MAX_LISTED_ERRORS = 200
_MAX_PREVIEW_ROWS = 20
_MAX_PREVIEW_COLUMNS = 6  # a later column is shown only if it holds the input text
_MAX_CELL_CHARACTERS = 200
_PREVIEW_TITLE_KEYS: dict[object, str] = {
    ListOperation.RANK: "preview_rank",
    ListOperation.DUPLICATES: "preview_duplicates",
}


class AnalysisResult:
    """The outcome of analyzing `table`. The rows are on disk, and only aggregates in memory.

    Attributes:
        table: The input.
        model_reference: The model or typed topics that predicted, possibly a language router.
        rows: All rows, in file order.
    """

    def __init__(self, table: InputTable, model_reference: str, rows: Iterable[ResultRow]) -> None:
        self.table = table
        self.model_reference = model_reference
        self.rows = Spool[ResultRow]()
        self._summary = BatchSummary(self.operation)
        self._errors: list[tuple[str, Message]] = []
        preview_candidates = []
        for index, row in enumerate(rows):
            self.rows.append(row)
            self._summary.add(row)
            if row.error_message and len(self._errors) < _MAX_LISTED_ERRORS:
                self._errors.append((row.location, row.error_message))
            # Only a duplicate search has `duplicate_of`, and only a ranking has `rank`.
            if row.extra_fields.get("duplicate_of", True):
                rank = row.extra_fields.get("rank") or table.row_count + 1
                preview_candidates.append((rank, index))
        self._preview_indexes = [
            index for _, index in heapq.nsmallest(_MAX_PREVIEW_ROWS, preview_candidates)
        ]

    @property
    def operation(self) -> str:
        """What was computed: a task's name, "rank" or "duplicates"."""
        return self.table.read_options.task

    def stream_rows(self) -> Iterator[ResultRow]:
        """Yield all rows. Raise `UserError` if the page that asked for them is closed first."""
        for row in self.rows:
            raise_if_abandoned()
            yield row

    def render_summary(self, translator: Translator) -> Markup:
        """Render the row counts and the aggregate charts."""
        return self._summary.render_html(get_label_translator(self.model_reference, translator))

    def render_errors(self, translator: Translator) -> Markup:
        """Render the first rows that could not be read. It is empty if there are none."""
        if not self._errors:
            return Markup()
        errors = [[localize_message(text, translator) for text in error] for error in self._errors]
        title_key = "invalid_rows" if len(errors) < self.table.error_count else "all_invalid_rows"
        heading = rendering.render_heading(translator(title_key, shown=len(errors)))
        return heading + rendering.render_table([], errors)

    def render_preview(self, translator: Translator) -> Markup:
        """Render a table of the first results. It is empty if there are none."""
        if not self._preview_indexes:
            return Markup()
        translator = get_label_translator(self.model_reference, translator)
        rows = [self.rows[index] for index in self._preview_indexes]
        columns = self._select_columns(rows)
        header = report.build_header(self.operation, columns, translator)
        body = [self._build_cells(row, columns, translator) for row in rows]
        default_key = "preview_rows" if len(rows) < len(self.rows) else "all_rows"
        title_key = _PREVIEW_TITLE_KEYS.get(get_result_type(self.operation), default_key)
        heading = rendering.render_heading(translator(title_key, shown=len(rows)))
        return heading + rendering.render_table(header, body, "sq-rows")

    def _select_columns(self, rows: list[ResultRow]) -> list[str]:
        """Return the input columns to preview, except those that other cells of `rows` repeat."""
        text_columns = {*self.table.layout.texts, "text"}
        tagged_rows = [row for row in rows if isinstance(row.record, TaggedText)]
        repeated_columns = {
            name
            for name in text_columns
            if tagged_rows and all(row.cells.get(name) == row.model_input for row in tagged_rows)
        }
        if self.table.sources:  # a row's location names its file
            repeated_columns.add(SOURCE_COLUMN)
        return [
            name
            for index, name in enumerate(self.table.columns)
            if (index < _MAX_PREVIEW_COLUMNS or name in text_columns)
            and name not in repeated_columns
        ]

    def _build_cells(self, row: ResultRow, columns: list[str], translator: Translator) -> list[str]:
        row = replace(row, record=row.record and truncate_record(row.record))
        return [
            cell
            if isinstance(cell, Markup)
            else rendering.truncate_text(str(cell), _MAX_CELL_CHARACTERS)
            for cell in report.build_cells(row, self.operation, columns, translator)
        ]
