"""A training loop for the convolution head from random weights, at the least cost per token.

A batch is one unpadded sequence of many texts, and the matrices are optimized with Muon.
"""

import logging
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqdemo.data.records import TaggedText
from seqdemo.models.architecture import CONVOLUTION_LAYERS, forward
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.torch_ops import TensorBatch, TorchNetwork, TorchOps
from seqdemo.models.tokenization import Features, get_tokenizer_source, load_tokenizer
from seqdemo.training.lora import initialize_head
from seqdemo.training.objectives import OBJECTIVES, EncodingContext

_INPUT_LAYER = f"{CONVOLUTION_LAYERS}.input"
_SHARD_RECORD_COUNT = 2048
_BATCH_WINDOW_COUNT = 80
_WARMUP_FRACTION = 0.03  # of the first epoch
_MATRIX_LEARNING_RATE = 3e-3
_VECTOR_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.9
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEP_COUNT = 4
_ADAM_UPDATE_RMS = 0.2  # Muon's update is scaled to it, so that learning rates are comparable
_NOISE = 0.4
_TOKEN_DROPOUT_RATE = 0.03

_logger = logging.getLogger("seqdemo.recipes")


@dataclass
class _PackedOps(TorchOps):
    """Runs a batch from `_pack_windows`, whose texts form one sequence."""

    def embed_tokens(self) -> Tensor:
        return self.batch["embeddings"]

    def concat_neighbors(self, x: Tensor, distance: int) -> Tensor:
        has_before = self.batch["positions"][..., None] >= distance
        has_after = self.batch["reversed_positions"][..., None] >= distance
        return self.concat(x.roll(distance, 1) * has_before, x, x.roll(-distance, 1) * has_after)

    def gather(self, x: Tensor, indexes: Tensor) -> Tensor:
        return x[0].index_select(0, indexes[0])[None]


