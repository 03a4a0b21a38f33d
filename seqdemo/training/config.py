"""Training hyperparameters, with defaults that depend on the dataset size."""

import math
from dataclasses import dataclass, replace
from typing import Self

from seqdemo.data.stored_json import configure_stored_keys
from seqdemo.errors import UserError
from seqdemo.models.card import ARCHITECTURES

# What is trained: a LoRA adapter, every layer, or the head first and then every layer.
TRAINING_MODES = ("adapter", "full", "gradual")

_MAX_SEED = 2**32 - 1
_POSITIVE_SETTINGS = ("epochs", "learning_rate", "batch_size", "patience", "max_minutes")
_ADAPTER_LEARNING_RATE = 6e-4
_FULL_LEARNING_RATE = 5e-5


@dataclass(frozen=True)
class TrainingConfig:
    """The hyperparameters of a run. The field names are stored keys and command-line flags.

    Attributes:
        mode: One of `TRAINING_MODES`.
        epochs: The maximum number of epochs. None selects it from the dataset size.
        learning_rate: The encoder's peak learning rate. None selects it from `mode`.
        head_learning_rate: The head's peak learning rate.
        batch_size: Examples per batch. None fills each batch to `batch_tokens`.
        batch_tokens: Padded tokens per batch. None selects it from the dataset size.
        rank: The LoRA rank.
        layers: Truncates the encoder to this many of its lowest layers.
        frozen_layers: The number of lowest layers that are not trained, and need no backward pass.
        noise: Scales the probability of augmenting case, spacing and spelling.
        patience: Epochs without a better validation score before early stopping.
        max_minutes: The time limit.
        seed: The seed of initialization, shuffling and augmentation.
        arch: One of `ARCHITECTURES`.

    Raises:
        UserError: A value is out of range.
    """

    __pydantic_config__ = configure_stored_keys()

    mode: str = "adapter"
    epochs: int | None = None
    learning_rate: float | None = None
    head_learning_rate: float = 2e-3
    batch_size: int | None = None
    batch_tokens: int | None = None
    rank: int = 16
    layers: int | None = None
    frozen_layers: int | None = None
    noise: float = 1.0
    patience: int = 3
    max_minutes: float | None = None
    seed: int = 0
    arch: str = "transformer"

    def __post_init__(self) -> None:
        if self.mode not in TRAINING_MODES:
            raise UserError("training.unknown_mode", mode=self.mode, choices=TRAINING_MODES)
        if self.arch not in ARCHITECTURES:
            raise UserError(
                "training.unknown_architecture", architecture=self.arch, choices=list(ARCHITECTURES)
            )
        for setting in _POSITIVE_SETTINGS:
            value = getattr(self, setting)
            if value is not None and not 0 < value < math.inf:
                raise UserError("training.nonpositive_setting", setting=setting, value=value)
        if not 0 <= self.seed <= _MAX_SEED:
            raise UserError("training.invalid_seed", seed=self.seed, max_seed=_MAX_SEED)

    def resolve_defaults(
        self, row_count: int, layer_count: int = 0, is_same_task: bool = False
    ) -> Self:
        """Return a copy with the data-dependent defaults filled in.

        A small dataset gets small batches and many epochs, so that it has enough optimizer steps.

        Args:
            row_count: The number of training records.
            layer_count: The number of encoder layers.
            is_same_task: Whether the base was trained for this task. An adapter then freezes the
                lowest third of the layers.
        """
        if self.arch == "char-cnn":  # it is trained from scratch, and its tokens are characters
            learning_rate = self.learning_rate or self.head_learning_rate
            return replace(
                self,
                mode="full",
                epochs=self.epochs or _clamp(round(1200 / row_count**0.5), 2, 60),
                learning_rate=learning_rate,
                head_learning_rate=learning_rate,
                batch_tokens=self.batch_tokens or _clamp(row_count // 8, 512, 4096),
            )
        is_adapter = self.mode == "adapter"
        default_learning_rate = _ADAPTER_LEARNING_RATE if is_adapter else _FULL_LEARNING_RATE
        frozen_layers = self.frozen_layers
        if frozen_layers is None:
            frozen_layers = layer_count // 3 if is_same_task and is_adapter else 0
        return replace(
            self,
            epochs=self.epochs or _clamp(round(250 / row_count**0.5), 1, 30),
            learning_rate=self.learning_rate or default_learning_rate,
            batch_tokens=self.batch_tokens or _clamp(2 * row_count, 128, 768),
            frozen_layers=frozen_layers,
        )


def _clamp(value: int, minimum: int, maximum: int) -> int:
    return min(maximum, max(minimum, value))
