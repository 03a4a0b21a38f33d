"""The highest-weighted features of a linear model, for one label or for one prediction."""

from dataclasses import dataclass

import numpy as np

from seqdemo.data.normalization import normalize_text
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.linear import (
    HASHED_FEATURE_PREFIX,
    LinearClassifier,
    LinearTagger,
    extract_text_features,
    extract_word_features,
)
from seqdemo.progress import ignore_progress
from seqdemo.tasks import pos
from seqdemo.tasks.base import Predictor

FEATURES_PER_SIGN = 10

# The most positive and most negative (feature, weight) pairs, in descending order of weight.
FeatureWeights = list[tuple[str, float]]


@dataclass(frozen=True)
class LinearDecision:
    """The predicted `output` for `text`, a whole input or one word, and its top `features`."""

    text: str
    output: str
    features: FeatureWeights


def get_output_columns(predictor: Predictor) -> dict[str, int]:
    """Return the weight matrix column of each label or tag."""
    outputs = predictor.components["main"].config.outputs
    if TASK_SPECS[predictor.card.task].has_word_tags:
        columns, tags = pos.get_output_group(outputs, "upos")
        return dict(zip(tags, columns, strict=True))
    return {output: column for column, output in enumerate(outputs)}


def get_top_features(predictor: Predictor, output: str) -> FeatureWeights:
    """Return the features with the most positive and most negative weights for `output`.

    Rare features are omitted, as the model does not store their text.
    """
    svm = _load_linear_model(predictor).svm
    column = get_output_columns(predictor)[output]
    is_named = [not name.startswith(HASHED_FEATURE_PREFIX) for name in svm.feature_names]
    return _select_top_features(svm.feature_names, svm.weight[:, column] * is_named)


def explain_linear_decisions(predictor: Predictor, text: str) -> list[LinearDecision]:
    """Return one decision for `text` from a classifier, or one for each word from a tagger."""
    model = _load_linear_model(predictor)
    columns = get_output_columns(predictor)
    normalized_text = normalize_text(text).text
    tokens = model.tokenize(normalized_text)
    if isinstance(model, LinearClassifier):
        instances = [(text, extract_text_features(normalized_text))]
    else:
        bounds = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
        words = [normalized_text[start:end] for start, end in bounds]
        instances = list(zip(words, extract_word_features(normalized_text, bounds), strict=True))
    decisions = []
    for instance_text, names in instances:
        feature_ids = np.array(model.svm.get_feature_ids(names), int)
        contributions = model.compute_contributions(feature_ids).astype(float)
        logits = {
            output: contributions[:, column].sum() + model.svm.bias[column]
            for output, column in columns.items()
        }
        best_output = max(logits, key=logits.__getitem__)
        features = _select_top_features(names, contributions[:, columns[best_output]])
        decisions.append(LinearDecision(instance_text, best_output, features))
    return decisions


def _load_linear_model(predictor: Predictor) -> LinearClassifier | LinearTagger:
    model = predictor.components["main"].load(ignore_progress).engine
    if not isinstance(model, LinearClassifier | LinearTagger):
        raise TypeError(f"{predictor.card.name} is not a linear model.")
    return model


def _select_top_features(names: list[str], weights: np.ndarray) -> FeatureWeights:
    order = np.argsort(-weights, kind="stable")
    positive_indexes = order[weights[order] > 0][:FEATURES_PER_SIGN]
    negative_indexes = order[weights[order] < 0][-FEATURES_PER_SIGN:]
    return [
        (names[index], round(float(weights[index]), 3))
        for index in (*positive_indexes, *negative_indexes)
    ]
