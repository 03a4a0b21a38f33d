"""Sequence tagging schemes: parsing BIO and its variants, and constrained BIO decoding."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import regex

from seqdemo.data.caching import cache_short_strings

UPOS_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()

# Naver's corpus puts the prefix last, as in PER_B.
_TAG_PATTERN = regex.compile(
    r"(?P<prefix>[BIESLU])[-_](?P<type>.+)|(?P<type>.+)[-_](?P<prefix>[BIESLU])"
)
_BILUO_TO_BIOES = {"L": "E", "U": "S"}


@cache_short_strings(4096)
def parse_tag(tag: str) -> tuple[str, str]:
    """Return the BIOES prefix and the entity type of `tag`. A bare type has the prefix I."""
    if tag in ("O", "-", "_"):
        return "O", ""
    if match := _TAG_PATTERN.fullmatch(tag):
        return _BILUO_TO_BIOES.get(match["prefix"], match["prefix"]), match["type"]
    return "I", tag


class Chunks(NamedTuple):
    """The start index, the exclusive end index and the entity type of each chunk of tags."""

    starts: np.ndarray
    ends: np.ndarray
    types: list[str]


class TagSet:
    """Distinct IOB1, IOB2, BIOES or BILUO `tags`. A path is an array of indexes into them."""

    def __init__(self, tags: Iterable[str]) -> None:
        parsed_tags = list(map(parse_tag, tags))
        self._types = [entity_type for _, entity_type in parsed_tags]
        type_ids = {entity_type: index for index, entity_type in enumerate(self._types)}
        self._is_entity = np.array([prefix != "O" for prefix, _ in parsed_tags], bool)
        # A tag continues a chunk if its continued type equals the previous tag's open type. The
        # placeholders for neither, -1 and -2, differ so that they never match.
        self._open_types = np.array(
            [type_ids[name] if prefix in "BI" else -1 for prefix, name in parsed_tags]
        )
        self._continued_types = np.array(
            [type_ids[name] if prefix in "IE" else -2 for prefix, name in parsed_tags]
        )

    def find_chunks(self, path: np.ndarray, sequence_bounds: np.ndarray) -> Chunks:
        """Return the chunks of `path`. None crosses one of the indexes `sequence_bounds`."""
        is_boundary = np.ones(len(path) + 1, bool)
        continued_types = self._continued_types[path[1:]]
        open_types = self._open_types[path[:-1]]
        is_boundary[1:-1] = continued_types != open_types
        is_boundary[sequence_bounds] = True
        boundaries = is_boundary.nonzero()[0]
        starts = boundaries[:-1]
        is_entity = self._is_entity[path[starts]]
        starts = starts[is_entity]
        types = [self._types[tag] for tag in path[starts].tolist()]
        return Chunks(starts, boundaries[1:][is_entity], types)


def decode_chunks(tags: Iterable[str]) -> list[tuple[int, int, str]]:
    """Decode one sequence of `tags` to (start index, exclusive end index, type)."""
    tag_indexes: dict[str, int] = {}
    path = np.array([tag_indexes.setdefault(tag, len(tag_indexes)) for tag in tags], int)
    starts, ends, types = TagSet(tag_indexes).find_chunks(path, np.array([0]))
    return list(zip(starts.tolist(), ends.tolist(), types, strict=True))


def build_bio_tags(entity_types: Sequence[str]) -> list[str]:
    """Return O, then the B and I tag of each type. A B tag's index is odd, and its I follows it."""
    return ["O", *(f"{prefix}-{entity_type}" for entity_type in entity_types for prefix in "BI")]


def viterbi_decode(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the best path of tag indexes in which each I tag follows the B or I of its type.

    Args:
        scores: Additive scores of shape (tokens, tags), with tags in `build_bio_tags` order.
        lengths: The token count of each of the sequences that `scores` concatenates.
    """
    path_scores = _compute_path_scores(scores, lengths)
    path = path_scores.argmax(1).tolist()
    for index in range(len(path) - 2, -1, -1):  # no sequence starts with an I tag
        next_tag = path[index + 1]
        if next_tag > 0 and next_tag % 2 == 0:  # an I tag, which follows its B or itself
            follows_begin = path_scores[index, next_tag - 1] > path_scores[index, next_tag]
            path[index] = next_tag - 1 if follows_begin else next_tag
    return np.array(path)


def _compute_path_scores(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the best score of a valid path to each token and tag, less a constant per token."""
    positions = np.arange(len(scores)) - (lengths.cumsum() - lengths).repeat(lengths)
    # By position and then by descending sequence length, so that one step is one slice of rows,
    # whose predecessors are the first rows of the previous step.
    order = np.lexsort([-lengths.repeat(lengths), positions])
    packed = scores[order].astype(np.float64)
    begin_scores = packed[:, 1::2]
    inside_scores = packed[:, 2::2]
    step_starts = [0, *np.bincount(positions).cumsum().tolist()]
    inside_scores[: step_starts[1]] = -np.inf
    for previous_start, (start, end) in zip(step_starts, pairwise(step_starts[1:]), strict=False):
        previous = slice(previous_start, previous_start + end - start)
        same_type_scores = np.maximum(begin_scores[previous], inside_scores[previous])
        inside_scores[start:end] += same_type_scores - packed[previous].max(1, keepdims=True)
    path_scores = np.empty_like(packed)
    path_scores[order] = packed
    return path_scores
