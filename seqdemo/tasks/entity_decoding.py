"""Decoding of the character logits of a batch into entities, which consist of whole units.

A unit is an unsplittable word or number, or one character.
"""

from typing import NamedTuple

import numpy as np

from seqdemo.data.entity_types import LOCATION_TYPES
from seqdemo.data.normalization import find_unit_continuations
from seqdemo.data.tag_schemes import Chunks, TagSet, viterbi_decode
from seqdemo.models.card import CHARACTER_HEADS, ComponentConfig
from seqdemo.tasks.base import log_softmax
from seqdemo.tasks.characters import CharacterEncoding

# Keeping an entity whose probability is below about half the tagger's F1 lowers the expected F1.
MIN_ENTITY_SCORE = 0.4


class Entities(NamedTuple):
    """The character range, type and confidence of each entity of a batch, in order."""

    starts: np.ndarray
    ends: np.ndarray
    labels: list[str]
    scores: list[float]


class _TaggedUnits(NamedTuple):
    """Each unit's tag index and log probabilities, and the chunks that the tags form."""

    path: np.ndarray
    log_probabilities: np.ndarray
    chunks: Chunks


def find_unit_starts(encoding: CharacterEncoding) -> np.ndarray:
    """Return the indexes of the characters at which an entity may start."""
    continues_unit = find_unit_continuations(encoding.code_points)[encoding.indexes]
    return (~(continues_unit | encoding.is_continuation)).nonzero()[0]


class EntityDecoder:
    """Decodes the outputs of the component with `config`."""

    def __init__(self, config: ComponentConfig) -> None:
        self._config = config
        self._tags = TagSet(config.outputs)
        self._is_hub_head = config.head == "pieces"
        self._is_character_head = config.head in CHARACTER_HEADS

    def find_unit_starts(self, encoding: CharacterEncoding) -> np.ndarray:
        """Return the first character of each unit. A Hub model's units consist of whole tokens."""
        unit_starts = find_unit_starts(encoding)
        if not self._is_hub_head:
            return unit_starts
        # The appended offset is for a final text without tokens.
        token_starts = np.concatenate([encoding.tokens.starts, encoding.text_offsets[-1:]])
        previous_offsets = encoding.indexes[unit_starts - 1]
        starts_token = token_starts[encoding.token_indexes[unit_starts]] > previous_offsets
        return unit_starts[encoding.after_space[unit_starts] | starts_token]

    def decode(self, encoding: CharacterEncoding, logits: np.ndarray) -> Entities:
        """Return the entities of all texts, given `logits` with a row for each character."""
        unit_starts = self.find_unit_starts(encoding)
        unit_bounds = np.concatenate([unit_starts, [len(logits)]])
        text_bounds = unit_starts.searchsorted(encoding.character_bounds)
        units = self._tag_units(logits, unit_bounds, text_bounds)
        scores = self._score_chunks(units, text_bounds)
        starts, ends, labels = units.chunks
        indexes = [index for index, score in enumerate(scores) if score is not None]
        return Entities(
            unit_bounds[starts].take(indexes),
            unit_bounds[ends].take(indexes),
            [labels[index] for index in indexes],
            [round(score, 4) for score in scores if score is not None],
        )

    def _tag_units(
        self, logits: np.ndarray, unit_bounds: np.ndarray, text_bounds: np.ndarray
    ) -> _TaggedUnits:
        """Return the best valid tags. `text_bounds` has the index of each text's first unit.

        `unit_bounds` has each unit's first character, and then the character count. Pooling takes
        most of the time, so it skips the units that cannot affect an entity. Their log
        probabilities stay zero, and their tag is O.
        """
        unit_starts = unit_bounds[:-1]
        lengths = unit_bounds[1:] - unit_starts

        def score_units(is_selected: np.ndarray) -> np.ndarray:
            if not self._is_character_head:
                return log_softmax(logits[unit_starts[is_selected]])
            selected_logits = logits.compress(is_selected.repeat(lengths), axis=0)
            return log_softmax(_pool_units(selected_logits, lengths[is_selected]))

        if self._is_character_head:
            # A unit is O if all its characters are. The unit after an entity discounts its score.
            is_relevant = np.logical_or.reduceat(logits.argmax(1), unit_starts)
            is_relevant[1:] = is_relevant[1:] | is_relevant[:-1]
        else:
            is_relevant = np.ones(len(lengths), bool)
        log_probabilities = np.zeros((len(lengths), logits.shape[1]), logits.dtype)
        log_probabilities[is_relevant] = score_units(is_relevant)
        path = log_probabilities.argmax(1)
        chunks = self._tags.find_chunks(path, text_bounds)

        # A chunk that starts with an I tag, whose index is even, makes its text's path invalid.
        invalid_starts = chunks.starts[path[chunks.starts] % 2 == 0]
        if len(invalid_starts) and not self._is_hub_head:  # a Hub model's scheme may not be BIO
            is_invalid_text = np.diff(invalid_starts.searchsorted(text_bounds)) > 0
            text_lengths = np.diff(text_bounds)
            is_invalid = is_invalid_text.repeat(text_lengths)
            log_probabilities[is_invalid] = scores = score_units(is_invalid)
            path[is_invalid] = viterbi_decode(scores, text_lengths[is_invalid_text])
            chunks = self._tags.find_chunks(path, text_bounds)
        return _TaggedUnits(path, log_probabilities, chunks)

    def _score_chunks(self, units: _TaggedUnits, text_bounds: np.ndarray) -> list[float | None]:
        """Return the score of each chunk, or None if it is too improbable to keep."""
        path, log_probabilities, (starts, ends, labels) = units
        confidences = np.exp(log_probabilities[np.arange(len(path)), path])
        ranges = list(zip(starts.tolist(), ends.tolist(), strict=True))
        if self._is_hub_head:  # the mean, as in the transformers pipeline
            return [float(confidences[start:end].sum() / (end - start)) for start, end in ranges]
        confidence_list = confidences.tolist()
        min_confidences = [min(confidence_list[start:end]) for start, end in ranges]
        if not self._is_character_head:
            return min_confidences

        # Discount by the probability that the entity continues. Each I-X output follows its B-X.
        continuations = np.exp(log_probabilities[ends % len(path), path[starts] + 1]).tolist()
        text_ends = set(text_bounds.tolist())
        scores: list[float | None] = []
        for (start, end), label, confidence, continuation in zip(
            ranges, labels, min_confidences, continuations, strict=True
        ):
            score = confidence if end in text_ends else confidence * (1 - continuation)
            is_kept = score >= MIN_ENTITY_SCORE
            if not is_kept and self._config.pools_location_types and label in LOCATION_TYPES:
                probabilities = np.exp(log_probabilities[start:end])
                pooled = _sum_location_probabilities(probabilities, self._config.outputs)
                is_kept = score * (pooled / confidence) >= MIN_ENTITY_SCORE
            scores.append(score if is_kept else None)
        return scores


