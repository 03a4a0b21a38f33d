"""Add an off-topic (reject) output to a trained classifier.

The new output uses the same encoder state and n-gram features as the topic outputs, whose weights
stay frozen.
"""

import logging
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from recipes.common import WRITTEN_DIRECTORY
from recipes.corpus_files import read_column
from seqdemo.models.card import ModelArtifact, Weights
from seqdemo.models.engines.cache import LazyComponent
from seqdemo.models.engines.factory import LoadedComponent, create_default_engine
from seqdemo.progress import ignore_progress
from seqdemo.tasks import ngrams
from seqdemo.tasks.classification import CONFIDENCE_THRESHOLD, build_text_windows

logger = logging.getLogger("seqdemo")

_MAX_ON_TOPIC_UNSURE_RATE = 0.06
_STATE_L2_PENALTY = 3e-3
_NGRAM_L2_PENALTY = 3e-5
_HOLDOUT_INTERVAL = 5  # every fifth off-topic text is held out


class _EncodedTexts(NamedTuple):
    """The head's inputs and outputs, with one row per text."""

    features: sparse.csr_array  # the encoder state, a constant 1 for the bias, the TF-IDF n-grams
    topic_logits: np.ndarray


class _TrainingGroup(NamedTuple):
    texts: list[str]
    target: int  # 1 for off-topic
    total_weight: float  # the sum of its sample weights


def _encode_texts(texts: list[str], embedder: LoadedComponent, weights: Weights) -> _EncodedTexts:
    windows = (
        build_text_windows(text, embedder.tokenizer, embedder.max_tokens)[0] for text in texts
    )
    states = np.array(list(embedder.engine.run(windows)))
    idf = weights["ngrams.rarity"]
    values, buckets, row_starts = ngrams.compute_tfidf(texts, idf)
    tfidf = sparse.csr_array(
        (values, buckets, np.append(row_starts, len(buckets))), (len(texts), len(idf))
    )
    logits = states @ weights["head.out.weight"].T + weights["head.out.bias"]
    logits += tfidf @ weights["ngrams.weight"].astype(np.float32)
    return _EncodedTexts(sparse.hstack([states, np.ones((len(texts), 1)), tfidf], "csr"), logits)


def _fit_off_topic_coefficients(
    groups: list[_TrainingGroup], embedder: LoadedComponent, weights: Weights
) -> np.ndarray:
    """Fit a logistic regression whose logit competes with the frozen topic logits."""
    texts = [text for group in groups for text in group.texts]
    features, topic_logits = _encode_texts(texts, embedder, weights)
    targets = np.concatenate([np.full(len(group.texts), group.target) for group in groups])
    sample_weights = np.concatenate(
        [np.full(len(group.texts), group.total_weight / len(group.texts)) for group in groups]
    )
    on_topic_logits = special.logsumexp(topic_logits, 1)
    hidden_size = weights["head.out.weight"].shape[1]
    penalties = np.repeat(
        [_STATE_L2_PENALTY, 0, _NGRAM_L2_PENALTY], [hidden_size, 1, len(weights["ngrams.rarity"])]
    )

    def compute_loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = features @ coefficients - on_topic_logits
        cross_entropy = sample_weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        residuals = sample_weights * (special.expit(log_odds) - targets)
        loss = cross_entropy + penalties @ coefficients**2 / 2
        return loss, features.T @ residuals + penalties * coefficients

    return optimize.minimize(
        compute_loss_and_gradient,
        np.zeros(features.shape[1]),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": 300},
    ).x


def _compute_unsure_rate(
    encoded: _EncodedTexts, coefficients: np.ndarray, bias_shift: float
) -> float:
    """Return the fraction of texts whose top score is below `CONFIDENCE_THRESHOLD`."""
    off_topic_logits = encoded.features @ coefficients + bias_shift
    probabilities = special.softmax(np.column_stack([encoded.topic_logits, off_topic_logits]), 1)
    topic_count = encoded.topic_logits.shape[1]
    # As at inference, the off-topic probability is distributed evenly over the topics.
    top_scores = probabilities[:, :-1].max(1) + probabilities[:, -1] / topic_count
    return float(np.mean(top_scores < CONFIDENCE_THRESHOLD))


def add_off_topic_output(
    classifier: ModelArtifact, on_topic_texts: list[str], validation_texts: list[str]
) -> ModelArtifact:
    """Return `classifier` with an additional, unnamed output for off-topic texts.

    Args:
        classifier: A transformer classifier with n-gram weights.
        on_topic_texts: Negative training examples for the new output.
        validation_texts: Held-out on-topic texts, on which the output's bias is calibrated.
    """
    component = classifier.card.components["main"]
    weights = classifier.weights["main"]
    embedder = LazyComponent(
        replace(component, head="embedding"), weights, create_default_engine
    ).load(ignore_progress)

    off_topic_texts = read_column(WRITTEN_DIRECTORY / "off_topic.tsv", "text")
    off_topic_train_texts = [
        text for index, text in enumerate(off_topic_texts) if index % _HOLDOUT_INTERVAL
    ]
    written_on_topic_texts = read_column(WRITTEN_DIRECTORY / "on_topic.tsv", "text")
    groups = [
        _TrainingGroup(off_topic_train_texts, target=1, total_weight=0.5),
        # Synthetic on-topic texts keep the generator's style from becoming a spurious feature.
        _TrainingGroup(written_on_topic_texts, target=0, total_weight=0.15),
        _TrainingGroup(on_topic_texts, target=0, total_weight=0.35),
    ]
    coefficients = _fit_off_topic_coefficients(groups, embedder, weights)

    on_topic_validation = _encode_texts(validation_texts, embedder, weights)
    off_topic_validation = _encode_texts(off_topic_texts[::_HOLDOUT_INTERVAL], embedder, weights)
    bias_shift = max(
        shift
        for shift in np.arange(-12, 0.1, 0.1)
        if _compute_unsure_rate(on_topic_validation, coefficients, shift)
        <= _MAX_ON_TOPIC_UNSURE_RATE
    )
    logger.info(
        "Unsure rate on held-out off-topic texts: %.2f",
        _compute_unsure_rate(off_topic_validation, coefficients, bias_shift),
    )

    hidden_size = weights["head.out.weight"].shape[1]
    state_weights, bias, ngram_weights = np.split(coefficients, [hidden_size, hidden_size + 1])
    extended_weights = {
        "head.out.weight": np.vstack([weights["head.out.weight"], state_weights]),
        "head.out.bias": np.append(weights["head.out.bias"], bias + bias_shift),
        "ngrams.weight": np.column_stack([weights["ngrams.weight"], ngram_weights]),
    }
    weights = weights | {name: array.astype(np.float16) for name, array in extended_weights.items()}
    component = replace(component, outputs=[*component.outputs, ""])
    card = replace(classifier.card, components={"main": component})
    return ModelArtifact(card, {"main": weights})