def _pack_windows(windows: tuple[Features, ...]) -> TensorBatch:
    """Concatenate `windows` into a batch of one sequence, and shift their indexes accordingly."""
    parts = []
    token_offset = 0
    character_offset = 0
    for window in windows:
        positions = np.arange(len(window["ids"]))
        parts.append(
            window
            | {
                "positions": positions,
                "reversed_positions": positions[::-1],
                "piece": window["piece"] + token_offset,
                "before": window["before"] + character_offset,
                "after": window["after"] + character_offset,
            }
        )
        token_offset += len(positions)
        character_offset += len(window["piece"])
    return {
        name: torch.from_numpy(np.concatenate([part[name] for part in parts]))[None]
        for name in parts[0]
    }


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1. torch's Muon does so in bfloat16, which many CPUs lack."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize_matrix(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrix = functional.normalize(matrix, dim=(0, 1))  # type: ignore[arg-type]
    for _ in range(_NEWTON_SCHULZ_STEP_COUNT):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(
            gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix


def _initialize_weights(encoder: Encoder, config: ComponentConfig) -> dict[str, Tensor]:
    weights = initialize_head(encoder, config, seed=0)
    for name, bias in list(weights.items()):
        if name.startswith(CONVOLUTION_LAYERS) and name.endswith(".down.bias"):
            layer = name.removesuffix(".down.bias")
            weights[f"{layer}.norm.weight"] = np.ones_like(bias)
            weights[f"{layer}.norm.bias"] = np.zeros_like(bias)
    return {
        name: torch.tensor(array, dtype=torch.float32, requires_grad=True)
        for name, array in weights.items()
    }


class StudentTrainer:
    """Trains an entity tagger with the convolution head, one epoch at a time.

    Attributes:
        epoch_count: The number of completed epochs, including those of the checkpoint.
    """

    def __init__(self, encoder: Encoder, config: ComponentConfig, checkpoint_path: Path) -> None:
        self.epoch_count = 0
        self._config = config
        self._checkpoint_path = checkpoint_path
        self._weights = _initialize_weights(encoder, config)
        self._network = TorchNetwork(
            encoder, config, "cpu", torch.float32, trainable_weights=self._weights
        )
        # Embeddings are standardized during training, and the first layer absorbs that afterwards.
        table_sample = torch.tensor(encoder.embedding_table[::16])
        self._embedding_mean = table_sample.mean(0)
        self._embedding_scale = 1 / (table_sample - self._embedding_mean).std()
        self._momenta = {
            name: torch.zeros_like(weight)
            for name, weight in self._weights.items()
            if weight.ndim == 2 and name.endswith(".weight") and name != "head.out.weight"
        }
        vectors = [weight for name, weight in self._weights.items() if name not in self._momenta]
        self._adam = torch.optim.AdamW(vectors, betas=(0.9, 0.98), fused=True)
        if checkpoint_path.exists():
            self.epoch_count, weights, self._momenta, adam_state = torch.load(checkpoint_path)
            self._adam.load_state_dict(adam_state)
            for name, weight in weights.items():
                self._weights[name].data = weight.data

    def train_epoch(self, records: list[TaggedText], start_rate: float, end_rate: float) -> None:
        """Train on each of `records` once, and write the checkpoint.

        The learning rate goes linearly from `start_rate` to `end_rate`, as fractions of its peak.
        """
        torch.manual_seed(self.epoch_count)
        for fraction, batch in self._generate_batches(records):
            logits = forward(_PackedOps(self._network, batch), 0, self._config.head)
            torch.autograd.backward(functional.cross_entropy(logits[0], batch["target"][0]))
            rate = start_rate + fraction * (end_rate - start_rate)
            if not self.epoch_count:
                rate *= min(1, fraction / _WARMUP_FRACTION)
            self._update_weights(rate)
        self.epoch_count += 1
        state = (self.epoch_count, self._weights, self._momenta, self._adam.state_dict())
        torch.save(state, self._checkpoint_path)

    def export_weights(self) -> Weights:
        """Return the current weights in float16, for embeddings that are not standardized."""
        weights = {name: weight.detach() for name, weight in self._weights.items()}
        matrix = weights[f"{_INPUT_LAYER}.weight"] * self._embedding_scale
        bias = weights[f"{_INPUT_LAYER}.bias"] - matrix @ self._embedding_mean
        weights |= {f"{_INPUT_LAYER}.weight": matrix, f"{_INPUT_LAYER}.bias": bias}
        return {name: weight.half().numpy() for name, weight in weights.items()}

    def _generate_batches(self, records: list[TaggedText]) -> Iterator[tuple[float, TensorBatch]]:
        """Yield augmented batches, each with the fraction of the epoch that it completes."""
        config = self._config
        rng = random.Random(self.epoch_count)
        context = EncodingContext(
            tokenizer=load_tokenizer(get_tokenizer_source(config)),
            max_tokens=self._network.encoder.max_tokens,
            config=config,
            output_ids={output: index for index, output in enumerate(config.outputs)},
            rng=rng,
            noise=_NOISE,
        )
        shards = list(batched(rng.sample(records, len(records)), _SHARD_RECORD_COUNT))
        for shard_index, shard in enumerate(shards):
            _logger.info("Epoch %d, shard %d of %d", self.epoch_count + 1, shard_index, len(shards))
            examples = OBJECTIVES["ner", "main"].build_examples(list(shard), context)
            batches = list(batched((window for [window] in examples), _BATCH_WINDOW_COUNT))
            for batch_count, windows in enumerate(batches, 1):
                batch = _pack_windows(windows)
                embeddings = self._network.embedding_table[batch["ids"]].sub_(self._embedding_mean)
                is_kept = torch.rand(*batch["ids"].shape, 1) >= _TOKEN_DROPOUT_RATE
                batch["embeddings"] = embeddings.mul_(is_kept * self._embedding_scale)
                yield (shard_index + batch_count / len(batches)) / len(shards), batch

    def _update_weights(self, rate: float) -> None:
        """Apply and clear the gradients, at the fraction `rate` of the peak learning rates."""
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1)
        self._adam.param_groups[0]["lr"] = rate * _VECTOR_LEARNING_RATE
        self._adam.step()
        self._adam.zero_grad()
        learning_rate = rate * _MATRIX_LEARNING_RATE
        for name, momentum in self._momenta.items():
            weight = self._weights[name]
            assert weight.grad is not None
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            update = _orthogonalize_matrix(weight.grad.lerp(momentum, _MOMENTUM))
            step_size = learning_rate * _ADAM_UPDATE_RMS * max(weight.shape) ** 0.5
            weight.data.mul_(1 - learning_rate * _WEIGHT_DECAY).sub_(update, alpha=step_size)
            weight.grad = None
