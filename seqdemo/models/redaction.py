"""Removal of rare training text, such as names and card numbers, from a linear model's features."""

import math
from dataclasses import replace

import numpy as np
import regex

from seqdemo.models.card import ModelArtifact, Weights
from seqdemo.models.linear import LinearWeights, encode_feature_names, hash_feature

# A feature that occurs in fewer distinct training rows is stored without its text.
MIN_NAMED_FEATURE_ROWS = 5
# About 3% of all other texts hash to an occupied bucket. Fewer buckets would cost accuracy.
_BUCKETS_PER_RARE_FEATURE = 32
# Numbers are few enough to enumerate, so a hash would not hide them.
_NUMBER_PATTERN = regex.compile(r"\d{3}")
_MAX_BUCKETS = 2**32


def redact_features(
    features: list[str], row_counts: np.ndarray, bucket_count: int | None = None
) -> tuple[list[str], np.ndarray, int]:
    """Assign a stored name to each feature. Rare ones are hashed, and rare numbers dropped.

    Args:
        features: Distinct feature strings.
        row_counts: The number of distinct training rows that contain each.
        bucket_count: The number of hash buckets. By default, it follows the rare features.

    Returns:
        The names, sorted so that they reveal no word order, and starting with "" for dropped
        features; the index of each feature's name; and the number of buckets.
    """
    is_rare = row_counts < MIN_NAMED_FEATURE_ROWS
    buckets = bucket_count or _BUCKETS_PER_RARE_FEATURE * max(1, int(is_rare.sum()))

    def redact_feature(feature: str) -> str:
        return "" if _NUMBER_PATTERN.search(feature) else hash_feature(feature, buckets)

    stored_names = [
        redact_feature(feature) if needs_redaction else feature
        for feature, needs_redaction in zip(features, is_rare.tolist(), strict=True)
    ]
    names = sorted({"", *stored_names})
    name_indexes = {name: index for index, name in enumerate(names)}
    return names, np.array([name_indexes[name] for name in stored_names], int), buckets


def redact_artifact(artifact: ModelArtifact) -> ModelArtifact:
    """Return `artifact` as it may leave this machine.

    Only a linear model from before format 6 changes: it names every feature. Its rare features
    are hashed into enough buckets to keep its predictions, except on the rare numbers it saw.
    """
    weights = artifact.weights.get("main", {})
    if "words.names" not in weights or "words.buckets" in weights:
        return artifact
    training_rows = artifact.card.training.get("main", {}).get("rows", 0)
    for prefix in ("words", "cuts"):
        if f"{prefix}.names" in weights:
            weights = weights | _redact_svm(weights, prefix, training_rows)
    return replace(artifact, weights={"main": weights})


def _redact_svm(weights: Weights, prefix: str, training_rows: int) -> Weights:
    features = LinearWeights(weights, prefix).feature_names[1:]
    row_counts = np.zeros(len(features))  # a tagger stores no frequencies
    if (idf := weights.get(f"{prefix}.rarity")) is not None:
        row_counts = np.rint((1 + training_rows) * math.e / np.exp(idf[1:].astype(float))) - 1
    names, name_indexes, bucket_count = redact_features(features, row_counts, _MAX_BUCKETS)
    source_indexes = np.zeros(len(names), int)
    source_indexes[name_indexes] = np.arange(1, len(features) + 1)
    source_indexes[0] = 0
    tensor_names = weights.keys() & {f"{prefix}.weight", f"{prefix}.rarity"}
    return {name: weights[name][source_indexes] for name in tensor_names} | {
        f"{prefix}.names": encode_feature_names(names),
        f"{prefix}.buckets": np.array([bucket_count]),
    }
