"""Selection and initialization of trainable weights: LoRA factors, biases, norms and the head."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from seqdemo.models.architecture import SENSE_LAYER, get_head_shapes
from seqdemo.models.card import HUB_HEADS, ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.training.config import TrainingConfig

OUTPUT_LAYER_WEIGHTS = ("head.out.weight", "head.out.bias")
# These embeddings are added to hidden states, so they must initially have no effect.
_ZERO_INITIALIZED_WEIGHTS = ("head.marks", "head.morphemes")
_LAYER_MODULES = ("qkv", "mix", "up", "down", "mix_norm", "down_norm")


def split_weights(
    encoder: Encoder,
    config: ComponentConfig,
    base_weights: Weights,
    training_config: TrainingConfig,
) -> tuple[Weights, Weights]:
    """Return the frozen and the trainable encoder weights.

    Together they initially compute the same function as `encoder` with `base_weights`.
    """
    rng = np.random.default_rng(training_config.seed)
    # An encoder weight's name starts with its layer index.
    frozen = {name: array for name, array in base_weights.items() if name[0].isdigit()}
    trainable: Weights = {}
    layers = range(training_config.frozen_layers or 0, encoder.get_layer_count(config))
    for name, weight in _read_layer_weights(encoder, base_weights, layers):
        lora_a_name = f"{name}.a"
        lora_b_name = f"{name}.b"
        if training_config.mode != "adapter" or weight.ndim == 1:
            trainable[name] = weight
            frozen.pop(lora_a_name, None)
            frozen.pop(lora_b_name, None)
        elif lora_a_name in base_weights:
            trainable[lora_a_name] = base_weights[lora_a_name]
            trainable[lora_b_name] = base_weights[lora_b_name]
        else:
            output_size, input_size = weight.shape
            trainable[lora_a_name] = _sample_uniform(rng, training_config.rank, input_size)
            trainable[lora_b_name] = np.zeros((output_size, training_config.rank))
    return {name: array for name, array in frozen.items() if name not in trainable}, trainable


def _read_layer_weights(
    encoder: Encoder, base_weights: Weights, layers: range
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and merged value of each weight in `layers` that training can change."""
    if encoder.is_bert_family:
        for layer, module, parameter in product(layers, _LAYER_MODULES, ("bias", "weight")):
            name = f"{layer}.{module}.{parameter}"
            yield name, encoder.get_merged_weight(name, base_weights)
        return
    from seqdemo.models.engines.transformers_encoder import TransformersEncoder

    for name, matrix in TransformersEncoder(encoder, base_weights, "cpu").get_matrices().items():
        if int(name.partition(".")[0]) in layers:
            yield name, matrix


def initialize_head(encoder: Encoder, config: ComponentConfig, seed: int) -> Weights:
    """Return initial weights for the head that `config` describes."""
    shapes = get_head_shapes(config.head, encoder.hidden_size, len(config.outputs))
    return initialize_weights(shapes, seed)


def initialize_weights(shapes: dict[str, tuple[int, int]], seed: int) -> Weights:
    """Return an initial matrix for each of `shapes`, and a zero bias for each `*.weight`."""
    rng = np.random.default_rng([seed, 1])  # a stream independent of the one in `split_weights`
    weights: Weights = {}
    for name, shape in shapes.items():
        if name in _ZERO_INITIALIZED_WEIGHTS:
            weights[name] = np.zeros(shape)
        else:
            weights[name] = _sample_uniform(rng, *shape)
        if name.endswith(".weight"):
            weights[name.removesuffix("weight") + "bias"] = np.zeros(shape[0])
    return weights


def get_head_weights(encoder: Encoder, config: ComponentConfig, weights: Weights) -> Weights:
    """Return a trained component's head, without a sense layer, which no loss would train.

    A Hub model stores its head in the encoder's file.
    """
    names = {name for name in weights if name.startswith("head.") and SENSE_LAYER not in name}
    if config.head in HUB_HEADS:
        names.update(initialize_head(encoder, config, 0))
        return {name: encoder.get_merged_weight(name, weights) for name in sorted(names)}
    return {name: array for name, array in weights.items() if name in names}


def reorder_output_rows(
    rows: np.ndarray, old_outputs: list[str], new_outputs: list[str], default_rows: np.ndarray
) -> np.ndarray:
    """Reorder `rows` from `old_outputs` to `new_outputs`. Added outputs get `default_rows`."""
    reordered = default_rows.copy()
    for index, output in enumerate(new_outputs):
        if output in old_outputs:
            reordered[index] = rows[old_outputs.index(output)]
    return reordered


def _sample_uniform(rng: np.random.Generator, output_size: int, input_size: int) -> np.ndarray:
    """Sample a matrix within ±1/sqrt(input_size), as `torch.nn.Linear` does."""
    return rng.uniform(-1, 1, (output_size, input_size)) / input_size**0.5
