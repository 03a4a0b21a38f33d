"""Conversion between the cosine of two embeddings and the 0–5 similarity score.

At equal human scores, a Korean–English pair has a lower cosine than a pair in one language. So a
component can have a curve for each combination of languages. One without curves uses a power.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from seqdemo.data.language import detect_language
from seqdemo.data.records import MAX_SIMILARITY
from seqdemo.models.card import ComponentConfig

# The keys of `ComponentConfig.score_curves`, indexed by the number of Korean texts in the pair.
CURVE_NAMES = ("en-en", "en-ko", "ko-ko")


def count_korean_texts(texts: Iterable[str]) -> int:
    """Return how many of `texts` are Korean. Any other text is scored as English."""
    return sum(detect_language(text) == "ko" for text in texts)


def convert_to_scores(
    config: ComponentConfig, cosines: np.ndarray, korean_counts: ArrayLike
) -> np.ndarray:
    """Return the 0–5 score of each pair, given its cosine and its number of Korean texts."""
    cosines = cosines.astype(float).clip(0, 1)
    if not config.score_curves:
        return np.asarray((MAX_SIMILARITY * cosines**config.cosine_power).round(4))
    curves = [np.array(config.score_curves[name]) for name in CURVE_NAMES]
    scores_by_curve = [np.interp(cosines, curve[:, 0], curve[:, 1]) for curve in curves]
    return np.asarray(np.choose(np.asarray(korean_counts), scores_by_curve).round(4))


def convert_to_target(config: ComponentConfig, score: float, pair: tuple[str, str]) -> float:
    """Return the value of `cosine ** config.cosine_power` at which `pair` gets `score`."""
    if not config.score_curves:
        return score / MAX_SIMILARITY
    cosines, scores = zip(*config.score_curves[CURVE_NAMES[count_korean_texts(pair)]], strict=True)
    return float(np.interp(score, scores, cosines) ** config.cosine_power)
