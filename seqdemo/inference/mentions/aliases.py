"""A user's merges and splits of names, and the spreadsheet that stores them."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from seqdemo.data.formats.delimited import Table
from seqdemo.data.formats.reading import read_rows
from seqdemo.data.formats.registry import write_rows
from seqdemo.data.formats.rows import ReadOptions, SourceRow, normalize_column_name
from seqdemo.errors import Message, UserError
from seqdemo.inference.mentions.names import compute_name_key, normalize_spelling

ALIAS_SUFFIXES = [".csv", ".tsv", ".xlsx"]
_COLUMNS = ("variant", "name", "action")
_COLUMNS_BY_HEADER = {
    **dict.fromkeys(["variant", "variants", "alias", "aliases", "별칭", "표기"], "variant"),
    **dict.fromkeys(["name", "canonical", "이름", "대표이름"], "name"),
    **dict.fromkeys(["action", "동작"], "action"),
}
_MERGE_ACTIONS = ("", "merge", "병합")
_SPLIT_ACTIONS = ("split", "분리")
_MAX_FILE_BYTES = 20_000_000


class AliasTarget(NamedTuple):
    """The table row that a name counts under.

    Attributes:
        key: Identifies the row.
        name: The row's name if the user chose it, and otherwise None.
    """

    key: str
    name: str | None


class Aliases:
    """Merges and splits, which apply on top of the automatic grouping.

    A merge moves a name, with all of its variants and whatever their type, to another name. A
    split moves one exact spelling out of its name, to a row of its own or to another name.
    """

    def __init__(self) -> None:
        self._merges: dict[str, tuple[str, str]] = {}  # (variant, name) by the variant's key
        self._splits: dict[str, str] = {}  # the name by the exact spelling
        self._target_names: dict[str, str] | None = None  # by key; computed on use

    def __bool__(self) -> bool:
        return bool(self._merges or self._splits)

    def merge(self, names: Iterable[str], target: str) -> None:
        """Count each of `names` under `target`, which may be one of them or a new name."""
        target = normalize_spelling(target)
        if not target:
            raise UserError("mentions.empty_name")
        # If `target` counted under another name, keeping that merge could create a cycle.
        self._merges.pop(compute_name_key(target), None)
        spellings = list(map(normalize_spelling, names))
        for name in spellings:
            if name in self._splits:
                self._splits[name] = target
            elif name != target or spellings.count(name) > 1:  # a person and a namesake
                self._merges[compute_name_key(name)] = (name, target)
        self._target_names = None

    def split(self, variant: str) -> None:
        """Count the spelling `variant` apart. If a merge moved its name, undo that instead."""
        variant = normalize_spelling(variant)
        key = compute_name_key(variant)
        is_merged = key in self._merges and compute_name_key(self._merges[key][1]) != key
        if is_merged and variant not in self._splits:
            del self._merges[key]
        else:
            self._splits[variant] = variant
        self._target_names = None

    def resolve(self, spelling: str, name: str) -> AliasTarget:
        """Return the row of a mention, given its `spelling` and the `name` that it means."""
        if self._target_names is None:
            targets = [target for _, target in self._merges.values()]
            targets += [target for variant, target in self._splits.items() if target != variant]
            self._target_names = {
                compute_name_key(target): target for target in targets if not self._is_split(target)
            }
        if spelling in self._splits:
            return self._follow_merges(self._splits[spelling])
        key = compute_name_key(name)
        if key in self._merges:
            return self._follow_merges(self._merges[key][1])
        return AliasTarget(key, self._target_names.get(key))

    def _is_split(self, name: str) -> bool:
        return self._splits.get(name) == name

    def _follow_merges(self, name: str) -> AliasTarget:
        """Return the end of the chain of merges from `name`, or raise `UserError` on a cycle."""
        visited_names = [name]
        while not self._is_split(name):
            key = compute_name_key(name)
            _, target = self._merges.get(key, (name, name))
            if compute_name_key(target) == key and not self._is_split(target):
                return AliasTarget(key, target)
            if target in visited_names:
                raise UserError("mentions.alias_cycle", names=visited_names)
            visited_names.append(target)
            name = target
        return AliasTarget(f" {name}", name)  # no name's key has a space

    def write(self, path: Path) -> None:
        """Write the file that `read` takes, in the format that the suffix of `path` selects."""
        _check_suffix(path)
        rows = [dict(zip(_COLUMNS, entry, strict=True)) for entry in self._list_entries()]
        write_rows(Table(list(_COLUMNS), rows), path)

    def to_json(self) -> str:
        """Return the JSON that `from_json` takes."""
        return json.dumps(self._list_entries(), ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Return the aliases that `to_json` returned `text` for."""
        aliases = cls()
        for variant, name, action in json.loads(text):
            aliases._add_entry(variant, name, action)
        return aliases

    def _list_entries(self) -> list[tuple[str, str, str]]:
        entries = [(variant, name, "merge") for variant, name in self._merges.values()]
        return entries + [(variant, name, "split") for variant, name in self._splits.items()]

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a table with the columns `variant`, `name` and optionally `action`.

        Without a header, the columns are in that order.

        Raises:
            UserError: The file or a row is invalid, or rows contradict each other.
        """
        _check_suffix(path)
        options = ReadOptions(
            "ner", False, text_column="1", header_row=0, max_bytes=_MAX_FILE_BYTES
        )
        rows = list(read_rows(path, options).rows)
        columns = list(_COLUMNS)
        for index, row in enumerate(rows):
            header = [
                _COLUMNS_BY_HEADER.get(normalize_column_name(cell), "") for cell in _get_cells(row)
            ]
            if {"variant", "name"} <= set(header):
                columns = header
                rows = rows[index + 1 :]
                break
            if index == 0 and "variant" in header:
                raise UserError("mentions.missing_name_column", path=path)
        aliases = cls()
        for row in rows:
            cells = dict.fromkeys(_COLUMNS, "") | dict(zip(columns, _get_cells(row), strict=False))
            reason = row.error_message or aliases._add_entry(*(cells[name] for name in _COLUMNS))
            if reason:
                raise UserError(
                    "formats.invalid_row", path=path, location=row.location, reason=reason
                )
        for _, target in aliases._merges.values():
            aliases._follow_merges(target)
        return aliases

    def _add_entry(self, variant: str, name: str, action: str) -> Message | None:
        """Add one row of a file, or return why it is invalid."""
        is_split = action.casefold() in _SPLIT_ACTIONS
        if not is_split and action.casefold() not in _MERGE_ACTIONS:
            return Message("mentions.invalid_action", action=action)
        if not variant or not (name or is_split):
            return Message("mentions.incomplete_alias")
        if is_split:
            name = name or variant
            previous_name = self._splits.setdefault(variant, name)
        else:
            _, previous_name = self._merges.setdefault(compute_name_key(variant), (variant, name))
        if compute_name_key(previous_name) != compute_name_key(name):
            return Message("mentions.conflicting_alias", variant=variant, name=previous_name)
        return None


def _get_cells(row: SourceRow) -> list[str]:
    return [normalize_spelling(str(cell)) for cell in row.cells.values()]


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in ALIAS_SUFFIXES:
        raise UserError("mentions.unsupported_alias_format", path=path, suffixes=ALIAS_SUFFIXES)
