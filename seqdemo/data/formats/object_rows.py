"""Rows from the nested objects of JSON and Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from seqdemo.data.formats import label_studio
from seqdemo.data.formats.field_paths import (
    EXTRA_TEXT_KEYS,
    ROW_PATHS,
    TOKEN_KEYS,
    Fields,
    decode_cell,
    find_key,
    normalize_fields,
    select_values,
)
from seqdemo.data.formats.inline_spans import has_inline_spans
from seqdemo.data.formats.rows import ReadOptions, RowStream, SourceRow
from seqdemo.data.formats.token_tags import join_tokens
from seqdemo.errors import Message

_MAX_SAMPLE_ROWS = 10  # searched for valid rows, whose keys are the layout's columns
_WRAPPER_KEYS = {path.partition(".")[0] for path in ROW_PATHS}


def is_training_pair(value: Any) -> bool:
    """Return whether `value` is spaCy's `[text, {annotations}]`, as opposed to two rows."""
    match value:
        case [str(), dict(annotations)]:
            return not any(isinstance(annotation, str) for annotation in annotations.values())
    return False


def extract_objects(value: Any, options: ReadOptions) -> list[Any]:
    """Return the rows in a top-level JSON `value`: its items, those it wraps, or itself."""
    if isinstance(value, list) and not is_training_pair(value):
        return value
    if isinstance(value, dict) and value.keys() & _WRAPPER_KEYS and not label_studio.is_task(value):
        for path in ROW_PATHS:
            if (items := list(select_values(value, path))) and not _has_text(value, options):
                return items
    return _transpose_columns(value, options) or [value]


def _transpose_columns(value: Any, options: ReadOptions) -> list[Fields]:
    """Return the rows of an object of columns, as pandas writes it, or none if `value` is a row."""
    if not isinstance(value, dict):
        return []
    columns = {}
    for name, column in value.items():
        if not isinstance(column, dict | list):
            return []
        columns[name] = column if isinstance(column, dict) else dict(enumerate(column))
    fields = normalize_fields(columns)
    texts = fields.get(find_key(fields, options.text_keys[0]) or "", {})
    # Unlike the tokens of one row, most texts have several words.
    has_texts = 2 * sum(len(str(text).split()) > 1 for text in texts.values()) > len(texts)
    if not has_texts or any(column.keys() != texts.keys() for column in columns.values()):
        return []
    return [{name: column[index] for name, column in columns.items()} for index in texts]


def build_object_row(location: Message, value: Any, options: ReadOptions) -> SourceRow:
    """Return the row of an object, a spaCy training pair or a bare string."""
    if isinstance(value, dict):
        cells = value
    elif is_training_pair(value):
        cells = {"text": value[0]} | value[1]
    else:
        cells = {"text": value}
    if label_studio.is_task(cells) and not _has_text(cells, options):
        cells = _name_only_text(cells["data"], options) | label_studio.flatten_task(cells, options)
    return add_missing_text(SourceRow(location, normalize_fields(cells), cells), options)


def build_object_stream(rows: Iterator[SourceRow], options: ReadOptions) -> RowStream:
    """Return `rows` with a layout that has the fields of the first valid ones."""
    sample_rows = list(islice(rows, _MAX_SAMPLE_ROWS))
    sample_cells: dict[str, str] = {}
    for row in sample_rows:
        for name, cell in row.cells.items():
            sample_cells.setdefault(name, str(cell))
    return RowStream(chain(sample_rows, rows), options.build_layout(sample_cells))


def add_missing_text(row: SourceRow, options: ReadOptions) -> SourceRow:
    """Give `row` a text from its tokens or from a tool's own field, if it has none."""
    if options.takes_pairs:
        return row
    fields = row.fields
    text_key = find_key(fields, options.text_keys[0])
    text = fields[text_key] if text_key else None
    if isinstance(text, str):
        # KLUE's `sentence` has the gold annotations that its `tokens` lack.
        tokens = get_tokens(fields, options) if "tokens" in fields else None
        if tokens is None or not (has_inline_spans(text) or text_key == "tokens"):
            return row
        text = join_tokens(tokens)
    elif (tokens := get_tokens(fields, options)) is not None:
        text = join_tokens(tokens)
    elif text_key or options.text_column:
        return row
    else:
        candidates = (fields.get(key) for key in EXTRA_TEXT_KEYS)
        text = next((candidate for candidate in candidates if isinstance(candidate, str)), None)
        if text is None:
            return row
    # "tokens" is set because `text_key` may be the field that held them.
    new_fields = {"tokens": tokens, options.text_keys[0][0]: text}
    return replace(row, fields=fields | new_fields, cells={"text": text} | row.cells)


def get_tokens(fields: Fields, options: ReadOptions) -> list[str] | None:
    """Return the first field that is a list of tokens, if there is one."""
    for key in (*TOKEN_KEYS, *options.text_keys[0]):
        value = decode_cell(fields.get(key))
        if isinstance(value, list) and all(isinstance(token, str) for token in value):
            return value
    return None


def _has_text(cells: Fields, options: ReadOptions) -> bool:
    fields = normalize_fields(cells)
    return any(isinstance(fields.get(key), str) for key in options.text_keys[0])


def _name_only_text(data: Fields, options: ReadOptions) -> Fields:
    """Return `{"text": value}` if `data` has one string, whose name is not a usual one."""
    strings = [value for value in data.values() if isinstance(value, str)]
    if len(strings) != 1 or options.takes_pairs or _has_text(data, options):
        return {}
    return {"text": strings[0]}
