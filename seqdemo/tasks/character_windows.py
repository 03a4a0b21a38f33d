"""The overlapping windows in which a tagger's network reads a `CharacterEncoding`."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from seqdemo.models.architecture import CHARACTER_BUCKETS
from seqdemo.models.tokenization import Features, Tokenizer
from seqdemo.tasks.morphemes import encode_morpheme_features

if TYPE_CHECKING:
    from seqdemo.tasks.characters import CharacterEncoding

_MAX_CONTEXT_TOKENS = 16  # at each end of a window; these are encoded but not labeled
# Bounds the head's memory, as one unknown token can cover any number of characters.
_MAX_WINDOW_CHARACTERS = 1024
_WORD_START_FLAG = 4  # in the `place` feature, where the token start flag is 1


def build_character_windows(
    encoding: "CharacterEncoding", tokenizer: Tokenizer, max_tokens: int
) -> list[Features]:
    """Compute the features of all characters at once, and return each window's slices of them."""
    start_flags = encoding.is_token_start + _WORD_START_FLAG * encoding.after_space
    # A character ends a token or word if the next one starts one. An end flag is twice its start
    # flag, and the last character wraps around to the first, which starts both.
    boundary_flags = start_flags + 2 * np.concatenate([start_flags[1:], start_flags[:1]])
    character_ids = encoding.code_points[encoding.indexes] % CHARACTER_BUCKETS
    morphemes = _MorphemeFeatures(encoding) if encoding.head == "morphemes" else None

    windows = []
    for text_index, tokens, characters in _find_window_ranges(encoding, max_tokens):
        window = tokenizer.build_inputs(encoding.tokens.ids[tokens])
        token_shift = tokenizer.prefix_length - tokens.start
        window["piece"] = encoding.token_indexes[characters] + token_shift
        window["character"] = character_ids[characters]
        window["place"] = boundary_flags[characters]
        window["before"], window["after"] = _build_neighbor_indexes(len(window["piece"]))
        if morphemes:
            morphemes.add_to_window(window, text_index, tokens, characters, tokenizer.prefix_length)
        windows.append(window)
    return windows


def _find_window_ranges(
    encoding: "CharacterEncoding", max_tokens: int
) -> Iterator[tuple[int, slice, slice]]:
    """Yield each window's text index, the tokens that it reads, and the characters it labels.

    A text of more than `max_tokens` is split into near-equal parts. Each part's window also reads
    context tokens on both sides.
    """
    context_tokens = min(_MAX_CONTEXT_TOKENS, max_tokens // 4)
    stride = max_tokens - 2 * context_tokens
    token_ranges = pairwise(encoding.token_bounds.tolist())
    character_ranges = pairwise(encoding.character_bounds.tolist())
    for text_index, ((first_token, end_token), (first_character, end_character)) in enumerate(
        zip(token_ranges, character_ranges, strict=True)
    ):
        token_count = end_token - first_token
        token_splits = [first_token]  # the start of each part
        character_splits = [first_character, end_character]  # likewise, then the end of the last
        if token_count > max_tokens:
            count = math.ceil(token_count / stride)
            token_splits = [first_token + token_count * index // count for index in range(count)]
            token_indexes = encoding.token_indexes[first_character:end_character]
            part_starts = first_character + token_indexes.searchsorted(token_splits)
            character_splits = [*part_starts.tolist(), end_character]
        for index, token_split in enumerate(token_splits):
            token_start = max(first_token, token_split - context_tokens)
            tokens = slice(token_start, min(token_start + max_tokens, end_token))
            end = character_splits[index + 1]
            for start in range(character_splits[index], end, _MAX_WINDOW_CHARACTERS):
                yield text_index, tokens, slice(start, min(start + _MAX_WINDOW_CHARACTERS, end))


@cache  # `character_count` is at most `_MAX_WINDOW_CHARACTERS`
def _build_neighbor_indexes(character_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the indexes of the previous and of the next character of a window."""
    indexes = np.arange(-1, character_count + 1).clip(0, character_count - 1)
    return indexes[:-2], indexes[2:]


class _MorphemeFeatures:
    """The feature ids of the first and last morphemes of each character and of each token."""

    def __init__(self, encoding: "CharacterEncoding") -> None:
        padded_texts = (f"{text} " for text in encoding.texts)  # with the joining space
        by_text = list(map(encode_morpheme_features, padded_texts, encoding.analyses))
        self._by_character = np.concatenate(by_text, axis=1)[:, encoding.indexes]
        is_start = encoding.is_token_start
        is_end = np.roll(is_start, -1)
        # A spare column follows each text's tokens, for the characters of a text that has none.
        columns = (encoding.token_indexes + encoding.text_indexes)[is_start]
        self._by_token = np.zeros((2, len(encoding.tokens.ids) + len(encoding.texts)), np.int64)
        self._by_token[:, columns] = self._by_character[0, is_start], self._by_character[1, is_end]

    def add_to_window(
        self,
        window: Features,
        text_index: int,
        tokens: slice,
        characters: slice,
        prefix_length: int,
    ) -> None:
        """Add the features of `tokens` and `characters`, which are of the text `text_index`."""
        start = tokens.start + text_index
        count = max(1, tokens.stop - tokens.start)
        marks = np.zeros((2, len(window["ids"])), np.int64)
        marks[:, prefix_length : prefix_length + count] = self._by_token[:, start : start + count]
        window["first_marks"], window["last_marks"] = marks
        window["first_morpheme"], window["last_morpheme"] = self._by_character[:, characters]
