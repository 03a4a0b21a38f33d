"""The training loop, on a two-parameter regression problem."""

import pytest
import torch

from seqdemo.training.callbacks import TrainingCallback
from seqdemo.training.config import TrainingConfig
from seqdemo.training.loop import TrainingSchedule, fit


class CheckpointingCallback(TrainingCallback):
    """Keeps a checkpoint in `directory`, and stops the run after `max_steps`."""

    def __init__(self, directory, max_steps=None):
        self.directory = directory
        self.max_steps = max_steps
        self.step_count = 0

    def should_stop(self):
        self.step_count += 1
        return self.step_count == self.max_steps

    def get_checkpoint_path(self, component_name):
        return self.directory / "checkpoint"


def run_training(callback, validate=lambda weights: weights["head.w"].item(), **settings):
    """Return the final state, and the values of the head weight and the encoder weight."""
    weights = {name: torch.zeros(1, requires_grad=True) for name in ("head.w", "0.w")}
    schedule = TrainingSchedule(
        "main",
        epochs=40,
        shards_per_epoch=2,
        get_shard=lambda shard_index: [[shard_index + step] for step in range(3)],
        compute_loss=lambda batch: (sum(weights.values()) - batch[0]).square().sum(),
        validate=lambda: validate(weights),
    )
    state = fit(weights, schedule, TrainingConfig(learning_rate=0.01, **settings), callback)
    return state, [weight.item() for weight in weights.values()]


@pytest.mark.parametrize("mode", ["adapter", "gradual"])
@pytest.mark.parametrize("step_count", [1, 6, 100])
def test_resumed_run_matches_uninterrupted_run(tmp_path, step_count, mode):
    stopped_state, _ = run_training(CheckpointingCallback(tmp_path, step_count), mode=mode)
    assert (stopped_state.step_count, stopped_state.is_finished) == (step_count, False)
    resumed_state, weights = run_training(CheckpointingCallback(tmp_path), mode=mode)
    _, expected_weights = run_training(TrainingCallback(), mode=mode)
    assert (resumed_state.step_count, weights) == (240, expected_weights)


def test_gradual_mode_trains_head_first(tmp_path):
    callback = CheckpointingCallback(tmp_path, max_steps=40)
    _, (head_weight, encoder_weight) = run_training(callback, mode="gradual")
    assert head_weight > encoder_weight == 0


def test_early_stopping_restores_best_epoch():
    state, (head_weight, _) = run_training(
        TrainingCallback(), lambda weights: -abs(weights["head.w"].item() - 0.1)
    )
    best_epoch, best_score = state.best_validation
    assert state.epoch < 40
    assert best_score == -abs(head_weight - 0.1)
    assert best_epoch <= state.epoch - TrainingConfig().patience


def test_early_stopping_fires_on_an_exact_plateau():
    state, _ = run_training(TrainingCallback(), lambda weights: 100.0)
    assert state.is_finished
    assert state.epoch == 17  # the first epoch end after the minimum of 100 steps
