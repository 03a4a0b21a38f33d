"""A classifier's output layer and n-gram weights, and their minimal update to fit examples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse, special

from seqdemo.models.card import Weights
from seqdemo.tasks import ngrams

# An example's label gets at least these log-odds, a probability of 0.73, so it is not `unsure`.
_MIN_LOG_ODDS = 1.0
_TARGET_LOG_ODDS = 1.5
# The weight of the embedding kernel, relative to the n-gram kernel. A larger one extends an update
# to more texts of the same subject.
_EMBEDDING_KERNEL_WEIGHT = 0.25
_MAX_UPDATES_PER_EXAMPLE = 1000  # reached only by near-duplicates with different labels


@dataclass(frozen=True)
class TextFeatures:
    """The `embeddings` and the TF-IDF `ngrams` of some texts, one row for each."""

    embeddings: np.ndarray
    ngrams: sparse.csr_array

    @classmethod
    def from_texts(cls, texts: list[str], embeddings: np.ndarray, idf: np.ndarray) -> Self:
        """Add the n-grams of `texts` to their `embeddings`. `idf` has a weight for each bucket."""
        shape = (len(texts), len(idf))
        if not texts:
            return cls(embeddings, sparse.csr_array(shape, dtype=np.float32))
        values, buckets, starts = ngrams.compute_tfidf(texts, idf)
        return cls(embeddings, sparse.csr_array((values, buckets, [*starts, len(values)]), shape))

    def select_rows(self, indexes: np.ndarray) -> "TextFeatures":
        """Return the features of the texts at `indexes`."""
        return TextFeatures(self.embeddings[indexes], self.ngrams[indexes])


@dataclass(frozen=True)
class LinearHead:
    """Maps `TextFeatures` to a logit for each label, and a last one for "none of the labels".

    Attributes:
        weight: Shape (dimensions, outputs).
        bias: Shape (outputs,).
        ngram_weight: Shape (buckets, outputs).
    """

    weight: np.ndarray
    bias: np.ndarray
    ngram_weight: np.ndarray

    def compute_logits(self, features: TextFeatures) -> np.ndarray:
        """Return logits of shape (texts, outputs)."""
        return features.embeddings @ self.weight + self.bias + features.ngrams @ self.ngram_weight

    def to_weights(self, idf: np.ndarray) -> Weights:
        """Return the tensors of a classifier with the head "mean"."""
        return {
            "head.out.weight": np.ascontiguousarray(self.weight.T, np.float32),
            "head.out.bias": self.bias.astype(np.float32),
            "ngrams.weight": np.ascontiguousarray(self.ngram_weight, np.float16),
            "ngrams.rarity": idf,
        }


def enforce_examples(
    head: LinearHead,
    features: TextFeatures,
    label_ids: np.ndarray,
    mean: np.ndarray,
    variance: float,
) -> LinearHead:
    """Return `head`, updated until it confidently predicts `label_ids` for `features`.

    This is the passive-aggressive algorithm (Crammer et al. 2006) in its dual form.

    Args:
        head: The initial head.
        features: The examples. Of several with equal features, only the last is enforced.
        label_ids: The index of each example's label.
        mean: The mean embedding of ordinary text.
        variance: The mean squared distance of such text from `mean`.
    """
    last_indexes = {row.tobytes(): index for index, row in enumerate(features.embeddings)}
    indexes = np.array(sorted(last_indexes.values()))
    features = features.select_rows(indexes)
    is_gold = np.eye(len(head.bias), dtype=bool)[label_ids[indexes]]
    centered = features.embeddings - mean
    directions = centered * (_EMBEDDING_KERNEL_WEIGHT / variance)
    kernel = directions @ centered.T + (features.ngrams @ features.ngrams.T).toarray()
    logits = head.compute_logits(features)
    coefficients = np.zeros_like(logits)
    for _ in range(_MAX_UPDATES_PER_EXAMPLE):
        other_logits = np.where(is_gold, -np.inf, logits)
        log_odds = logits[is_gold] - special.logsumexp(other_logits, 1)
        violations = np.flatnonzero(log_odds < _MIN_LOG_ODDS)
        if not len(violations):
            break
        for index in violations:
            other_logits = np.where(is_gold[index], -np.inf, logits[index])
            other_total = np.logaddexp.reduce(other_logits)
            deficit = _TARGET_LOG_ODDS - logits[index, is_gold[index]].item() + other_total
            gradient = is_gold[index] - np.exp(other_logits - other_total)
            step = gradient * max(deficit, 0) / (kernel[index, index] * (gradient @ gradient))
            coefficients[index] += step
            logits += np.outer(kernel[index], step)
    weight_update = directions.T @ coefficients
    return replace(
        head,
        weight=head.weight + weight_update,
        bias=head.bias - mean @ weight_update,
        ngram_weight=head.ngram_weight + features.ngrams.T @ coefficients,
    )
