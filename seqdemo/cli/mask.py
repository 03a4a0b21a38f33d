"""`seqdemo mask`: replace the personal data in a text or a file with placeholders."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.cli.input_files import buffer_pipe, log_input, log_row_error, read_input
from seqdemo.cli.options import check_input_arguments
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.formats.rows import LayoutError, format_text_column
from seqdemo.errors import Message
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.inference.loading import load_model
from seqdemo.inference.masking import rows as masked_rows
from seqdemo.inference.masking.error_masking import mask_errors
from seqdemo.inference.masking.masker import Masker
from seqdemo.inference.masking.scanning import MASKING_MODEL, scan_table, scan_texts
from seqdemo.inference.masking.value_types import MASK_TYPES, parse_mask_types
from seqdemo.progress import ProgressCallback

log = logging.getLogger("seqdemo")

_TEXT_COLUMN_OPTION = "--text-column"


def run_command(arguments: Namespace) -> None:
    """Write the masked rows to `--output`, or print their texts. Notices are masked too."""
    input_path = arguments.input
    output_path = arguments.output
    check_input_arguments(arguments)
    if output_path:
        masked_rows.check_output_suffix(output_path)
    types = MASK_TYPES if arguments.types is None else parse_mask_types(arguments.types)
    model = load_model(MASKING_MODEL)
    with show_progress_bar() as progress:
        if input_path is None:
            text = arguments.text
            masker = scan_texts([text], model, progress, types)
            _write_rows(masker, [ResultRow("1", {"text": text}, text)], ["text"], False, arguments)
            return
        with buffer_pipe(input_path) as path:
            with mask_errors(types):
                table = _read_table(path, arguments, model.card.task, progress)
            masker = scan_table(table, model, progress, types)
            masked_table = masked_rows.mask_table(masker, table)
            log_input(masked_table.path, masked_table)
            has_errors = table.error_count > 0
            _write_rows(masker, table.read_rows(), masked_table.columns, has_errors, arguments)


def _read_table(
    path: Path, arguments: Namespace, task: str, progress: ProgressCallback
) -> InputTable:
    """Scan `path`. If the output has all columns, it does not matter which one is the text."""
    if not arguments.output or arguments.output.suffix.lower() == ".txt":
        return read_input(path, arguments, task, progress)
    try:
        table = read_input(path, arguments, task, progress)
    except LayoutError as error:
        if arguments.text_column or not error.layout.columns:
            raise
        text_column = format_text_column([next(iter(error.layout.columns))])
        arguments = Namespace(**vars(arguments) | {"text_column": text_column})
        table = read_input(path, arguments, task, progress)
    notes = [note for note in table.notes if _TEXT_COLUMN_OPTION not in note]
    return replace(table, notes=notes)


def _write_rows(
    masker: Masker,
    input_rows: Iterable[ResultRow],
    columns: list[str],
    has_errors: bool,
    arguments: Namespace,
) -> None:
    rows = _mask_rows(masker, input_rows)
    if path := arguments.output:
        masked_rows.export_rows(rows, columns, has_errors, path)
        if (name := masker.mask_text(path.name)) != path.name:
            log.warning("%s", Message("masking.output_name_has_value", name=name))
    elif sys.stdout.isatty():
        for row in rows:
            lines = str(row.model_input or "").splitlines()
            tqdm.write("\n".join(map(strip_control_characters, lines)))
    else:
        for row in rows:
            print(format_json_line(masked_rows.serialize_masked_row(row)))


def _mask_rows(masker: Masker, rows: Iterable[ResultRow]) -> Iterator[ResultRow]:
    for row in rows:
        masked_row = masked_rows.mask_row(masker, row)
        if masked_row.error_message:
            log_row_error(masked_row)
        yield masked_row
