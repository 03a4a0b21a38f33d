"""Training checkpoints: everything needed to resume, in one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from seqdemo.data.stored_json import dump_stored, parse_stored
from seqdemo.file_io import create_damaged_file_error, write_bytes_atomically
from seqdemo.training.callbacks import TrainerState
from seqdemo.training.optimizer import Optimizer

# A tensor's stored key is PREFIX/NAME. Any other prefix is a key of the optimizer's state.
_CURRENT_PREFIX = "now"
_BEST_PREFIX = "best"
_STATE_METADATA_KEY = "position"


@dataclass
class Checkpoint:
    """The mutable state of the training loop.

    Attributes:
        weights: The trainable tensors, by name.
        optimizer: Their optimizer.
        state: The training progress.
        best_weights: A copy of `weights` at the best validation score.
    """

    weights: dict[str, Tensor]
    optimizer: Optimizer
    state: TrainerState = field(default_factory=TrainerState)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        """Write the checkpoint to `path` atomically."""
        tensors = {f"{_BEST_PREFIX}/{name}": weight for name, weight in self.best_weights.items()}
        for name, weight in self.weights.items():
            tensors[f"{_CURRENT_PREFIX}/{name}"] = weight
            for prefix, tensor in self.optimizer.states.get(name, {}).items():
                tensors[f"{prefix}/{name}"] = tensor
        metadata = {_STATE_METADATA_KEY: json.dumps(dump_stored(self.state))}
        write_bytes_atomically(path, save(tensors, metadata))

    def load(self, path: Path) -> None:
        """Restore the checkpoint from `path`, updating `weights` in place.

        Raises:
            UserError: The file is damaged.
        """
        try:
            with safe_open(path, "pt") as file, torch.no_grad():
                state_fields = json.loads(file.metadata()[_STATE_METADATA_KEY])
                self.state = parse_stored(TrainerState, state_fields)
                for key in file.offset_keys():
                    prefix, _, name = key.partition("/")
                    weight = self.weights[name]
                    tensor = file.get_tensor(key).to(weight.device, copy=True)
                    if prefix == _CURRENT_PREFIX:
                        weight.copy_(tensor)
                    elif prefix == _BEST_PREFIX:
                        self.best_weights[name] = tensor
                    else:
                        self.optimizer.states.setdefault(name, {})[prefix] = tensor
        except SafetensorError as error:
            raise create_damaged_file_error(path) from error
