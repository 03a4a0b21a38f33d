"""Reading of the input files of a command, with its notices on standard error."""

import logging
import shutil
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from seqdemo.cli.formatting import strip_control_characters
from seqdemo.cli.options import build_read_options
from seqdemo.data.formats.reading import LabeledDataset, read_labeled_dataset
from seqdemo.data.formats.rows import TableLayout
from seqdemo.errors import Message, UserError
from seqdemo.inference.batch.input_table import InputTable, ResultRow
from seqdemo.models.engines import distributed
from seqdemo.progress import ProgressCallback

log = logging.getLogger("seqdemo")


@contextmanager
def buffer_pipe(path: Path) -> Iterator[Path]:
    """Yield `path`, or a temporary copy if it is a pipe: inferring the layout rereads its start."""
    if not path.exists() or path.is_file() or path.is_dir():
        yield path
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        copy_path = Path(temporary_directory, path.name)
        with path.open("rb") as pipe, copy_path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield copy_path


def scan_input(
    path: Path,
    arguments: Namespace,
    task: str,
    progress: ProgressCallback,
    excluded_paths: Sequence[Path] = (),
) -> InputTable:
    """Call `read_input`, and log how the input is read."""
    table = read_input(path, arguments, task, progress, excluded_paths)
    if distributed.is_main_process():
        log_input(arguments.input, table)
    return table


def read_input(
    path: Path,
    arguments: Namespace,
    task: str,
    progress: ProgressCallback,
    excluded_paths: Sequence[Path] = (),
) -> InputTable:
    """Scan `path` for `task`.

    Args:
        path: `arguments.input`, or its buffered copy.
        arguments: The table options, and `output`, which is never read as part of a directory.
        task: The name of a task or list operation.
        progress: Receives the fraction of files read.
        excluded_paths: Other files to skip in a directory.
    """
    options = build_read_options(arguments, task, labeled=False)
    options = replace(options, max_bytes=None, max_rows=None)
    output_paths = [arguments.output] if arguments.output else []
    table = InputTable.scan(path, options, progress, [*output_paths, *excluded_paths])
    if arguments.output and not table.row_count:
        raise UserError("tables.empty_input", path=arguments.input, output_path=arguments.output)
    return table


def read_training_dataset(
    path: Path,
    arguments: Namespace,
    task: str,
    mapping: dict[str, str] | None = None,
    require_spans: bool = True,
) -> LabeledDataset:
    """Read the labeled file `path` as `read_labeled_dataset` does, and log its layout and notes."""
    options = build_read_options(arguments, task)
    dataset = read_labeled_dataset(path, options, mapping=mapping, require_spans=require_spans)
    log_table_layout(path, dataset.layout)
    for note in dataset.notes:
        log.warning("%s", strip_control_characters(note))
    return dataset


def log_table_layout(path: Path, layout: TableLayout) -> None:
    """Log how `path` is read, if it is a table."""
    if layout.header_row is not None:
        log.info("%s", Message("tables.layout", path=path, phrases=layout.describe()))


def log_input(path: Path, table: InputTable) -> None:
    """Log the layouts and notes of `table`, which was read from `path`."""
    log_table_layout(path, table.layout)
    for source in table.sources:
        if source.layout:
            log_table_layout(Path(strip_control_characters(source.name)), source.layout)
    for note in table.notes:
        log.warning("%s", strip_control_characters(note))


def log_row_error(row: ResultRow) -> None:
    """Log the location of the invalid `row`, and the cause."""
    log.warning("%s", strip_control_characters(f"{row.location}: {row.error_message}"))
