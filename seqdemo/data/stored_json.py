"""Versioned JSON files, validated with pydantic.

A stored dataclass sets `__pydantic_config__ = configure_stored_keys(...)`, so that its fields can
be renamed while the keys in users' files stay the same.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqdemo.errors import UserError
from seqdemo.file_io import create_damaged_file_error, write_bytes_atomically

if TYPE_CHECKING:
    from pydantic import ConfigDict, TypeAdapter


def configure_stored_keys(**stored_keys: str) -> "ConfigDict":
    """Return a pydantic configuration that maps each field name to its stored key."""
    return {"alias_generator": lambda name: stored_keys.get(name, name), "extra": "forbid"}


_adapters: "dict[type, TypeAdapter[Any]]" = {}


def _get_adapter[T](stored_type: type[T]) -> "TypeAdapter[T]":
    if stored_type not in _adapters:
        from pydantic import TypeAdapter

        _adapters[stored_type] = TypeAdapter(stored_type)
    return _adapters[stored_type]


def parse_stored[T](stored_type: type[T], fields: object) -> T:
    """Validate `fields` as a `stored_type`. Raises `ValueError` if they do not match."""
    return _get_adapter(stored_type).validate_python(fields)


def dump_stored(value: object) -> dict[str, Any]:
    """Return the fields of a stored dataclass under their stored keys."""
    return _get_adapter(type(value)).dump_python(value, by_alias=True, warnings=False)


def read_versioned_json[T](path: Path, stored_type: type[T], max_version: int) -> T:
    """Read `path` as a `stored_type`. It raises the errors of `read_json_and_version`."""
    return read_json_and_version(path, stored_type, max_version)[0]


def read_json_and_version[T](path: Path, stored_type: type[T], max_version: int) -> tuple[T, int]:
    """Read `path` as a `stored_type`, and return it with its format version.

    Raises:
        UserError: The file is missing or invalid, or its format is newer than `max_version`.
    """
    try:
        fields = json.loads(path.read_bytes())
        version = fields.pop("format")
        if version <= max_version:
            return parse_stored(stored_type, fields), version
    except (ValueError, KeyError, TypeError, AttributeError, OSError) as error:
        raise create_damaged_file_error(path) from error
    raise UserError("core.newer_format", path=path, version=version)


def write_versioned_json(path: Path, value: object, version: int) -> None:
    """Write the stored dataclass `value` to `path` atomically, with its format `version`."""
    text = json.dumps({"format": version} | dump_stored(value), ensure_ascii=False, indent=1)
    # backslashreplace turns a lone surrogate into a valid JSON escape.
    write_bytes_atomically(path, f"{text}\n".encode(errors="backslashreplace"))
