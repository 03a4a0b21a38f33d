"""`seqdemo predict` for one text or pair."""

import logging
import sys
from argparse import Namespace
from typing import Any

from seqdemo.cli.formatting import format_record, strip_control_characters
from seqdemo.cli.progress_bar import show_progress_bar
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.records import Record
from seqdemo.inference.model import Model
from seqdemo.inference.results import Result
from seqdemo.progress import ProgressCallback

log = logging.getLogger("seqdemo")


def print_prediction(model: Model, arguments: Namespace) -> None:
    """Print the result: as text in a terminal, and otherwise as JSON."""
    with show_progress_bar() as progress:
        record, extra_fields = predict_text(model, arguments, progress)
    if sys.stdout.isatty():
        print(format_result(record, extra_fields))
    else:
        print(format_json_line(record.to_dict() | extra_fields))
    if note := Result(record, model.card).note():
        log.warning("%s", note)


def predict_text(
    model: Model, arguments: Namespace, progress: ProgressCallback
) -> tuple[Record, dict[str, Any]]:
    """Return the record for the text or pair in `arguments`, and the fields that `--why` adds."""
    texts = [text for text in (arguments.text, arguments.text2) if text is not None]
    record = model(*texts, progress=progress).record
    return record, {"why": model.explain(*texts).to_dict()} if arguments.why else {}


def format_result(record: Record, extra_fields: dict[str, Any]) -> str:
    """Return the lines of `record` for a terminal, followed by one for each extra field."""
    extra_lines = (
        strip_control_characters(f"  {name} {format_json_line(value)}")
        for name, value in extra_fields.items()
    )
    return "\n".join([format_record(record), *extra_lines])
