"""The word lists in `assets/masking/lexicon.toml`."""

import tomllib

import regex

from seqdemo.paths import ASSETS_DIRECTORY

_LISTS = tomllib.loads((ASSETS_DIRECTORY / "masking" / "lexicon.toml").read_text(encoding="utf-8"))


def get_words(*names: str) -> frozenset[str]:
    """Return the entries of the lists `names`."""
    return frozenset(word for name in names for word in _LISTS[name].split())


def build_alternation(*names: str) -> str:
    """Return a pattern that matches any entry of the lists `names`, the longest first."""
    words = sorted(get_words(*names), key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(map(regex.escape, words))})"
