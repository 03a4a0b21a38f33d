"""Text that exceeds Excel's cell size continues in columns such as `text (continued 1)`."""

from collections.abc import Iterator
from typing import Any

import regex

from seqdemo.data.formats.rows import RawRow

MAX_CELL_CHARACTERS = 32_767  # in UTF-16 code units
_CONTROL_CHARACTER_PATTERN = regex.compile(r"[\0-\x08\x0b-\x1f\ufffe\uffff]")
_CONTINUATION_PATTERN = regex.compile(r"(?s)(?P<column>.*) \(continued \d+\)")


def split_cell_text(text: str) -> list[str]:
    """Return `text` with its control characters escaped, in as many parts as Excel needs."""
    parts: list[str] = []
    start = 0
    while start < len(text) or not parts:
        length = MAX_CELL_CHARACTERS
        while (
            _count_code_units(part := _escape_control_characters(text[start : start + length]))
            > MAX_CELL_CHARACTERS
        ):
            length //= 2
        parts.append(part)
        start += length
    return parts


def _escape_control_characters(text: str) -> str:
    return _CONTROL_CHARACTER_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _count_code_units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def name_continuation_column(column: str, number: int) -> str:
    """Return the header of the 1-based `number`th continuation of `column`."""
    return f"{column} (continued {number})"


def join_continued_cells(rows: Iterator[RawRow]) -> Iterator[RawRow]:
    """Yield `rows` with the continuation columns that the first one names joined back."""
    header = next(rows, None)
    if header is None:
        return
    names = list(map(str, header.cells))
    targets = {
        index: names.index(match["column"])
        for index, match in enumerate(map(_CONTINUATION_PATTERN.fullmatch, names))
        if match and match["column"] in names
    }
    if not targets:
        yield header
        yield from rows
        return
    yield header._replace(cells=_drop_cells(header.cells, targets))
    for row in rows:
        cells = list(row.cells)
        for index, target in targets.items():
            if index < len(cells) and cells[index] != "":
                cells[target] = f"{cells[target]}{cells[index]}"
        yield row._replace(cells=_drop_cells(cells, targets))


def _drop_cells(cells: list[Any], indexes: dict[int, int]) -> list[Any]:
    return [cell for index, cell in enumerate(cells) if index not in indexes]
