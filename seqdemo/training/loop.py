"""The training loop: batching, validation, early stopping and checkpoints."""

import math
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

import torch
from torch import Tensor

from seqdemo.errors import UserError
from seqdemo.models.engines import distributed
from seqdemo.training.callbacks import TrainerState, TrainingCallback
from seqdemo.training.checkpoint import Checkpoint
from seqdemo.training.config import TrainingConfig
from seqdemo.training.objectives import Example
from seqdemo.training.optimizer import Optimizer

_MAX_GRADIENT_NORM = 1.0
_LOSS_CURVE_POINTS = 100
_MIN_STEPS_BEFORE_EARLY_STOPPING = 100  # an earlier plateau is not informative
_VALIDATION_INTERVAL_SECONDS = 60
_CHECKPOINT_INTERVAL_SECONDS = 5
# The interval after periodic work is at least this multiple of its duration.
_MIN_INTERVAL_TO_DURATION_RATIO = 10


@dataclass(frozen=True)
class TrainingSchedule:
    """The data, loss and validation of one component.

    An epoch is divided into shards that are encoded on demand, so a large dataset starts at once.

    Attributes:
        component_name: Identifies the component to the callback.
        epochs: The maximum number of epochs.
        shards_per_epoch: The number of shards in each epoch.
        get_shard: Returns the batches for a shard index, counted across epochs. It must be
            deterministic for a run to resume correctly.
        compute_loss: Returns the loss of a batch.
        validate: Returns the validation score. Higher is better.
    """

    component_name: str
    epochs: int
    shards_per_epoch: int
    get_shard: Callable[[int], list[list[Example]]]
    compute_loss: Callable[[list[Example]], Tensor]
    validate: Callable[[], float]


class _IntervalTimer:
    """Schedules periodic work, and lengthens the interval if the work is slow."""

    def __init__(self, interval_seconds: float) -> None:
        self._interval_seconds = interval_seconds
        self._due_time = time.monotonic() + interval_seconds

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_time

    @contextmanager
    def measure_work(self) -> Iterator[None]:
        """Time the enclosed work, and schedule its next run."""
        start_time = time.monotonic()
        yield
        end_time = time.monotonic()
        min_interval = _MIN_INTERVAL_TO_DURATION_RATIO * (end_time - start_time)
        self._due_time = end_time + max(self._interval_seconds, min_interval)


def build_batches(
    examples: list[Example], config: TrainingConfig, rng: random.Random
) -> list[list[Example]]:
    """Return shuffled batches of examples with similar lengths, which minimizes padding."""

    def get_length(example: Example) -> int:
        return max(len(window["ids"]) for window in example)

    batches: list[list[Example]] = [[]]
    for example in sorted(rng.sample(examples, len(examples)), key=get_length):
        token_count = len(example) * get_length(example)
        capacity = config.batch_size or (config.batch_tokens or 0) // token_count
        if len(batches[-1]) >= max(1, capacity):
            batches.append([])
        batches[-1].append(example)
    return rng.sample(batches, len(batches))


