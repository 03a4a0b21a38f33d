"""Fitting of a tagger's head to cached encoder states, before the encoder is trained.

A head needs some hundreds of steps to learn new labels or conventions, and the encoder gets a poor
gradient meanwhile. On a CPU that is most of a short run. With cached states, it takes seconds.
"""

import random
from dataclasses import replace
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from seqdemo.models.architecture import FEATURES_FLAG, HEADS, TAUGHT_LAYER, is_head_weight
from seqdemo.models.card import CHARACTER_HEADS, CONVOLUTION_HEAD
from seqdemo.models.engines import distributed
from seqdemo.models.engines.torch_engine import TorchEngine
from seqdemo.models.engines.torch_ops import TorchOps, collate
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.learner import EncoderLearner
from seqdemo.training.loop import TrainingSchedule, build_batches, fit
from seqdemo.training.objectives import Example, compute_cross_entropy

_MIN_RECORD_COUNT = 1000  # a smaller dataset is trained for many epochs, so its head converges
_MAX_CACHED_CHARACTERS = 30_000
_HELD_OUT_INTERVAL = 8  # one in so many cached examples decides whether the fit is kept
_PASS_COUNT = 5
_CONFIG = TrainingConfig(epochs=1, learning_rate=8e-3, head_learning_rate=8e-3, batch_tokens=320)


class _SilentCallback(TrainingCallback):
    def on_validation(self, component_name: str, state: TrainerState) -> None:
        """Log nothing, as the fit has no validation score."""


def can_fit_head(learner: EncoderLearner, record_count: int) -> bool:
    """Return whether `fit_head` applies to `learner`, with `record_count` training records."""
    return (
        record_count >= _MIN_RECORD_COUNT
        and learner.config.head in CHARACTER_HEADS
        and learner.config.head != CONVOLUTION_HEAD  # it has no encoder layers to save
        and f"{TAUGHT_LAYER}.weight" not in learner.base.weights  # it also reads other states
    )


def fit_head(learner: EncoderLearner, batches: list[list[Example]]) -> None:
    """Fit the head in place, to the examples of the first `batches`.

    The head is left unchanged unless its loss on held-out examples falls: one that was already
    trained on such data would only overfit these few.
    """
    training_examples = _cache_states(learner, batches)
    held_out = training_examples[::_HELD_OUT_INTERVAL]
    del training_examples[::_HELD_OUT_INTERVAL]
    head = {
        name: tensor
        for name, tensor in learner.network.trainable_weights.items()
        if is_head_weight(name)
    }
    schedule = TrainingSchedule(
        component_name=learner.name,
        epochs=1,
        shards_per_epoch=_PASS_COUNT,
        get_shard=lambda index: build_batches(training_examples, _CONFIG, random.Random(index)),
        compute_loss=lambda examples: _compute_head_loss(learner, examples),
        validate=lambda: 0,
    )
    with torch.no_grad():
        initial_head = {name: tensor.clone() for name, tensor in head.items()}
        initial_loss = _compute_head_loss(learner, held_out)
    fit(dict(head), schedule, _CONFIG, _SilentCallback())
    with torch.no_grad():
        if distributed.broadcast(bool(_compute_head_loss(learner, held_out) >= initial_loss)):
            for name, tensor in head.items():
                tensor.copy_(initial_head[name])


def _cache_states(learner: EncoderLearner, batches: list[list[Example]]) -> list[Example]:
    """Return the first examples, each with the final hidden `states` of its characters."""
    windows = [window for batch in batches for [window] in batch]
    character_counts = list(accumulate(len(window["piece"]) for window in windows))
    windows = windows[: np.searchsorted(character_counts, _MAX_CACHED_CHARACTERS)]
    network = learner.network
    feature_network = replace(
        network, fixed_weights=network.fixed_weights | {FEATURES_FLAG: np.zeros(1)}
    )
    outputs = TorchEngine(feature_network, network.device).run(windows)
    hidden_size = network.encoder.hidden_size
    final_states = (features[:, hidden_size : 2 * hidden_size].copy() for features in outputs)
    return [
        [window | {"states": states, "piece": np.arange(len(states))}]
        for window, states in zip(windows, final_states, strict=True)
    ]


def _compute_head_loss(learner: EncoderLearner, examples: list[Example]) -> Tensor:
    batch = collate([window for [window] in examples], learner.network.device)
    ops = TorchOps(learner.network, batch)
    logits = ops.linear("head.out", HEADS[learner.config.head](ops, batch["states"]))
    return compute_cross_entropy(
        learner.softmax_groups, logits, batch["target"], batch["merged_mask"]
    )
