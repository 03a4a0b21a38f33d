"""Teaching of similarity scores: ridge regression of a shift of the corrected embeddings."""

import numpy as np

from seqdemo.data.records import SentencePair
from seqdemo.models.card import Weights
from seqdemo.tasks.score_curves import convert_to_target
from seqdemo.training.teaching.problem import TeachingProblem
from seqdemo.training.teaching.solver import LinearLayer, standardize

_ROTATION_SWEEPS = 30  # pairs that share a text need several
_RIDGE_PENALTY = 0.1  # per feature
_CORRECTION_WEIGHT = 1000.0
_MIN_NORM = 1e-6


def teach_scores(problem: TeachingProblem[SentencePair]) -> Weights:
    """Return the weights of a bi-encoder whose corrected pairs have their gold scores."""
    component = problem.component
    config = component.config
    pairs = [(pair.sentence1, pair.sentence2) for pair in problem.corrections]
    corrected_texts = list(dict.fromkeys(text for pair in pairs for text in pair))
    texts = corrected_texts + [
        text for pair in problem.rehearsal for text in (pair.sentence1, pair.sentence2)
    ]
    features = component.compute_text_features(texts)
    embeddings = component.compute_outputs(features)
    targets = embeddings.astype(float)
    indexes = {text: index for index, text in enumerate(corrected_texts)}
    cosines = [
        convert_to_target(config, correction.similarity or 0, pair) ** (1 / config.cosine_power)
        for correction, pair in zip(problem.corrections, pairs, strict=True)
    ]
    for _ in range(_ROTATION_SWEEPS):
        for pair, cosine in zip(pairs, cosines, strict=True):
            pair_indexes = [indexes[text] for text in pair]
            targets[pair_indexes] = _rotate_to_cosine(targets[pair_indexes], cosine)

    rows, mean, scale = standardize(features)
    row_weights = np.where(np.arange(len(texts)) < len(corrected_texts), _CORRECTION_WEIGHT, 1)
    weighted_rows = rows.T * row_weights
    gram_matrix = weighted_rows @ rows + _RIDGE_PENALTY * len(mean) * np.eye(len(mean))
    weight = np.linalg.solve(gram_matrix, weighted_rows @ (targets - embeddings)).T / scale
    return LinearLayer(weight, -weight @ mean).add_to(component.weights)


def _rotate_to_cosine(pair: np.ndarray, cosine: float) -> np.ndarray:
    """Rotate the two rows of `pair` equally, in their plane, until they have `cosine`."""
    norms = np.linalg.norm(pair, axis=1, keepdims=True)
    axes = np.array([[1, 1], [1, -1]]) @ (pair / norms)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(_MIN_NORM)
    half_angle = np.arccos(cosine) / 2
    along = np.cos(half_angle)
    across = np.sin(half_angle)
    if not axes[1].any():  # equal embeddings span no plane
        return pair
    return np.asarray(norms * (np.array([[along, across], [along, -across]]) @ axes))
