"""Interface strings and display names of labels, from `assets/locales/LANGUAGE/*.toml`."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from seqdemo.data.entity_types import get_canonical_type
from seqdemo.paths import ASSETS_DIRECTORY

_DESCRIPTION_SEPARATOR = " | "  # an entry is "name" or "name | description"


@dataclass(frozen=True)
class Translator:
    """The string tables of one language."""

    language: str
    tables: dict[str, dict[str, str]]

    def __call__(self, key: str, /, **parameters: object) -> str:
        """Return the interface string `key`, formatted with `parameters`."""
        return self.tables["page"][key].format(**parameters)

    def get_name(self, table: str, code: str) -> str:
        """Return the display name of `code` in `table`, or `code` if it has no entry."""
        return self._get_entry(table, code).partition(_DESCRIPTION_SEPARATOR)[0] or code

    def get_description(self, table: str, code: str) -> str:
        """Return "name: description" for `code` in `table`, or "" if it has no entry."""
        return self._get_entry(table, code).replace(_DESCRIPTION_SEPARATOR, ": ")

    def format_duration(self, seconds: float) -> str:
        """Return `seconds` as a rounded number of seconds, minutes or hours."""
        if seconds < 90:
            return self("seconds", count=max(5, 5 * round(seconds / 5)))
        if seconds < 5400:
            return self("minutes", count=round(seconds / 60))
        return self("hours", count=round(seconds / 3600, 1))

    def _get_entry(self, table: str, code: str) -> str:
        key = get_canonical_type(code) if table == "entities" else code
        return self.tables[table].get(key, "")


@cache
def get_translator(language: str) -> Translator:
    """Return the translator for `language`, "en" or "ko". Tables of one name are merged."""
    tables = defaultdict[str, dict[str, str]](dict)
    for path in sorted((ASSETS_DIRECTORY / "locales" / language).glob("*.toml")):
        for name, entries in tomllib.loads(path.read_text(encoding="utf-8")).items():
            tables[name] |= entries
    return Translator(language, dict(tables))
