"""The network's operators in torch, for training and for GPU inference."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor
from torch.nn import functional

from seqdemo.models.architecture import DIRECTIONS, forward
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import LORA_SCALE, MAX_RELATIVE_DISTANCE, Encoder
from seqdemo.models.engines import int8_training
from seqdemo.models.engines.cache import MODEL_CACHE
from seqdemo.models.tokenization import Features, build_padding_mask, pad_batch

if TYPE_CHECKING:
    from seqdemo.models.engines.transformers_encoder import TransformersEncoder

TensorBatch = dict[str, Tensor]

_LSTM_PARAMETERS = ("input.weight", "state.weight", "input.bias", "state.bias")  # in torch's order


def collate(inputs: list[Features], device: str) -> TensorBatch:
    """Pad `inputs` into tensors on `device`, and add a `mask` that is false at padding."""
    arrays = pad_batch(inputs)
    arrays["mask"] = build_padding_mask([len(features["ids"]) for features in inputs])
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def gather(x: Tensor, indexes: Tensor) -> Tensor:
    """Select the vectors of `x` at `indexes`, along the sequence axis of each batch item."""
    return x.gather(1, indexes[..., None].expand(-1, -1, x.shape[-1]))


def bilstm(get_weight: Callable[[str], Tensor], name: str, x: Tensor, mask: Tensor) -> Tensor:
    """Apply the bidirectional LSTM `name` to `x`. `mask` is false at padding."""

    def apply_lstm(direction: str, sequences: Tensor) -> Tensor:
        weights = [get_weight(f"{name}.{direction}.{parameter}") for parameter in _LSTM_PARAMETERS]
        initial_state = x.new_zeros(1, len(x), weights[1].shape[1])
        return torch.lstm(
            sequences,
            [initial_state, initial_state],
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=False,
            batch_first=True,
        )[0]

    # Each sequence is reversed within its length, so that padding comes last in both directions.
    positions = torch.arange(x.shape[1], device=x.device)
    reversed_positions = (mask.sum(1, keepdim=True) - 1 - positions) % x.shape[1]
    reversed_x = gather(x, reversed_positions)
    forward_states = apply_lstm(DIRECTIONS[0], x)
    backward_states = apply_lstm(DIRECTIONS[1], reversed_x)
    return torch.cat([forward_states, gather(backward_states, reversed_positions)], -1)


@dataclass
class TorchNetwork:
    """An encoder and a head. Calling it with a batch returns the head's output.

    Attributes:
        dtype: The precision of the encoder's matrix products. Residual sums, layer norms and the
            head are in fp32.
        fixed_weights: The component's weights that are not being trained.
        trainable_weights: The weights that are being trained.
        dropout: The dropout rate in the head.
        uses_int8: Whether the encoder's frozen matrices are multiplied in int8.
    """

    encoder: Encoder
    config: ComponentConfig
    device: str
    dtype: torch.dtype
    fixed_weights: Weights = field(default_factory=dict)
    trainable_weights: dict[str, Tensor] = field(default_factory=dict)
    dropout: float = 0.1
    uses_int8: bool = False
    _frozen_tensors: dict[str, Tensor] = field(default_factory=dict)
    _int8_matrices: dict[str, int8_training.FrozenMatrix] = field(default_factory=dict)

    def __call__(self, batch: TensorBatch) -> Tensor:
        """Run the network."""
        layer_count = self.encoder.get_layer_count(self.config)
        return forward(TorchOps(self, batch), layer_count, self.config.head)

    @cached_property
    def embedding_table(self) -> Tensor:
        """The token embeddings on `device`, shared with other networks of the same encoder."""
        return MODEL_CACHE.get_embedding_table(self.encoder, self.device, self.dtype)

    @cached_property
    def transformers_encoder(self) -> "TransformersEncoder":
        """The encoder with `fixed_weights` merged in, if it is outside the BERT family."""
        from seqdemo.models.engines.transformers_encoder import TransformersEncoder

        return TransformersEncoder(self.encoder, self.fixed_weights, self.device)

    def get_weight(self, name: str, dtype: torch.dtype = torch.float32) -> Tensor:
        """Return the weight `name`. A frozen one is loaded once, in the first `dtype` requested."""
        if name in self.trainable_weights:
            return self.trainable_weights[name].to(dtype)
        if name not in self._frozen_tensors:
            self._frozen_tensors[name] = self._load_frozen_weight(name).to(self.device, dtype)
        return self._frozen_tensors[name]

    def get_int8_matrix(self, name: str) -> int8_training.FrozenMatrix:
        """Return the frozen weight `name` for int8 products."""
        if name not in self._int8_matrices:
            self._int8_matrices[name] = int8_training.FrozenMatrix(self._load_frozen_weight(name))
        return self._int8_matrices[name]

    def _load_frozen_weight(self, name: str) -> Tensor:
        return torch.from_numpy(self.encoder.get_merged_weight(name, self.fixed_weights))


@dataclass
class TorchOps:
    """Implements `architecture_ops.Ops` for one batch."""

    network: TorchNetwork
    batch: TensorBatch

    @property
    def encoder(self) -> Encoder:
        return self.network.encoder

    def has_weight(self, name: str) -> bool:
        return name in self.network.fixed_weights or name in self.network.trainable_weights

    def get_input(self, name: str) -> Tensor:
        return self.batch[name]

    def embed_tokens(self) -> Tensor:
        return self.network.embedding_table[self.batch["ids"]].float()

    def embedding(self, name: str, indexes: Tensor) -> Tensor:
        return functional.embedding(indexes, self.network.get_weight(name))

    def linear(self, name: str, x: Tensor) -> Tensor:
        network = self.network
        is_head = name.startswith("head.")
        dtype = torch.float32 if is_head else network.dtype
        rows = x.flatten(0, -2).to(dtype)
        bias = network.get_weight(f"{name}.bias", dtype)
        is_frozen = f"{name}.weight" not in network.trainable_weights
        if network.uses_int8 and is_frozen and not is_head:
            output = network.get_int8_matrix(f"{name}.weight")(rows).add_(bias)
        else:
            output = functional.linear(rows, network.get_weight(f"{name}.weight", dtype), bias)
        if f"{name}.weight.a" in network.trainable_weights:
            lora_a = network.get_weight(f"{name}.weight.a", dtype)
            lora_b = network.get_weight(f"{name}.weight.b", dtype)
            output = output.addmm_(rows @ (LORA_SCALE * lora_a).T, lora_b.T)
        return output.unflatten(0, x.shape[:-1])

    def add_layer_norm(self, name: str, x: Tensor, residual: Tensor) -> Tensor:
        weight = self.network.get_weight(f"{name}.weight")
        bias = self.network.get_weight(f"{name}.bias")
        epsilon = self.encoder.layer_norm_epsilon
        return functional.layer_norm(residual + x, weight.shape, weight, bias, epsilon)

    def attention(self, qkv: Tensor) -> Tensor:
        query, key, value = self._split_heads(qkv)
        return self._compute_attention(query, key, value, self.batch["mask"][:, None, None, :])

    def disentangled_attention(self, name: str, qkv: Tensor) -> Tensor:
        query, key, value = self._split_heads(qkv)
        max_distance = qkv.shape[1] - 1
        start_index = MAX_RELATIVE_DISTANCE - max_distance
        end_index = MAX_RELATIVE_DISTANCE + max_distance + 1
        relative_embeddings = self.network.get_weight("distances")[None, start_index:end_index]
        position_query, position_key, _ = self._split_heads(self.linear(name, relative_embeddings))

        positions = torch.arange(qkv.shape[1], device=qkv.device)
        distance_indexes = positions[:, None] - positions + max_distance
        distance_indexes = distance_indexes.expand(*query.shape[:2], -1, -1)
        # Content-to-position and position-to-content. The scores are a sum of three terms, so all
        # are scaled by a further 1 / sqrt(3).
        bias = (query @ position_key.mT).gather(3, distance_indexes)
        bias = bias + (position_query @ key.mT).gather(2, distance_indexes)
        bias = bias / (3 * query.shape[-1]) ** 0.5
        is_padding = ~self.batch["mask"][:, None, None, :]
        return self._compute_attention(
            query / 3**0.5, key, value, bias.masked_fill(is_padding, -torch.inf)
        )

    def biased_attention(self, qkv: Tensor) -> Tensor:
        positions = torch.arange(qkv.shape[1], device=qkv.device)
        table = self.network.get_weight("attention_bias", qkv.dtype)
        bias = table[positions[:, None] - positions + MAX_RELATIVE_DISTANCE].permute(2, 0, 1)
        is_padding = ~self.batch["mask"][:, None, None, :]
        query, key, value = self._split_heads(qkv)
        return self._compute_attention(query, key, value, bias.masked_fill(is_padding, -torch.inf))

    def compute_transformers_states(self, feature_embeddings: Tensor | None) -> list[Tensor]:
        return self.network.transformers_encoder.compute_states(
            self.batch, feature_embeddings, self.network.trainable_weights
        )

    def _split_heads(self, qkv: Tensor) -> Tensor:
        """Return a view of shape (3, batch, heads, length, head size)."""
        head_count = self.encoder.config["num_attention_heads"]
        return qkv.view(*qkv.shape[:2], 3, head_count, -1).permute(2, 0, 3, 1, 4)

    def _compute_attention(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor) -> Tensor:
        """Apply scaled dot-product attention. `mask` is boolean, or an additive bias."""
        if self.network.device == "cpu":  # the fused kernel's backward pass is slow on a CPU
            bias = mask if mask.is_floating_point() else mask.to(query.dtype).log()
            scores = torch.add(bias, query @ key.mT, alpha=query.shape[-1] ** -0.5)
            context = scores.softmax(-1) @ value
        else:
            context = functional.scaled_dot_product_attention(query, key, value, mask.contiguous())
        return context.transpose(1, 2).flatten(2)

    def add(self, x: Tensor, y: Tensor) -> Tensor:
        return x + y

    def gelu(self, x: Tensor) -> Tensor:
        return functional.gelu(x)

    def relu(self, x: Tensor) -> Tensor:
        return x.relu()

    def tanh(self, x: Tensor) -> Tensor:
        return x.tanh()

    def gather(self, x: Tensor, indexes: Tensor) -> Tensor:
        return gather(x, indexes)

    def concat(self, *arrays: Tensor) -> Tensor:
        return torch.cat(arrays, -1)

    def mean_pool(self, x: Tensor) -> Tensor:
        mask = self.batch["mask"][..., None]
        return (x * mask).sum(1) / mask.sum(1)

    def max_pool(self, x: Tensor) -> Tensor:
        return x.masked_fill(~self.batch["mask"][..., None], -torch.inf).amax(1)

    def group_mean_pool(self, x: Tensor, token_group_ids: Tensor, group_ids: Tensor) -> Tensor:
        membership = (token_group_ids[:, None] == group_ids[..., None]).to(x.dtype)
        return membership @ x / membership.sum(-1, keepdim=True).clamp_min(1)

    def bilstm(self, name: str, x: Tensor, mask_name: str) -> Tensor:
        return bilstm(self.network.get_weight, name, x, self.batch[mask_name].bool())

    def concat_neighbors(self, x: Tensor, distance: int) -> Tensor:
        padded = functional.pad(x * self.batch["mask"][..., None], (0, 0, distance, distance))
        return self.concat(padded[:, : -2 * distance], x, padded[:, 2 * distance :])

    def select_first_token(self, x: Tensor) -> Tensor:
        return x[:, 0]

    def dropout(self, x: Tensor) -> Tensor:
        return functional.dropout(x, self.network.dropout, training=torch.is_grad_enabled())
