"""Memory units: hidden units that change a label only for inputs that resemble one correction.

A linear layer that is forced to fit every correction also changes unrelated inputs: 20 corrected
pairs halved the accuracy of an entailment model. A unit is zero below a similarity threshold.
"""

import numpy as np

from seqdemo.models.architecture import MEMORY_KEY_LAYER, MEMORY_VALUE_LAYER
from seqdemo.models.card import Weights
from seqdemo.training.teaching.solver import standardize

_RIDGE_PENALTY = 0.01  # per feature
# A unit's similarity is 1 for its own row, and about 0 for an unrelated one.
_MIN_THRESHOLD = 0.6
_MAX_THRESHOLD = 0.9
_THRESHOLD_MARGIN = 0.1
_ACTIVATION = 20.0  # of a unit for its own row; at this scale, GELU is close to ReLU
_TARGET_ODDS = 9.0  # of a corrected output against all others


def add_memory_units(
    weights: Weights,
    features: np.ndarray,
    logits: np.ndarray,
    gold: np.ndarray,
    row_indexes: np.ndarray,
    output_vectors: np.ndarray,
) -> Weights:
    """Return `weights` with a unit that gives each of the rows `row_indexes` its gold output.

    Args:
        weights: The component's weights.
        features: A row for each corrected input, and then for each rehearsal input.
        logits: The current logits of one softmax, for the corrected inputs.
        gold: The gold index in that softmax of each corrected input.
        row_indexes: The corrected inputs that are still incorrect.
        output_vectors: For each index in the softmax, the one-hot vector of the component's output.
    """
    rows, mean, scale = standardize(features)
    gram_matrix = rows.T @ rows + _RIDGE_PENALTY * len(mean) * np.eye(len(mean), dtype=np.float32)
    # Whitening removes the directions of the known labels, which many inputs share.
    keys = np.linalg.solve(gram_matrix, rows[row_indexes].T).T
    keys /= (keys * rows[row_indexes]).sum(1, keepdims=True)
    conflicts = keys @ rows[: len(gold)].T * (gold[row_indexes, None] != gold)
    thresholds = (conflicts.max(1) + _THRESHOLD_MARGIN).clip(_MIN_THRESHOLD, _MAX_THRESHOLD)
    slopes = _ACTIVATION / (1 - thresholds)
    key_weight = keys / scale * slopes[:, None]

    row_gold = gold[row_indexes]
    row_logits = logits[row_indexes]
    is_gold = np.eye(logits.shape[1], dtype=bool)[row_gold]
    masked_logits = np.where(is_gold, -np.inf, row_logits)
    other_logits = np.logaddexp.reduce(masked_logits, 1)
    deficits = other_logits - row_logits[is_gold] + np.log(_TARGET_ODDS)
    values = output_vectors[row_gold].T * deficits / _ACTIVATION

    def append_units(name: str, array: np.ndarray, axis: int = 0) -> np.ndarray:
        arrays = [weights[name], array] if name in weights else [array]
        return np.ascontiguousarray(np.concatenate(arrays, axis), np.float32)

    key_name = f"{MEMORY_KEY_LAYER}.weight"
    bias_name = f"{MEMORY_KEY_LAYER}.bias"
    value_name = f"{MEMORY_VALUE_LAYER}.weight"
    return (
        {f"{MEMORY_VALUE_LAYER}.bias": np.zeros(len(values), np.float32)}
        | weights
        | {
            key_name: append_units(key_name, key_weight),
            bias_name: append_units(bias_name, -key_weight @ mean - slopes * thresholds),
            value_name: append_units(value_name, values, axis=1),
        }
    )
