"""Tables of tokens: one word per row, or a list of tokens in each cell of a column."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from seqdemo.data.formats.field_paths import (
    ENTITY_TAG_KEYS,
    SENTENCE_ID_KEYS,
    TOKEN_KEYS,
    WORD_TAG_KEYS,
    decode_cell,
    find_key,
    normalize_fields,
)
from seqdemo.data.formats.object_rows import add_missing_text
from seqdemo.data.formats.rows import (
    LayoutError,
    ReadOptions,
    RowStream,
    SourceRow,
    TableLayout,
    normalize_column_name,
)
from seqdemo.data.formats.token_tags import has_scheme_prefixes, join_tokens
from seqdemo.errors import Message


def read_token_table(
    reader: Callable[[Path, ReadOptions], RowStream], path: Path, options: ReadOptions
) -> RowStream:
    """Return `reader(path, options)`, with one row per sentence if its columns hold tokens."""
    try:
        stream = reader(path, options)
    except LayoutError as error:
        if not (token_column := _find_token_column(error.layout, options)):
            raise
    else:
        if not (token_column := _find_token_column(stream.layout, options)):
            return stream
    stream = reader(path, replace(options, labeled=False, text_column=token_column))
    token_key = normalize_column_name(token_column)
    if isinstance(decode_cell(stream.layout.columns.get(token_column)), list):
        rows = (_decode_token_cell(row, token_key, options) for row in stream.rows)
        return replace(stream, rows=rows)
    rows = (
        _merge_word_rows(group, token_key, options) for group in _group_by_sentence(stream.rows)
    )
    notes = [*stream.notes, Message("annotations.token_lines", path=path)]
    return replace(stream, rows=rows, notes=notes)


def _find_token_column(layout: TableLayout, options: ReadOptions) -> str | None:
    """Return the name of the column of tokens, if the rows are not texts already."""
    names = normalize_fields({name: name for name in layout.columns})
    samples = normalize_fields(layout.columns)
    token_key = find_key(names, TOKEN_KEYS)
    if options.takes_pairs or token_key is None:
        return None
    if options.text_column and normalize_column_name(options.text_column) != token_key:
        return None
    if isinstance(decode_cell(samples[token_key]), list):
        is_token_table = not find_key(names, ("text", "sentence"))
    elif len(samples[token_key].split()) > 1 or "spans" in names:
        is_token_table = False
    elif options.labeled:
        tag_column = options.label_column or find_key(names, ENTITY_TAG_KEYS + WORD_TAG_KEYS)
        is_token_table = options.expects_token_tags and bool(tag_column)
    else:
        tags = [samples[key] for key in ENTITY_TAG_KEYS if key in samples]
        has_tags = "O" in tags or has_scheme_prefixes(tags)
        has_sentence_ids = find_key(names, SENTENCE_ID_KEYS) not in (None, "sentence")
        is_token_table = not options.text_column and bool(has_tags or has_sentence_ids)
    return str(names[token_key]) if is_token_table else None


def _decode_token_cell(row: SourceRow, token_key: str, options: ReadOptions) -> SourceRow:
    fields = row.fields | {token_key: decode_cell(row.fields.get(token_key))}
    return add_missing_text(replace(row, fields=fields), options)


def _group_by_sentence(rows: Iterable[SourceRow]) -> Iterator[list[SourceRow]]:
    """Split `rows` where the sentence ID changes or, without that column, at each blank row."""
    group: list[SourceRow] = []
    current_id = None
    for row in rows:
        if id_key := find_key(row.fields, SENTENCE_ID_KEYS):
            sentence_id = row.fields[id_key]
            starts_sentence = sentence_id not in ("", None, current_id)
            current_id = sentence_id if starts_sentence else current_id
        else:
            starts_sentence = bool(group) and _get_row_number(row) > _get_row_number(group[-1]) + 1
        if group and starts_sentence:
            yield group
            group = []
        group.append(row)
    if group:
        yield group


def _get_row_number(row: SourceRow) -> int:
    return int(row.location.parameters["number"])


def _merge_word_rows(rows: list[SourceRow], token_key: str, options: ReadOptions) -> SourceRow:
    """Return one row in which each field is the list of its values in `rows`."""
    if invalid_row := next((row for row in rows if row.error_message), None):
        return invalid_row
    fields = {
        key: ["" if row.fields.get(key) is None else str(row.fields[key]) for row in rows]
        for key in rows[0].fields
    }
    tokens = fields.get(token_key, [])
    text = join_tokens(tokens)
    sentence_fields = fields | {"tokens": tokens, options.text_keys[0][0]: text}
    return SourceRow(rows[0].location, sentence_fields, {"text": text})
