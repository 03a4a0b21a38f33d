"""Validation and conversion of the options that several commands share."""

import logging
import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from seqdemo.data.formats.rows import ReadOptions
from seqdemo.errors import Message, UserError

log = logging.getLogger("seqdemo")


def check_input_arguments(arguments: Namespace) -> None:
    """Raise `UserError` unless there is either a `text`, or an `input` that is not the `output`."""
    if (arguments.text is None) == (arguments.input is None):
        raise UserError("cli.text_or_input")
    # On Python 3.12, `Path.is_file` raises for a text that is too long to be a file name.
    if arguments.text and os.path.isfile(arguments.text):  # noqa: PTH113
        log.warning("%s", Message("cli.text_is_file_name"))
    check_output_is_not_input(arguments.output, arguments.input)


def check_output_is_not_input(output_path: Path | None, input_path: Path | None) -> None:
    """Raise `UserError` if both paths name one file, even by different case or through a link."""
    with suppress(OSError):  # either file may not exist
        if output_path and input_path and output_path.samefile(input_path):
            raise UserError("cli.output_is_input", path=input_path)


def build_read_options(arguments: Namespace, task: str, labeled: bool = True) -> ReadOptions:
    """Return the `ReadOptions` for `task`, with the layout that `arguments` selects."""
    return ReadOptions(
        task,
        labeled,
        text_column=arguments.text_column,
        label_column=arguments.label_column,
        header_row=arguments.header_row,
        sheet=arguments.sheet,
    )


def parse_label_mapping(arguments: Namespace) -> dict[str, str]:
    """Return the `--map LABEL=OTHER` options as a dictionary."""
    mapping = {}
    for option in arguments.map:
        label, separator, target = option.partition("=")
        if not separator:
            raise UserError("cli.invalid_mapping", value=option)
        mapping[label] = target
    return mapping
