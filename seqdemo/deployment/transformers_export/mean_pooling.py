"""A mean-pooled classifier, expressed exactly as one more layer and a first-token head.

The extra layer has zero queries and keys, so it attends uniformly, and its values are each token's
logits. The first token thus receives their mean. A large constant in two spare channels fixes the
variance in both layer norms, which then only rescale the logits. All values stay within fp16.
"""

from typing import NamedTuple

import numpy as np

from seqdemo.deployment.transformers_export.stock_model import StockModel
from seqdemo.models.encoder import LAYER_MODULES

RESERVED_CHANNEL_COUNT = 3  # one makes the channels sum to zero, and two fix their variance

_VARIANCE_CONSTANT = 1e4
_STATE_SCALE = 1e-3  # makes the residual connection negligible beside the logits
_ACTIVATION_SHIFT = 64.0  # above which ReLU and GELU are the identity for any relevant logit


class OutputLayers(NamedTuple):
    """Maps features `x` to `weight @ x + bias + value_weight @ gelu(key_weight @ x + key_bias)`.

    The second term is that of the memory units that teaching adds. There may be none.
    """

    weight: np.ndarray
    bias: np.ndarray
    key_weight: np.ndarray
    key_bias: np.ndarray
    value_weight: np.ndarray


def set_mean_pooling_head(stock: StockModel, layers: OutputLayers, activation: str) -> None:
    """Make `stock` apply `layers` to the mean state, up to a constant for all labels.

    Args:
        stock: A sequence classifier with one extra layer.
        layers: Its labels and units must leave `RESERVED_CHANNEL_COUNT` hidden channels unused.
        activation: That of the head of `stock`: "tanh", "relu" or "gelu".
    """
    label_count, hidden_size = layers.weight.shape
    layer = stock.layer_count
    for parameter in ("weight", "bias"):
        name = f"{layer - 1}.down_norm.{parameter}"
        stock.set_weight(name, _STATE_SCALE * stock.get_weight(name))
        for module in LAYER_MODULES:
            is_gain = module.endswith("norm") and parameter == "weight"
            stock.set_weight(f"{layer}.{module}.{parameter}", float(is_gain))

    # The channels hold the logits, then the units' inputs, and at the end the reserved values.
    values = np.concatenate([layers.weight - layers.weight.mean(0), layers.key_weight])
    biases = np.concatenate([layers.bias - layers.bias.mean(), layers.key_bias])
    placement = np.eye(hidden_size, len(values))
    qkv_weight = np.pad(placement @ values / _STATE_SCALE, ((2 * hidden_size, 0), (0, 0)))
    stock.set_weight(f"{layer}.qkv.weight", qkv_weight)
    mix_weight = np.eye(hidden_size)
    mix_weight[-RESERVED_CHANNEL_COUNT, : len(values)] = -1
    stock.set_weight(f"{layer}.mix.weight", mix_weight)
    mix_bias = placement @ biases
    mix_bias[-RESERVED_CHANNEL_COUNT:] = -biases.sum(), _VARIANCE_CONSTANT, -_VARIANCE_CONSTANT
    stock.set_weight(f"{layer}.mix.bias", mix_bias)

    deviation = _VARIANCE_CONSTANT * np.sqrt(2 / hidden_size)  # the layer norms divide by it
    selection = np.eye(label_count, hidden_size)
    units = np.eye(len(stock.get_weight(f"{layer}.up.bias")), len(layers.key_bias))
    stock.set_weight(f"{layer}.up.weight", deviation * units @ placement[:, label_count:].T)
    down_weight = selection.T @ layers.value_weight @ units.T / deviation
    stock.set_weight(f"{layer}.down.weight", down_weight)

    # Divided by `deviation`, the logits are small enough for tanh to be linear.
    dense_scale, shift = (1.0, 0.0) if activation == "tanh" else (deviation, _ACTIVATION_SHIFT)
    stock.set_weight("head.dense.weight", dense_scale * selection.T @ selection)
    stock.set_weight("head.dense.bias", shift)
    stock.set_weight("head.out.weight", deviation / dense_scale * selection)
    stock.set_weight("head.out.bias", -shift)
