"""The n-gram half of the `headlines` model: softmax regression on hashed TF-IDF features."""

import numpy as np
from scipy import sparse, special

from recipes.topic_data import Corpus, TopicRow
from seqdemo.data.chunking import chunk_by_length
from seqdemo.models.card import Weights
from seqdemo.tasks import ngrams
from seqdemo.training.tfidf import build_tfidf_matrix, compute_idf

_BUCKET_COUNT = 120_011
_EPOCHS = 3
_BATCH_SIZE = 512
_LEARNING_RATE = 0.7
_ADAGRAD_INITIAL_ACCUMULATOR = 0.01
# The loss weight of each small corpus of recent text in the n-gram model. Other corpora have 1.
_CORPUS_WEIGHTS = {
    "recent-en": 2,
    "recent-ko": 2,
    "topics-en": 12,
    "topics-ko": 12,
    "dailies-en": 12,
    "dailies-ko": 12,
    "not-news": 12,
}


def build_candidate_mask(rows: list[TopicRow], outputs: list[str]) -> np.ndarray:
    """Return whether each of `outputs` is a candidate of each row, with shape (rows, outputs)."""
    return np.array([[output in row.candidates for output in outputs] for row in rows])


def _vectorize_texts(texts: list[str]) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the hashed TF-IDF matrix of `texts`, and the IDF of each bucket."""
    chunks = [ngrams.hash_ngrams(chunk, _BUCKET_COUNT) for chunk in chunk_by_length(texts)]
    buckets = np.concatenate([buckets for buckets, _ in chunks], dtype=np.int32)
    row_lengths = np.concatenate([[0], *(lengths for _, lengths in chunks)])
    idf = compute_idf(np.bincount(buckets, minlength=_BUCKET_COUNT), len(texts)).astype(np.float16)
    return build_tfidf_matrix(buckets, row_lengths.cumsum(dtype=np.int32), idf), idf


def _fit_softmax_regression(
    features: sparse.csr_array, targets: np.ndarray, row_weights: np.ndarray
) -> np.ndarray:
    """Return the weights, with shape (buckets, outputs), that AdaGrad fits to soft `targets`."""
    weight = np.zeros((_BUCKET_COUNT, targets.shape[1]), np.float32)
    squared_gradient_sum = np.full_like(weight, _ADAGRAD_INITIAL_ACCUMULATOR)
    rng = np.random.default_rng(0)
    batch_count = len(targets) // _BATCH_SIZE
    for _ in range(_EPOCHS):
        for batch in np.array_split(rng.permutation(len(targets)), batch_count):
            batch_features = features[batch]
            residuals = special.softmax(batch_features @ weight, 1) - targets[batch]
            gradient = batch_features.T @ (residuals * row_weights[batch, None])
            squared_gradient_sum += gradient**2
            weight -= _LEARNING_RATE * gradient / np.sqrt(squared_gradient_sum)
    return weight


def fit_ngrams(corpora: dict[str, Corpus], outputs: list[str]) -> Weights:
    """Fit an n-gram model to all training rows.

    A teacher, fitted to the rows with one candidate, divides each other row among its candidates.
    With the partial-label loss instead, a topic in many candidate sets absorbs their rows.
    """
    rows = [row for corpus in corpora.values() for row in corpus.train]
    row_weights = np.repeat(
        [_CORPUS_WEIGHTS.get(name, 1) for name in corpora],
        [len(corpus.train) for corpus in corpora.values()],
    ).astype(np.float32)
    features, idf = _vectorize_texts([row.text for row in rows])
    is_candidate = build_candidate_mask(rows, outputs)
    is_exact = is_candidate.sum(1) == 1
    teacher = _fit_softmax_regression(
        features[is_exact], is_candidate[is_exact], row_weights[is_exact]
    )
    targets = special.softmax(np.where(is_candidate, features @ teacher, -np.inf), 1)
    weight = _fit_softmax_regression(features, targets, row_weights)
    return {"ngrams.rarity": idf, "ngrams.weight": weight}
