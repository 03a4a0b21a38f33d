"""JSON Lines and JSON arrays, whose items are objects, training pairs or bare strings."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import regex

from seqdemo.data.formats.object_rows import build_object_row, build_object_stream, extract_objects
from seqdemo.data.formats.rows import (
    ReadOptions,
    RowStream,
    SourceRow,
    create_line_location,
    create_row_location,
)
from seqdemo.data.formats.streams import (
    MAX_FILE_BYTES,
    SURROGATE_PATTERN,
    check_size,
    get_format_suffix,
    read_lines,
)
from seqdemo.errors import Message, UserError

_VALUE_START_PATTERN = regex.compile(r"[^\s\ufeff]")
_DECODER = json.JSONDecoder()


def read_json_records(path: Path, options: ReadOptions) -> RowStream:
    """Stream JSON Lines, or load a JSON document. The first line determines which it is."""
    first_line = next((line.strip() for line in read_lines(path) if line.strip()), "")
    is_json_lines = not first_line.startswith("[") and (
        first_line.endswith("}") or (get_format_suffix(path) != ".json" and first_line != "{")
    )
    read_rows = _read_json_lines if is_json_lines else _read_json_document
    return build_object_stream(read_rows(path, options), options)


def _read_json_lines(path: Path, options: ReadOptions) -> Iterator[SourceRow]:
    row_count = 0
    for line_number, line in enumerate(read_lines(path), 1):
        line_location = create_line_location(line_number)
        try:
            values = _parse_objects(line, options)
        except (ValueError, RecursionError) as error:
            yield SourceRow(line_location, {}, {}, _describe_json_error(error))
            continue
        for value in values:
            row_count += 1
            # A line number does not identify one of several rows on the line.
            location = line_location if len(values) == 1 else create_row_location(row_count)
            yield build_object_row(location, value, options)


def _read_json_document(path: Path, options: ReadOptions) -> Iterator[SourceRow]:
    check_size(path, MAX_FILE_BYTES)
    text = "".join(read_lines(path))
    try:
        values = _parse_objects(text, options)
    except (ValueError, RecursionError) as error:
        raise UserError(
            "formats.invalid_row",
            path=path,
            location=create_line_location(getattr(error, "lineno", 1)),
            reason=_describe_json_error(error),
        ) from error
    return (
        build_object_row(create_row_location(row_number), value, options)
        for row_number, value in enumerate(values, 1)
    )


def _describe_json_error(error: Exception) -> Message:
    return Message("formats.invalid_json", reason=str(getattr(error, "msg", error)))


def _parse_objects(text: str, options: ReadOptions) -> list[Any]:
    """Parse concatenated JSON values, and return the rows in them."""
    values = []
    position = 0
    while match := _VALUE_START_PATTERN.search(text, position):
        value, position = _DECODER.raw_decode(text, match.start())
        values += extract_objects(value, options)
    return values


def format_json_line(value: Any) -> str:
    """Serialize `value` as one line of JSON that can be encoded as UTF-8.

    Non-ASCII text is kept, except lone surrogates. Other types, such as a workbook's dates,
    become strings.
    """
    line = json.dumps(value, ensure_ascii=False, default=str)
    return SURROGATE_PATTERN.sub(lambda match: f"\\u{ord(match[0]):x}", line)


def write_json_lines(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """Write one JSON object per line."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(format_json_line(row) + "\n" for row in rows)


def write_json_array(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """Stream `rows` into a JSON array, one object per line."""
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        file.writelines(
            (",\n" if index else "\n") + format_json_line(row) for index, row in enumerate(rows)
        )
        file.write("\n]\n")
