"""Encoders outside the BERT family, which transformers runs under the network's own heads."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from seqdemo.models.card import Weights
from seqdemo.models.encoder import LORA_SCALE, Encoder


def load_pretrained_model(
    model_class: type[Any], encoder: Encoder, dtype: torch.dtype, **options: Any
) -> transformers.PreTrainedModel:
    """Load `encoder` as a frozen `model_class`. No code from its repository is run.

    `options` are passed to `from_pretrained`.
    """
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()  # it reports each unused head tensor
    model = model_class.from_pretrained(
        encoder.directory, dtype=dtype, weights_only=True, trust_remote_code=False, **options
    )
    return model.eval().requires_grad_(False)


def build_mask_inputs(model: torch.nn.Module, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Return the attention mask of `batch`, and its segment ids if `model` takes any."""
    inputs = {"attention_mask": batch["mask"].long()}
    if "token_type_ids" in inspect.signature(model.forward).parameters:
        inputs["token_type_ids"] = batch["segments"]
    return inputs


class TransformersEncoder:
    """A transformers model with `weights` merged in. It is not thread-safe.

    The weights of a linear module in a layer are named `LAYER.MODULE_PATH.weight`.
    """

    def __init__(self, encoder: Encoder, weights: Weights, device: str) -> None:
        self._model = load_pretrained_model(transformers.AutoModel, encoder, torch.float32)
        self._matrices: dict[str, Tensor] = {}
        for path, module in self._model.named_modules():
            layer = next(filter(str.isdecimal, path.split(".")), None)
            if layer is not None and isinstance(module, torch.nn.Linear):
                self._matrices[f"{layer}.{path}.weight"] = module.weight
        tensors = {name: torch.tensor(array).float() for name, array in weights.items()}
        for name, matrix in self._merge_weights(tensors).items():
            self._matrices[name].copy_(matrix)
        self._model.to(device)

    def get_matrices(self) -> dict[str, np.ndarray]:
        """Return the matrices that training can adapt, by name."""
        return {name: matrix.cpu().numpy() for name, matrix in self._matrices.items()}

    def compute_states(
        self,
        batch: Mapping[str, Tensor],
        feature_embeddings: Tensor | None,
        trainable_weights: Mapping[str, Tensor],
    ) -> list[Tensor]:
        """Return the hidden states after the embeddings and after each layer."""
        embeddings = self._model.get_input_embeddings()(batch["ids"])
        if feature_embeddings is not None:  # factorized embeddings are narrower than the states
            embeddings = embeddings + feature_embeddings[..., : embeddings.shape[-1]]
        inputs = {"inputs_embeds": embeddings, "output_hidden_states": True}
        parameters = {
            name.partition(".")[2]: matrix
            for name, matrix in self._merge_weights(trainable_weights).items()
        }
        output = torch.func.functional_call(
            self._model, parameters, kwargs=inputs | build_mask_inputs(self._model, batch)
        )
        return [*output.hidden_states[:-1], output.last_hidden_state]

    def _merge_weights(self, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Return the matrices that `weights` replaces or adapts, with LoRA merged in."""
        merged = {name: weights[name] for name in self._matrices if name in weights}
        for name, matrix in self._matrices.items():
            if f"{name}.a" in weights:
                update = LORA_SCALE * weights[f"{name}.b"] @ weights[f"{name}.a"]
                merged[name] = merged.get(name, matrix) + update
        return merged
