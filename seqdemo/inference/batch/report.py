"""Batch results as table cells for the page, and as a self-contained HTML report."""

import shutil
import tempfile
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import NamedTuple, TextIO

from seqdemo.data.number_formats import format_probability, format_similarity
from seqdemo.data.records import SentencePair, TaggedText
from seqdemo.data.result_types import ListOperation, get_result_type
from seqdemo.errors import Interface, Message, format_message
from seqdemo.file_io import wrap_write_errors, write_atomically
from seqdemo.i18n import Translator
from seqdemo.inference import record_rendering, rendering
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.batch.summary import BatchSummary
from seqdemo.inference.templating import render_macro

_ROWS_PER_MACRO_CALL = 32  # amortizes the overhead of a call, with little memory


def build_header(operation: str, columns: list[str], translator: Translator) -> list[str]:
    """Return the header for `build_cells`. `operation` names a task or a list operation."""
    header = [translator("where"), *columns, translator("result")]
    if not isinstance(get_result_type(operation), ListOperation):
        header.append(translator("confidence"))
    return header


def build_cells(
    row: ResultRow,
    operation: str,
    columns: list[str],
    translator: Translator,
    interface: Interface = "page",
) -> list[object]:
    """Return the location, the input `columns`, the result and the confidence of `row`."""
    record = row.record
    location = _translate_message(row.location, translator, interface)
    cells = [row.cells.get(name, "") for name in columns]
    if not record:
        reason = _translate_message(row.error_message or "", translator, interface)
        return [location, *cells, rendering.render_note(reason, "error")]
    if isinstance(record, SentencePair) and isinstance(get_result_type(operation), ListOperation):
        return [location, *cells, _format_list_result(row, record, translator)]
    if isinstance(record, TaggedText):
        # The result shows the text, so an arrow replaces it in the input cell.
        cells = ["→" if cell == record.text else cell for cell in cells]
    confidence = format_probability(row.confidence) if row.has_confidence else ""
    summary = record_rendering.render_record_summary(record, translator)
    return [location, *cells, summary, confidence]


def _translate_message(message: str, translator: Translator, interface: Interface = "page") -> str:
    if not isinstance(message, Message):
        return message
    return format_message(message.code, message.parameters, translator.language, interface)


def _format_list_result(row: ResultRow, pair: SentencePair, translator: Translator) -> str:
    text = "–" if pair.similarity is None else f"{format_similarity(pair.similarity)} / 5"
    if location := row.extra_fields.get("duplicate_of"):
        location = _translate_message(location, translator)
        text += f" · {translator('duplicate_of', location=location, text=pair.sentence1)}"
    rank = row.extra_fields.get("rank")
    return f"#{rank} · {text}" if rank else text


class Section(NamedTuple):
    """The `rows` of one analysis in a report. `operation` names its task or list operation."""

    rows: Iterable[ResultRow]
    operation: str
    translator: Translator


def write_report(
    sections: Iterable[Section],
    title: str,
    columns: list[str],
    path: Path,
    interface: Interface = "page",
) -> None:
    """Write `sections` atomically to an HTML file with inline styles and no script.

    Row errors name the options of `interface`.

    Raises:
        UserError: `path` cannot be written.
    """
    stylesheet = rendering.load_result_stylesheet()
    with (
        wrap_write_errors(path),
        write_atomically(path) as temporary_path,
        temporary_path.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.write(render_macro("batch_report", "start", title=title, stylesheet=stylesheet))
        for section in sections:
            _write_section(section, columns, file, path.parent, interface)


def _write_section(
    section: Section, columns: list[str], file: TextIO, spool_directory: Path, interface: Interface
) -> None:
    """The summary precedes the rows but depends on all of them, so they are spooled first."""
    rows, operation, translator = section
    summary = BatchSummary(operation)
    with tempfile.TemporaryFile(
        "w+", encoding="utf-8", errors="replace", dir=spool_directory
    ) as spool:
        for chunk in batched(rows, _ROWS_PER_MACRO_CALL):
            for row in chunk:
                summary.add(row)
            cell_rows = [
                build_cells(row, operation, columns, translator, interface) for row in chunk
            ]
            spool.write(render_macro("batch_report", "rows", cell_rows=cell_rows))
        spool.seek(0)
        summary_html = summary.render_html(translator)
        header = build_header(operation, columns, translator)
        file.write(render_macro("batch_report", "section", summary=summary_html, header=header))
        shutil.copyfileobj(spool, file)
        file.write(render_macro("batch_report", "end"))
