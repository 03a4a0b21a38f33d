"""The state of the training loop, and the callback that observes and controls it."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from seqdemo.data.stored_json import configure_stored_keys

logger = logging.getLogger(__name__)


@dataclass
class TrainerState:
    """The training progress of one component. It is stored in checkpoints.

    Attributes:
        shard_index: The shard of the next batch, counted across epochs.
        batch_index: The index of the next batch in that shard.
        step_count: The number of optimizer steps so far.
        epoch: The fractional number of completed epochs.
        fraction_done: The used fraction of the epochs or of the time limit, whichever is larger.
        elapsed_seconds: The training time, including the time before a resume.
        is_finished: Whether training ended by itself, as opposed to being stopped.
        losses: (epoch, mean training loss) points.
        scores: (epoch, validation score) points.
    """

    __pydantic_config__ = configure_stored_keys(
        shard_index="lesson",
        batch_index="step",
        step_count="steps",
        fraction_done="share",
        elapsed_seconds="seconds",
        is_finished="over",
    )

    shard_index: int = 0
    batch_index: int = 0
    step_count: int = 0
    epoch: float = 0.0
    fraction_done: float = 0.0
    elapsed_seconds: float = 0.0
    is_finished: bool = False
    losses: list[tuple[float, float]] = field(default_factory=list)
    scores: list[tuple[float, float]] = field(default_factory=list)

    @property
    def best_validation(self) -> tuple[float, float]:
        """The best (epoch, score). A tie goes to the latest epoch, which is the most confident."""
        return max(reversed(self.scores), key=lambda point: point[1])


class TrainingCallback:
    """Hooks of a training run. By default it logs, keeps no checkpoint, and never stops the run."""

    def on_progress(self, stage: str, fraction: float) -> None:
        """Receive the progress of the work before and after the training loop."""

    def on_step(self, component_name: str, state: TrainerState) -> None:
        """Receive the state after each optimizer step."""

    def on_validation(self, component_name: str, state: TrainerState) -> None:
        """Receive the state after each validation."""
        logger.info("Epoch %.3g: validation %.2f", *state.scores[-1])

    def should_stop(self) -> bool:
        """Return whether to stop after the current step."""
        return False

    def get_checkpoint_path(self, component_name: str) -> Path | None:
        """Return the file to resume from and save to, or None to disable checkpoints."""
        return None
