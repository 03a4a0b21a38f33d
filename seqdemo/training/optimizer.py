"""Adam with a linear learning rate schedule.

It calls torch's functional API, because `torch.optim.Adam` imports the compiler, which takes 1.2 s.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam

from seqdemo.models.architecture import is_head_weight
from seqdemo.training.config import TrainingConfig

_WARMUP_FRACTION = 0.05
# In gradual mode or with a BiLSTM head, the encoder is frozen for this fraction of the run.
_HEAD_ONLY_FRACTION = 0.2


class _WeightGroup(NamedTuple):
    """Weights that share a learning rate, and are frozen before `start_fraction` of the run."""

    weights: dict[str, Tensor]
    peak_learning_rate: float
    start_fraction: float

    def get_learning_rate(self, fraction_done: float) -> float:
        group_fraction = (fraction_done - self.start_fraction) / (1 - self.start_fraction)
        warmup_factor = group_fraction / _WARMUP_FRACTION
        decay_factor = (1 - group_fraction) / (1 - _WARMUP_FRACTION)
        return self.peak_learning_rate * max(0, min(warmup_factor, decay_factor))


class Optimizer:
    """Updates the encoder's and the head's weights, each with its own learning rate.

    Attributes:
        states: The "step", "exp_avg" and "exp_avg_sq" of each weight that has been updated, by the
            weight's name. Checkpoints store them under these keys.
    """

    def __init__(self, weights: dict[str, Tensor], config: TrainingConfig) -> None:
        head = {name: tensor for name, tensor in weights.items() if is_head_weight(name)}
        encoder = {name: tensor for name, tensor in weights.items() if name not in head}
        trains_head_first = config.mode == "gradual" or config.arch == "bilstm-head"
        encoder_start = _HEAD_ONLY_FRACTION if trains_head_first and head else 0
        self._groups = (
            _WeightGroup(encoder, config.learning_rate or 0, encoder_start),
            _WeightGroup(head, config.head_learning_rate, 0),
        )
        self.states: dict[str, dict[str, Tensor]] = {}

    def reset_gradients(self, fraction_done: float) -> None:
        """Delete all gradients, and require them only for the weights that are not frozen."""
        for group in self._groups:
            for tensor in group.weights.values():
                tensor.grad = None
                tensor.requires_grad_(fraction_done >= group.start_fraction)

    @torch.no_grad()
    def update_weights(self, fraction_done: float) -> None:
        """Apply one step to the weights that have a gradient."""
        for group in self._groups:
            gradients = {
                name: tensor.grad
                for name, tensor in group.weights.items()
                if tensor.grad is not None
            }
            states = [self._get_state(name, group.weights[name]) for name in gradients]
            adam(
                params=[group.weights[name] for name in gradients],
                grads=list(gradients.values()),
                exp_avgs=[state["exp_avg"] for state in states],
                exp_avg_sqs=[state["exp_avg_sq"] for state in states],
                max_exp_avg_sqs=[],
                state_steps=[state["step"] for state in states],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=group.get_learning_rate(fraction_done),
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )

    def _get_state(self, name: str, weight: Tensor) -> dict[str, Tensor]:
        if name not in self.states:
            self.states[name] = {
                "step": weight.new_zeros(()),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        return self.states[name]
