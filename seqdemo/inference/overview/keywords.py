"""Key words: the noun phrases that are frequent in a text and rare in its language."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seqdemo.inference.overview.noun_phrases import PhraseWord
from seqdemo.inference.overview.word_ranks import compute_rarity

_MAX_PHRASE_WORDS = 3
_MIN_RELATIVE_WEIGHT = 0.15  # of the first key word's


class Keyword(NamedTuple):
    """A phrase in its most frequent spelling `text`, and its `weight` relative to the first's."""

    text: str
    weight: float


def rank_keywords(noun_phrases: Iterable[list[PhraseWord]], limit: int) -> list[Keyword]:
    """Return up to `limit` key words, by descending weight.

    A candidate is a part of one of `noun_phrases` that ends in a noun. Its weight is its
    log-scaled count times its rarity, as in TF-IDF. A repeated phrase replaces a part that never
    occurs without it. A candidate that shares a word with a better one is kept only if it adds a
    word and is repeated.
    """
    spellings = defaultdict[tuple[str, ...], Counter[str]](Counter)
    rarities: dict[tuple[str, ...], float] = {}
    for words in _list_candidates(noun_phrases):
        keys = tuple(word.key for word in words)
        spellings[keys][" ".join(word.form for word in words)] += 1
        # With this norm, a further word raises the rarity only if it is fairly rare itself.
        rarities[keys] = sum(map(_compute_word_rarity, words)) / math.sqrt(len(words))
    weights = {keys: (1 + math.log2(spellings[keys].total())) * rarities[keys] for keys in rarities}
    for keys, counts in spellings.items():
        for part in (keys[1:], keys[:-1]):
            if part in weights and spellings[part].total() == counts.total() > 1:
                del weights[part]
    max_weight = max(weights.values(), default=0)
    keywords: list[Keyword] = []
    used_keys: set[str] = set()
    for keys in sorted(weights, key=lambda keys: -weights[keys]):
        weight = weights[keys] / max_weight
        if len(keywords) == limit or weight < _MIN_RELATIVE_WEIGHT:
            break
        is_repeated = spellings[keys].total() > 1
        if used_keys.isdisjoint(keys) or (is_repeated and not used_keys.issuperset(keys)):
            keywords.append(Keyword(spellings[keys].most_common(1)[0][0], weight))
            used_keys.update(keys)
    return keywords


def _list_candidates(noun_phrases: Iterable[list[PhraseWord]]) -> Iterator[list[PhraseWord]]:
    for words in noun_phrases:
        for end, last_word in enumerate(words, 1):
            if last_word.is_noun:
                yield from (words[start:end] for start in range(end)[-_MAX_PHRASE_WORDS:])


def _compute_word_rarity(word: PhraseWord) -> float:
    """Return the rarity of the singular or of the plural, whichever is more common."""
    return min(compute_rarity(form, word.language) for form in (word.key, word.form.lower()))
