"""Preparation of a component for teaching: its output layer, and the state of earlier teaching."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from seqdemo.data.records import Record, TaggedText, get_model_input
from seqdemo.data.tag_schemes import build_bio_tags
from seqdemo.data.task_spec import TASK_SPECS
from seqdemo.models.architecture import TAUGHT_LAYER, TAUGHT_OUTPUT_WEIGHTS
from seqdemo.models.card import HUB_HEADS, ComponentConfig, Weights
from seqdemo.models.checksums import compute_sha256
from seqdemo.models.engines.cache import fetch_encoder
from seqdemo.models.hub import get_commit_hash
from seqdemo.progress import ProgressCallback
from seqdemo.tasks import pos
from seqdemo.tasks.gazetteer import ENTRIES_TENSOR, EntryKind, Gazetteer

INPUTS_TENSOR = "taught.inputs"  # the checksums of the taught corrections' inputs

_NEW_OUTPUT_BIAS = -8.0
_UNKNOWN_INPUT = -1  # matches no checksum, so teaching from before a fine-tuning is never undone


def load_hub_head(
    config: ComponentConfig, weights: Weights, progress: ProgressCallback
) -> tuple[ComponentConfig, Weights]:
    """Give an unmodified Hub model its own output layer, and pin its encoder's version."""
    if config.head not in HUB_HEADS:
        return config, weights
    encoder = fetch_encoder(config, progress)
    names = ("head.out.weight", "head.out.bias")
    config = replace(
        config,
        revision=get_commit_hash(encoder.path),
        sha256=compute_sha256(encoder.path),
        head_fine_tuned=True,
    )
    return config, weights | {name: encoder.get_merged_weight(name, weights) for name in names}


def list_required_outputs(task: str, labels: list[str], records: list[Record]) -> list[str]:
    """Return the outputs that `task` needs for `labels`, and for the XPOS tags of `records`."""
    spec = TASK_SPECS[task]
    if spec.has_entities:
        return build_bio_tags(labels)[1:]  # without O
    if spec.has_word_tags:
        tagged = [record for record in records if isinstance(record, TaggedText)]
        return pos.build_outputs(tagged)[len(pos.BOUNDARY_OUTPUTS) :]
    return labels


def add_outputs(
    config: ComponentConfig, weights: Weights, outputs: list[str]
) -> tuple[ComponentConfig, Weights]:
    """Append those of `outputs` that `config` lacks.

    A new output copies the weights of O, or else the mean of all outputs. `_NEW_OUTPUT_BIAS` is
    added to its bias, so it is not predicted until it is fitted.
    """
    new_outputs = [output for output in outputs if output not in config.outputs]
    if not new_outputs:
        return config, weights
    source_rows = [config.outputs.index("O")] if "O" in config.outputs else slice(None)

    def append_rows(name: str, row: np.ndarray | float, axis: int = 0) -> None:
        array = weights[name].swapaxes(0, axis)
        rows = np.broadcast_to(row, (len(new_outputs), *array.shape[1:])).astype(array.dtype)
        weights[name] = np.ascontiguousarray(np.concatenate([array, rows]).swapaxes(0, axis))

    weights = dict(weights)
    append_rows("head.out.weight", weights["head.out.weight"][source_rows].mean(0))
    append_rows("head.out.bias", weights["head.out.bias"][source_rows].mean() + _NEW_OUTPUT_BIAS)
    for name in weights.keys() & {*TAUGHT_OUTPUT_WEIGHTS, "names.weight"}:
        append_rows(name, 0)
    if "ngrams.weight" in weights:
        append_rows("ngrams.weight", weights["ngrams.weight"].mean(1), axis=1)
    return replace(config, outputs=config.outputs + new_outputs), weights


def compute_input_checksum(record: Record) -> int:
    """Return the checksum of the input of `record`."""
    return zlib.crc32(json.dumps(get_model_input(record)).encode())


def get_taught_inputs(weights: Weights) -> set[int]:
    """Return the checksums of the corrections that `weights` have learned."""
    if INPUTS_TENSOR in weights:
        return set(weights[INPUTS_TENSOR].tolist())
    is_taught = f"{TAUGHT_LAYER}.weight" in weights or ENTRIES_TENSOR in weights
    return {_UNKNOWN_INPUT} if is_taught else set()


def undo_repeated_teaching(
    config: ComponentConfig, weights: Weights, corrections: Iterable[Record]
) -> Weights:
    """Return `weights` without their teaching, if `corrections` include all that they learned.

    Teaching in rounds then gives the same model as teaching at once. Catalogs are kept.
    """
    if not get_taught_inputs(weights) <= set(map(compute_input_checksum, corrections)):
        return weights
    untaught = {name: array for name, array in weights.items() if not name.startswith(TAUGHT_LAYER)}
    if ENTRIES_TENSOR in weights:
        entries = Gazetteer.from_weights(weights, config.outputs).entries
        catalog = Gazetteer(entry for entry in entries if entry.kind == EntryKind.CATALOG)
        untaught |= catalog.to_weights(config.outputs)
    return untaught | {INPUTS_TENSOR: np.zeros(0, np.int64)}
