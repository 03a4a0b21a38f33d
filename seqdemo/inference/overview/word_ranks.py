"""The frequency ranks of English words and Korean morphemes, from `recipes/word_ranks.py`."""

import math
from functools import cache

import regex

from seqdemo.data.markup import ADDRESS_PATTERN
from seqdemo.paths import ASSETS_DIRECTORY

WORD_RANKS_DIRECTORY = ASSETS_DIRECTORY / "word_ranks"
RANKED_WORD_COUNT = 6000  # per language
LATIN_WORD_PATTERN = regex.compile(r"\p{Latin}+")

_UNLISTED_RANK = 2 * RANKED_WORD_COUNT
_RANK_SCALE = 100  # words of a lower rank have a rarity near 0
_MIN_WORDS_FOR_LANGUAGE_CHECK = 4
_MIN_LISTED_FRACTION = 0.4  # of the letters of an English text
_MAX_FUNCTION_WORD_RANK = 100
_MIN_FUNCTION_WORD_FRACTION = 0.1


@cache
def _load_ranks(language: str) -> dict[str, int]:
    words = (WORD_RANKS_DIRECTORY / f"{language}.txt").read_text(encoding="utf-8").split()
    return {word: rank for rank, word in enumerate(words, 1)}


def compute_rarity(word: str, language: str) -> float:
    """Return the log of the rank of the lowercase `word`. By Zipf's law, this is its surprisal."""
    return math.log1p(_load_ranks(language).get(word, _UNLISTED_RANK) / _RANK_SCALE)


def is_foreign_text(text: str) -> bool:
    """Return whether the Latin words of `text` are in a language other than English.

    Such a text has few listed words and few function words. Capitalized words are ignored, as
    they may be names, and so are words of one or two letters, which fit many languages.
    """
    words = LATIN_WORD_PATTERN.findall(ADDRESS_PATTERN.sub(" ", text))
    words = [word for word in words if word.islower() and len(word) > 2]
    if len(words) < _MIN_WORDS_FOR_LANGUAGE_CHECK:
        return False
    ranks = _load_ranks("en")
    listed_words = [word for word in words if word in ranks]
    function_word_count = sum(ranks[word] <= _MAX_FUNCTION_WORD_RANK for word in listed_words)
    listed_fraction = sum(map(len, listed_words)) / sum(map(len, words))
    return (
        listed_fraction < _MIN_LISTED_FRACTION
        and function_word_count / len(words) < _MIN_FUNCTION_WORD_FRACTION
    )