def fit(
    weights: dict[str, Tensor],
    schedule: TrainingSchedule,
    config: TrainingConfig,
    callback: TrainingCallback,
) -> TrainerState:
    """Train `weights`, resuming from the callback's checkpoint if it exists.

    The learning rate follows `TrainerState.fraction_done`, so it also decays fully in a run that
    ends at its time limit. On return, `weights` holds the tensors with the best validation score.

    Raises:
        UserError: The loss diverged, or the checkpoint is damaged.
    """
    checkpoint = Checkpoint(weights, Optimizer(weights, config))
    checkpoint_path = callback.get_checkpoint_path(schedule.component_name)
    if checkpoint_path and checkpoint_path.exists():
        checkpoint.load(checkpoint_path)
    state = checkpoint.state
    recent_losses = []
    start_time = time.monotonic() - state.elapsed_seconds
    max_seconds = 60 * (config.max_minutes or math.inf)
    validation_timer = _IntervalTimer(_VALIDATION_INTERVAL_SECONDS)
    checkpoint_timer = _IntervalTimer(_CHECKPOINT_INTERVAL_SECONDS)
    for batch in _iterate_remaining_batches(schedule, state):
        # The first step is scheduled at its midpoint, as the learning rate at 0 is 0.
        fraction_done = state.fraction_done or 0.5 * state.epoch / schedule.epochs
        recent_losses.append(_run_training_step(checkpoint, schedule, batch, fraction_done))
        state.elapsed_seconds, should_stop, is_validation_due = distributed.broadcast(
            (time.monotonic() - start_time, callback.should_stop(), validation_timer.is_due)
        )
        epoch_fraction = state.epoch / schedule.epochs
        state.fraction_done = min(1, max(epoch_fraction, state.elapsed_seconds / max_seconds))
        state.is_finished = state.fraction_done == 1
        if state.fraction_done * _LOSS_CURVE_POINTS >= len(state.losses) or should_stop:
            state.losses.append((round(state.epoch, 4), round(fmean(recent_losses), 5)))
            recent_losses.clear()
        if state.epoch.is_integer() or state.is_finished or should_stop or is_validation_due:
            with validation_timer.measure_work():
                _run_validation(checkpoint, schedule, config.patience)
            callback.on_validation(schedule.component_name, state)
        is_last_step = state.is_finished or should_stop
        is_checkpoint_due = checkpoint_timer.is_due or is_last_step
        if checkpoint_path and is_checkpoint_due and distributed.is_main_process():
            with checkpoint_timer.measure_work():
                checkpoint.save(checkpoint_path)
        if is_last_step:
            break
        callback.on_step(schedule.component_name, state)
    callback.on_step(schedule.component_name, state)
    weights.update(checkpoint.best_weights)
    return state


def _iterate_remaining_batches(
    schedule: TrainingSchedule, state: TrainerState
) -> Iterator[list[Example]]:
    """Yield each remaining batch, after advancing `state` past it."""
    while not state.is_finished:
        shard_index = state.shard_index
        batches = schedule.get_shard(shard_index)
        for next_index, batch in enumerate(batches[state.batch_index :], state.batch_index + 1):
            state.step_count += 1
            state.epoch = (shard_index + next_index / len(batches)) / schedule.shards_per_epoch
            if next_index < len(batches):
                state.batch_index = next_index
            else:
                state.shard_index = shard_index + 1
                state.batch_index = 0
            yield batch


def _run_validation(checkpoint: Checkpoint, schedule: TrainingSchedule, patience: int) -> None:
    """Record the validation score, copy the weights if it is the best, and apply early stopping."""
    state = checkpoint.state
    score = distributed.broadcast(schedule.validate())
    state.scores.append((round(state.epoch, 4), score))
    _, best_score = state.best_validation
    if score == best_score:
        checkpoint.best_weights = {
            name: tensor.detach().clone() for name, tensor in checkpoint.weights.items()
        }
    can_stop_early = state.step_count >= _MIN_STEPS_BEFORE_EARLY_STOPPING
    # A tie updates the best weights, but is no improvement.
    last_improvement = next(epoch for epoch, value in state.scores if value == best_score)
    if can_stop_early and state.epoch - last_improvement >= patience:
        state.is_finished = True


def _run_training_step(
    checkpoint: Checkpoint, schedule: TrainingSchedule, batch: list[Example], fraction_done: float
) -> float:
    """Update the weights on `batch`, and return its loss."""
    checkpoint.optimizer.reset_gradients(fraction_done)
    loss = schedule.compute_loss(distributed.shard_batch(batch))
    loss.backward()
    parameters = [tensor for tensor in checkpoint.weights.values() if tensor.grad is not None]
    distributed.all_reduce_mean([tensor.grad for tensor in parameters if tensor.grad is not None])
    gradient_norm = torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=True)
    if not (loss + gradient_norm).isfinite():
        raise UserError("training.diverged")
    checkpoint.optimizer.update_weights(fraction_done)
    return loss.item()
