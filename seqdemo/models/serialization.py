"""The stored model format: a directory with `card.json` and a safetensors file per component."""

from dataclasses import replace
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load, save

from seqdemo.data.stored_json import read_versioned_json, write_versioned_json
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.file_io import (
    create_damaged_file_error,
    write_bytes_atomically,
    write_directory_atomically,
)
from seqdemo.models.card import ModelArtifact, ModelCard, Weights
from seqdemo.models.weight_packing import unpack_weights
from seqdemo.paths import ASSETS_DIRECTORY

MODEL_FORMAT_VERSION = 8  # versions 1 to 7 have fewer fields, tasks and heads, and load unchanged
CARD_FILENAME = "card.json"
BUILT_IN_DIRECTORY = ASSETS_DIRECTORY / "models"

# Component names become file names, so a card may contain no others.
_COMPONENT_NAMES = {name for spec in TASK_SPECS.values() for name in spec.components}


def list_model_directories(parent_directory: Path) -> dict[str, Path]:
    """Return the subdirectories of `parent_directory` that have a card, by name."""
    card_paths = sorted(parent_directory.glob(f"*/{CARD_FILENAME}"))
    return {path.parent.name: path.parent for path in card_paths}


def read_card(directory: Path) -> ModelCard:
    """Read the card of the model in `directory`.

    Raises:
        UserError: The card is missing or invalid, or has a newer format.
    """
    path = directory / CARD_FILENAME
    card = read_versioned_json(path, ModelCard, MODEL_FORMAT_VERSION)
    has_valid_components = card.components and card.components.keys() <= _COMPONENT_NAMES
    if not has_valid_components or card.task not in TASK_SPECS:
        raise create_damaged_file_error(path)
    return card


def write_card(card: ModelCard, directory: Path) -> None:
    """Write `card` to `directory` atomically, replacing any existing card."""
    write_versioned_json(directory / CARD_FILENAME, card, MODEL_FORMAT_VERSION)


def _get_weights_filename(component_name: str) -> str:
    return f"{component_name}.safetensors"


def _list_trained_components(card: ModelCard) -> list[str]:
    return [name for name, config in card.components.items() if config.has_weights]


def list_model_files(card: ModelCard) -> list[str]:
    """Return the names of the files of the model that `card` describes."""
    return [CARD_FILENAME, *map(_get_weights_filename, _list_trained_components(card))]


def read_artifact(directory: Path) -> ModelArtifact:
    """Read the model in `directory`.

    Raises:
        UserError: A file is missing or damaged, or the format is newer.
    """
    card = read_card(directory)
    weights = {name: _read_weights(directory, name) for name in _list_trained_components(card)}
    for name, config in card.components.items():
        if config.shared_weights:
            shared_directory = list_model_directories(BUILT_IN_DIRECTORY).get(config.shared_weights)
            if shared_directory is None or name not in weights:
                raise create_damaged_file_error(directory / CARD_FILENAME)
            weights[name] = _read_weights(shared_directory, name) | weights[name]
            card.components[name] = replace(config, shared_weights=None)
    return ModelArtifact(card, weights)


def _read_weights(directory: Path, component_name: str) -> Weights:
    path = directory / _get_weights_filename(component_name)
    try:
        return unpack_weights(load(path.read_bytes()))
    except (SafetensorError, OSError, ValueError) as error:
        raise create_damaged_file_error(path) from error


def write_artifact(artifact: ModelArtifact, directory: Path) -> None:
    """Write `artifact` to `directory` atomically.

    Raises:
        OSError: `directory` is not empty, or cannot be written.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    with write_directory_atomically(directory) as staging_directory:
        write_card(artifact.card, staging_directory)
        for name, weights in artifact.weights.items():
            write_bytes_atomically(staging_directory / _get_weights_filename(name), save(weights))
