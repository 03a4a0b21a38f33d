"""Traversal of the texts in a cell or a message, which may be nested."""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from pathlib import PurePath
from typing import Any

from seqdemo.errors import Message, UserError


def iterate_texts(cell: Any, column: str = "") -> Iterator[tuple[str, str]]:
    """Yield each text or number in `cell`, with the name of its `column` or innermost JSON key."""
    match cell:
        case Message() | UserError():
            for parameter in cell.parameters.values():
                if not isinstance(parameter, int | float):
                    yield from iterate_texts(parameter)
        case dict():
            for key, item in cell.items():
                yield from iterate_texts(item, str(key))
        case list() | tuple() | set() | frozenset():
            for item in cell:
                yield from iterate_texts(item, column)
        case _ if text := _convert_to_text(cell):
            yield text, column


def iterate_keys(cell: Any) -> Iterator[str]:
    """Yield the keys of the JSON objects in `cell`."""
    if isinstance(cell, dict):
        yield from map(str, cell)
    if isinstance(cell, dict | list | tuple):
        for item in cell.values() if isinstance(cell, dict) else cell:
            yield from iterate_keys(item)


def map_texts(cell: Any, mask: Callable[[str], str]) -> Any:
    """Apply `mask` to each text, number and key in `cell`. An unchanged one keeps its type."""
    match cell:
        case Message() | UserError():
            parameters = {
                name: parameter
                if isinstance(parameter, int | float)
                else map_texts(parameter, mask)
                for name, parameter in cell.parameters.items()
            }
            return Message(cell.code, **parameters)
        case dict():
            items = (map_texts(item, mask) for item in cell.values())
            return dict(zip(map_names(cell, mask), items, strict=True))
        case list() | set() | frozenset():
            return [map_texts(item, mask) for item in cell]
        case tuple():
            return tuple(map_texts(item, mask) for item in cell)
    text = _convert_to_text(cell)
    masked_text = text and mask(text)
    if masked_text == text:
        return cell
    return type(cell)(masked_text) if isinstance(cell, PurePath) else masked_text


def map_names(names: Iterable[str], mask: Callable[[str], str]) -> list[str]:
    """Apply `mask` to distinct column `names`. Two that become equal are numbered."""
    masked_names: dict[str, None] = {}
    for name in names:
        masked_name = mask(str(name))
        if masked_name in masked_names:
            masked_name = f"{masked_name} ({len(masked_names) + 1})"
        masked_names[masked_name] = None
    return list(masked_names)


def _convert_to_text(cell: Any) -> str:
    if cell is None or isinstance(cell, bool):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return f"{Decimal(repr(cell)):.0f}"  # without an exponent or ".0"
    return str(cell)