def _pool_units(logits: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Average character logits over units of `lengths`, where a unit's B stands for B, I, I, ...

    The columns of `logits` are O, then B and I for each entity type.
    """
    starts = lengths.cumsum() - lengths
    lengths = lengths[:, None]
    unit_logits = logits[starts]
    # For O and each I, the sum over all of a unit's characters but the first.
    tail_sums = np.add.reduceat(logits[:, ::2], starts) - unit_logits[:, ::2]
    # Only the first character distinguishes B from I, so it alone splits the type's probability.
    begin_logits = unit_logits[:, 1::2]
    inside_logits = unit_logits[:, 2::2]
    type_logits = (np.maximum(begin_logits, inside_logits) + tail_sums[:, 1:]) / lengths
    shifts = type_logits - np.logaddexp(begin_logits, inside_logits)
    unit_logits[:, 1:] += np.where(lengths > 1, shifts, 0).repeat(2, 1)
    unit_logits[:, :1] = (unit_logits[:, :1] + tail_sums[:, :1]) / lengths
    return unit_logits


def _sum_location_probabilities(probabilities: np.ndarray, outputs: list[str]) -> float:
    """Return the lowest probability, over an entity's units, of its tag in any location type."""
    begin_indexes = np.flatnonzero(np.isin(outputs, [f"B-{label}" for label in LOCATION_TYPES]))
    inside_probabilities = probabilities[1:, begin_indexes + 1].sum(1)
    return float(inside_probabilities.min(initial=probabilities[0, begin_indexes].sum()))
