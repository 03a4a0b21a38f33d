"""Leave-one-out word attribution for classifiers and sentence-pair models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

import numpy as np
import regex

from seqdemo.data.records import ClassifiedText, ModelInput, SentencePair, get_input_texts
from seqdemo.errors import UserError
from seqdemo.inference.occlusion import (
    Offsets,
    predict_pair_occlusions,
    predict_text_occlusions,
)
from seqdemo.progress import ProgressCallback
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.similarity import SimilarityPredictor

MAX_EXPLANATION_CHARACTERS = 1000
_MAX_OCCLUSIONS_PER_TEXT = 40  # in a longer text, adjacent words are removed together
_MIN_ALIGNMENT_COSINE = 0.5
_PROBABILITY_EPSILON = 1e-6  # keeps log odds finite
_WORD_PATTERN = regex.compile(r"[\p{L}\p{N}](?:\S*[\p{L}\p{N}\p{M}])?")


@dataclass(frozen=True)
class Explanation:
    """The effect of each word on a prediction.

    Attributes:
        texts: The input text, or the two texts of a pair.
        words: For each text, the (start, end) offsets of its words or word groups.
        effects: By output ("label" or "similarity"), text and word: how much the output decreases
            when the word is removed, in log odds or in points of the 0–5 score.
        word_similarities: For a pair, the cosine of each word of the first text (rows) with each
            word of the second (columns), clipped to [0, 1].
    """

    texts: tuple[str, ...]
    words: list[list[Offsets]]
    effects: dict[str, list[list[float]]]
    word_similarities: list[list[float]] = field(default_factory=list)

    def get_words(self, text_index: int) -> list[str]:
        """Return the words of `texts[text_index]`."""
        return [self.texts[text_index][start:end] for start, end in self.words[text_index]]

    @property
    def aligned_pairs(self) -> list[tuple[int, int]]:
        """The indexes of similar words of a pair that are mutual nearest neighbors."""
        cosines = np.array(self.word_similarities)
        if not cosines.size:
            return []
        return [
            (row, column)
            for row, column in enumerate(cosines.argmax(1).tolist())
            if cosines[row, column] >= max(_MIN_ALIGNMENT_COSINE, cosines[:, column].max())
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON representation."""
        words = [
            [
                {"start": start, "end": end, "text": text[start:end]}
                | {name: effects[text_index][word_index] for name, effects in self.effects.items()}
                for word_index, (start, end) in enumerate(self.words[text_index])
            ]
            for text_index, text in enumerate(self.texts)
        ]
        return {"words": words, "aligned": [list(pair) for pair in self.aligned_pairs]}


def explain_prediction(
    predictor: Predictor, model_input: ModelInput, progress: ProgressCallback
) -> Explanation:
    """Predict `model_input` again without each of its words, and measure the differences.

    Raises:
        UserError: The input is longer than `MAX_EXPLANATION_CHARACTERS`.
    """
    texts = get_input_texts(model_input)
    length = sum(map(len, texts))
    if length > MAX_EXPLANATION_CHARACTERS:
        raise UserError(
            "inference.explanation_too_long", length=length, limit=MAX_EXPLANATION_CHARACTERS
        )
    words = [_find_word_groups(text) for text in texts]
    if isinstance(model_input, str):
        records = predict_text_occlusions(predictor, model_input, words[0], progress)
        return Explanation(texts, words, _compute_label_effects(records, words))
    assert isinstance(predictor, SimilarityPredictor)
    pairs = predict_pair_occlusions(predictor, model_input, words, progress)
    effects = _compute_label_effects(pairs, words)
    if pairs[0].similarity is None:
        return Explanation(texts, words, effects)
    effects["similarity"] = _compute_decreases([pair.similarity or 0 for pair in pairs], words)
    return Explanation(texts, words, effects, _compute_word_similarities(predictor, texts, words))


def _compute_label_effects(
    records: Sequence[ClassifiedText | SentencePair], words: list[list[Offsets]]
) -> dict[str, list[list[float]]]:
    """Return the effects on the label of the first record, if it has one."""
    label = records[0].label
    if not label:
        return {}
    log_odds = [_compute_log_odds(record, label, len(records[0].scores)) for record in records]
    return {"label": _compute_decreases(log_odds, words)}


def _compute_log_odds(record: ClassifiedText | SentencePair, label: str, label_count: int) -> float:
    """Return the log odds of `label`. In a record without scores, all labels are equally likely."""
    probability = record.scores.get(label, 1 / label_count)
    probability = min(max(probability, _PROBABILITY_EPSILON), 1 - _PROBABILITY_EPSILON)
    return math.log(probability / (1 - probability))


def _compute_decreases(outputs: list[float], words: list[list[Offsets]]) -> list[list[float]]:
    """Return `outputs[0]` minus each later output, nested like `words`."""
    decreases = (round(outputs[0] - output, 3) for output in outputs[1:])
    return [[next(decreases) for _ in text_words] for text_words in words]


def _find_word_groups(text: str) -> list[Offsets]:
    words = [match.span() for match in _WORD_PATTERN.finditer(text)]
    group_size = max(1, math.ceil(len(words) / _MAX_OCCLUSIONS_PER_TEXT))
    return [(group[0][0], group[-1][1]) for group in batched(words, group_size)]


def _compute_word_similarities(
    predictor: SimilarityPredictor, texts: tuple[str, ...], words: list[list[Offsets]]
) -> list[list[float]]:
    first_embeddings, second_embeddings = (
        predictor.pretrained_embedder.embed([text[start:end] for start, end in offsets])
        for text, offsets in zip(texts, words, strict=True)
    )
    return (first_embeddings @ second_embeddings.T).astype(float).clip(0, 1).round(3).tolist()
