"""`seqdemo predict` with `--input` or `--output`."""

import logging
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path

from tqdm import tqdm

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.cli.input_files import buffer_pipe, log_row_error, scan_input
from seqdemo.cli.predict_text import format_result, predict_text
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.errors import Message, UserError
from seqdemo.i18n import get_translator
from seqdemo.inference.batch.exports import ResultExporter, serialize_result
from seqdemo.inference.batch.input_table import ResultRow
from seqdemo.inference.batch.pipeline import process_table
from seqdemo.inference.label_names import get_model_translator
from seqdemo.inference.model import Model
from seqdemo.inference.results import Result
from seqdemo.models.engines import distributed
from seqdemo.progress import ProgressCallback, ignore_progress

log = logging.getLogger("seqdemo")


def write_result_rows(model: Model, arguments: Namespace) -> None:
    """Write the predictions to `--output`, or print them: as text in a terminal, else as JSON."""
    input_path = arguments.input
    output_path = arguments.output
    if not distributed.is_main_process():
        if input_path:
            _, rows = _predict_file(model, input_path, arguments, ignore_progress)
            for _row in rows:  # computes this rank's shard of each chunk; rank 0 writes the rows
                pass
        return
    input_context = buffer_pipe(input_path) if input_path else nullcontext()
    with show_progress_bar() as progress, input_context as buffered_path:
        if buffered_path:
            exporter, rows = _predict_file(model, buffered_path, arguments, progress)
        else:
            exporter, rows = _create_text_rows(model, arguments, progress)
        rows = _log_row_notices(model, rows)
        if output_path:
            translator = get_model_translator(get_translator("en"), model.card)
            exporter.write(rows, output_path, translator, interface="cli")
        elif sys.stdout.isatty():
            for row in rows:
                _print_row(row)
        else:
            for row in rows:
                print(format_json_line(serialize_result(row)))


def _create_text_rows(
    model: Model, arguments: Namespace, progress: ProgressCallback
) -> tuple[ResultExporter, Iterable[ResultRow]]:
    if arguments.text2 is None:
        cells = {"text": arguments.text}
    else:
        cells = {"sentence1": arguments.text, "sentence2": arguments.text2}

    def generate_rows() -> Iterator[ResultRow]:
        record, extra_fields = predict_text(model, arguments, progress)
        yield ResultRow("1", cells, record=record, extra_fields=extra_fields)

    return ResultExporter(model.card.task, model.card.name, list(cells), False), generate_rows()


def _predict_file(
    model: Model, path: Path, arguments: Namespace, progress: ProgressCallback
) -> tuple[ResultExporter, Iterable[ResultRow]]:
    if arguments.why:
        raise UserError("cli.why_requires_text")
    if arguments.query is not None:
        mode = "rank"
    elif arguments.duplicates is not None:
        mode = "duplicates"
    else:
        mode = model.card.task
    table = scan_input(path, arguments, mode, progress)
    exporter = ResultExporter.from_table(table, model.card.name)
    return exporter, process_table(model, table, progress, arguments.query, arguments.duplicates)


def _log_row_notices(model: Model, rows: Iterable[ResultRow]) -> Iterator[ResultRow]:
    """Yield `rows`, logging each error as it occurs, and each distinct note at the end."""
    note_counts = Counter[str | None]()
    for row in rows:
        if row.record:
            note_counts[Result(row.record, model.card).note()] += 1
        else:
            log_row_error(row)
            note_counts[Message("cli.unreadable_row")] += 1
        yield row
    total = note_counts.total()
    for note, count in note_counts.items():
        if note and total == 1:
            log.warning("%s", note)
        elif note:
            log.warning("%s", Message("cli.note_count", count=count, total=total, note=note))


def _print_row(row: ResultRow) -> None:
    if row.record:
        source_lines = [strip_control_characters(f"{row.location}:")] if row.source else []
        tqdm.write("\n".join([*source_lines, format_result(row.record, row.extra_fields)]))
