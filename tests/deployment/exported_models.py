"""Variants of the tiny models that the export tests share."""

from dataclasses import replace

import numpy as np

from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import write_artifact


def save_variant(
    source, directory, component_name="main", weights=None, config=None, **card_fields
):
    """Write the model `source` with more `weights`, and other `config` and card fields."""
    artifact = load_artifact(source)
    component = replace(artifact.card.components[component_name], **config or {})
    card = replace(artifact.card, components={component_name: component}, **card_fields)
    tensors = artifact.weights.get(component_name, {}) | (weights or {})
    write_artifact(replace(artifact, card=card, weights={component_name: tensors}), directory)
    return str(directory)


def create_random_layer(name, output_size, input_size, scale=0.3):
    """Return the weight and the bias of the linear layer `name`."""
    rng = np.random.default_rng(output_size + input_size)
    shapes = {"weight": (output_size, input_size), "bias": (output_size,)}
    return {
        f"{name}.{parameter}": rng.normal(0, scale, shape).astype(np.float32)
        for parameter, shape in shapes.items()
    }
