"""The gazetteer of models taught before model format 7. Its logits are added to the network's."""

import zlib
from collections.abc import Iterator

import numpy as np

from seqdemo.data.normalization import get_code_points
from seqdemo.models.card import Weights
from seqdemo.tasks.characters import CharacterEncoding

NameKey = tuple[int, int, int]  # first code point, length and CRC-32 of a name without spaces


def compute_name_key(encoding: CharacterEncoding, characters: slice) -> NameKey:
    """Return the key of the name in the range `characters` of `encoding`."""
    name = "".join(encoding.normalized_text[index] for index in encoding.indexes[characters])
    return ord(name[0]), len(name), zlib.crc32(name.encode())


def find_occurrences(
    encoding: CharacterEncoding, keys: np.ndarray, unit_starts: np.ndarray
) -> Iterator[tuple[int, slice]]:
    """Yield (index in `keys`, character range) for each occurrence of a name, shortest first.

    An occurrence starts a word and ends at any unit boundary, so a Korean particle may follow it.
    """
    code_points = get_code_points(encoding.normalized_text)[encoding.indexes]
    valid_ends = {*unit_starts.tolist(), len(encoding.indexes)}
    for key_index in np.argsort(keys[:, 1], kind="stable").tolist():
        key = tuple(keys[key_index].tolist())
        first_code_point, length, _ = key
        for start in np.flatnonzero(code_points == first_code_point).tolist():
            offset = encoding.indexes[start]
            characters = slice(start, start + length)
            starts_word = not encoding.normalized_text[max(0, offset - 1) : offset].isalnum()
            if (
                starts_word
                and characters.stop in valid_ends
                and compute_name_key(encoding, characters) == key
            ):
                yield key_index, characters


def compute_logits(
    encoding: CharacterEncoding, unit_starts: np.ndarray, weights: Weights
) -> np.ndarray:
    """Return the gazetteer's logits, of shape (characters, outputs). The longest name wins.

    `weights["names.weight"]` has shape (outputs, names, 2). On the last axis, index 0 is for a
    name's first character and index 1 for its other characters.
    """
    name_weights = weights["names.weight"]
    logits = np.zeros((len(encoding.indexes), len(name_weights)), np.float32)
    for key_index, characters in find_occurrences(encoding, weights["names.keys"], unit_starts):
        logits[characters] = name_weights[:, key_index, 1]
        logits[characters.start] = name_weights[:, key_index, 0]
    return logits
