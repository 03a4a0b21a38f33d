"""Parquet, with the class names that Hugging Face `datasets` stores in its metadata."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from seqdemo.data.chunking import chunk_by_length
from seqdemo.data.formats.delimited import Table
from seqdemo.data.formats.field_paths import select_values
from seqdemo.data.formats.json_records import format_json_line
from seqdemo.data.formats.object_rows import build_object_row, build_object_stream
from seqdemo.data.formats.rows import ReadOptions, RowStream, create_row_location
from seqdemo.data.formats.streams import (
    MAX_FILE_BYTES,
    check_writable_text,
    create_size_error,
    open_binary,
)
from seqdemo.data.spooling import Spool
from seqdemo.errors import UserError

_ROWS_PER_BATCH = 1024
_CHARACTERS_PER_ROW_GROUP = 4_000_000


def read_parquet(path: Path, options: ReadOptions) -> RowStream:
    """Stream the rows in batches, with class IDs replaced by their names.

    Raises:
        UserError: The file is invalid, or its decoded size exceeds the limit.
    """
    rows = (
        build_object_row(create_row_location(row_number), cells, options)
        for row_number, cells in enumerate(_read_objects(path, options), 1)
    )
    return build_object_stream(rows, options)


def _read_objects(path: Path, options: ReadOptions) -> Iterator[dict[str, Any]]:
    import pyarrow as pa  # deferred, as only this format needs it
    import pyarrow.parquet as pq

    with open_binary(path) as file:
        try:
            metadata = pq.read_metadata(file)
            # Strings stay dictionary-encoded until their decoded size has been checked.
            parquet_file = pq.ParquetFile(
                file, metadata=metadata, read_dictionary=range(metadata.num_columns)
            )
            if options.max_bytes:
                _check_stored_size(path, parquet_file, options.max_bytes)
            features = _parse_features(metadata.metadata or {})
            for batch in _read_batches(path, parquet_file, options.max_bytes):
                yield from (_decode_value(cells, features) for cells in batch.to_pylist())
        except UserError:
            raise
        except (pa.ArrowException, OSError, ValueError, OverflowError, RecursionError) as error:
            raise UserError("annotations.invalid_parquet", path=path, reason=str(error)) from error


def _check_stored_size(path: Path, parquet_file: Any, max_bytes: int) -> None:
    """Raise `UserError` if the uncompressed bytes or the values outnumber `max_bytes`."""
    metadata = parquet_file.metadata
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    if max(metadata.num_rows, sum(group.total_byte_size for group in groups)) > max_bytes:
        raise create_size_error(path, max_bytes)
    # This raises for invalid column metadata, on which `group.column` would abort the process.
    parquet_file.scan_contents()
    columns = (group.column(index) for group in groups for index in range(group.num_columns))
    if sum(column.num_values for column in columns) > max_bytes:
        raise create_size_error(path, max_bytes)


def _read_batches(path: Path, parquet_file: Any, max_bytes: int | None) -> Iterator[Any]:
    """Yield record batches. Without `max_bytes`, each batch alone has a size limit."""
    size_limit = max_bytes or MAX_FILE_BYTES
    decoded_bytes = 0
    for group_index in range(parquet_file.num_row_groups):
        for batch in parquet_file.iter_batches(_ROWS_PER_BATCH, [group_index]):
            batch_bytes = sum(map(_compute_decoded_size, batch.columns))
            decoded_bytes = decoded_bytes + batch_bytes if max_bytes else batch_bytes
            if decoded_bytes > size_limit:
                raise create_size_error(path, size_limit)
            yield batch


def _compute_decoded_size(array: Any) -> int:
    """Return the size of `array` in bytes, counting each use of a dictionary's string."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(array, pa.StructArray):
        return sum(map(_compute_decoded_size, array.flatten()))
    if pa.types.is_nested(array.type):
        return _compute_decoded_size(array.values)
    if isinstance(array, pa.DictionaryArray):
        lengths = pc.binary_length(array.dictionary).take(array.indices)
        return int(pc.sum(lengths, min_count=0).as_py())
    return int(array.nbytes)


def _parse_features(metadata: dict[bytes, bytes]) -> Any:
    """Return the `datasets` feature of each column, or None if the file has none."""
    return next(
        select_values(json.loads(metadata.get(b"huggingface", b"{}")), "info.features"), None
    )


def _decode_value(value: Any, feature: Any) -> Any:
    """Return `value` in JSON types, with the names of the `ClassLabel` features in `feature`."""
    match feature:
        case [item_feature] | {"_type": str(), "feature": item_feature}:
            return _decode_value(value, item_feature)
    match value, feature:
        case list(items), _:
            return [_decode_value(item, feature) for item in items]
        case dict(fields), _:
            features = feature if isinstance(feature, dict) else {}
            return {name: _decode_value(item, features.get(name)) for name, item in fields.items()}
        case int(class_id), {"_type": "ClassLabel", "names": list(names)} if class_id < len(names):
            return names[class_id] if class_id >= 0 else None  # -1 marks an unlabeled row
        case bytes(content), _:
            return content.decode(errors="backslashreplace")
        case str() | int() | float() | None, _:
            return value
    return str(value)  # a date or a decimal


def write_parquet(rows: Iterable[dict[str, Any]], path: Path) -> None:
    """Write typed columns, with spans as lists of structs. A column of mixed types is text.

    The schema depends on all rows, so they are spooled first.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = dict.fromkeys(rows.columns if isinstance(rows, Table) else [], pa.null())

    def infer_types() -> Iterator[list[dict[str, Any]]]:
        checked_rows = (_check_row(path, number, row) for number, row in enumerate(rows, 1))
        for chunk in chunk_by_length(checked_rows, _count_characters, _CHARACTERS_PER_ROW_GROUP):
            for name in chunk[0]:
                types[name] = _widen_type(types.get(name, pa.null()), [row[name] for row in chunk])
            yield chunk

    chunks = Spool(infer_types())
    schema = pa.schema(
        {name: pa.string() if data_type is None else data_type for name, data_type in types.items()}
    )
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        for chunk in chunks:
            columns = {
                name: [_format_text(row[name]) if data_type is None else row[name] for row in chunk]
                for name, data_type in types.items()
            }
            writer.write_table(pa.table(columns, schema))


def _check_row(path: Path, row_number: int, row: dict[str, Any]) -> dict[str, Any]:
    texts = (cell for cell in (*row, *row.values()) if isinstance(cell, str))
    check_writable_text(path, row_number, "".join(texts))
    return row


def _count_characters(row: dict[str, Any]) -> int:
    return len(str(row))


def _widen_type(data_type: Any, values: list[Any]) -> Any:
    """Return the Arrow type that holds `data_type` and `values`, or None if Parquet has none."""
    import pyarrow as pa

    if data_type is None:
        return None
    try:
        schemas = [pa.schema({"": candidate}) for candidate in (data_type, pa.array(values).type)]
        [data_type] = pa.unify_schemas(schemas, promote_options="permissive").types
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
    return None if "struct<>" in str(data_type) else data_type


def _format_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else format_json_line(value)
