"""Similarity models from sentence-transformers repositories, with their pooling and prompt."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from seqdemo.errors import UserError
from seqdemo.models.architecture import DENSE_EMBEDDING_LAYER, TAUGHT_LAYER
from seqdemo.models.card import ComponentConfig, ModelArtifact, ModelCard, Weights
from seqdemo.models.hub import MissingFileError, ModelSource, get_commit_hash
from seqdemo.models.weight_files import fetch_weight_files
from seqdemo.progress import ignore_progress

_HEADS_BY_POOLING_MODE = {"mean": "embedding", "cls": "first-embedding", "max": "max-embedding"}
_LEGACY_POOLING_PREFIX = "pooling_mode_"  # as in `pooling_mode_mean_tokens: true`
_COSINE_POWER = 2  # pretrained cosines are close to the square root of human scores


def load_sentence_transformer(name: str) -> ModelArtifact | None:
    """Return the Hub id or directory `name` as a similarity model, or None without `modules.json`.

    Raises:
        UserError: Its modules or their settings are invalid or unsupported.
    """
    try:
        modules_path = ModelSource(name).fetch_file("modules.json")
    except MissingFileError:
        return None
    source = ModelSource(name, get_commit_hash(modules_path))
    try:
        return _build_artifact(source)
    except (KeyError, TypeError, AttributeError) as error:
        raise UserError("models.invalid_config", model=name) from error


def _build_artifact(source: ModelSource) -> ModelArtifact:
    modules = [
        (module["type"].rpartition(".")[2], module["path"])
        for module in _load_json(source, "modules.json")
    ]
    # Normalization does not change a cosine.
    match modules[:-1] if modules and modules[-1][0] == "Normalize" else modules:
        case [("Transformer", ""), ("Pooling", pooling_path)]:
            weights = {}
        case [("Transformer", ""), ("Pooling", pooling_path), ("Dense", dense_path)]:
            weights = _load_dense_weights(source, dense_path)
        case _:
            raise _create_unsupported_error(source, [module_type for module_type, _ in modules])

    pooling = _load_json(source, f"{pooling_path}/config.json")
    modes = _list_pooling_modes(pooling)
    if len(modes) != 1 or modes[0] not in _HEADS_BY_POOLING_MODE:
        raise _create_unsupported_error(source, modes)
    prompt = _load_default_prompt(source)
    if prompt and not pooling.get("include_prompt", True):
        raise _create_unsupported_error(source, ["include_prompt=false"])
    component = ComponentConfig(
        source.name,
        _HEADS_BY_POOLING_MODE[modes[0]],
        [],
        revision=source.revision,
        cosine_power=_COSINE_POWER,
        prompt=prompt,
    )
    card = ModelCard(source.name, "similarity", [], {"score": component})
    return ModelArtifact(card, {"score": weights})


def _load_json(source: ModelSource, filename: str) -> Any:
    if ".." in Path(filename).parts or Path(filename).is_absolute():
        raise UserError("models.invalid_config", model=source.name)
    return source.load_file(filename, lambda path: json.loads(path.read_bytes()))


def _list_pooling_modes(pooling: dict[str, Any]) -> list[str]:
    if modes := pooling.get("pooling_mode"):
        return [modes] if isinstance(modes, str) else list(modes)
    return [
        key.removeprefix(_LEGACY_POOLING_PREFIX).removesuffix("_tokens").removesuffix("_token")
        for key, is_enabled in pooling.items()
        if key.startswith(_LEGACY_POOLING_PREFIX) and is_enabled
    ]


def _load_default_prompt(source: ModelSource) -> str:
    with suppress(MissingFileError):
        config = _load_json(source, "config_sentence_transformers.json")
        if prompt_name := config.get("default_prompt_name"):
            return str(config["prompts"][prompt_name])
    return ""


def _load_dense_weights(source: ModelSource, directory: str) -> Weights:
    activation = _load_json(source, f"{directory}/config.json")["activation_function"]
    tensors = load_file(fetch_weight_files(source, None, ignore_progress, directory).path)
    weight = tensors["linear.weight"]
    bias = tensors.get("linear.bias", np.zeros(len(weight), weight.dtype))
    if activation.endswith(".Tanh"):
        return {f"{DENSE_EMBEDDING_LAYER}.weight": weight, f"{DENSE_EMBEDDING_LAYER}.bias": bias}
    if not activation.endswith(".Identity") or len(weight) != weight.shape[1]:
        raise _create_unsupported_error(source, [activation])
    residual_weight = weight - np.eye(len(weight), dtype=np.float32)  # the layer adds its input
    return {f"{TAUGHT_LAYER}.weight": residual_weight, f"{TAUGHT_LAYER}.bias": bias}


def _create_unsupported_error(source: ModelSource, features: list[str]) -> UserError:
    return UserError("models.unsupported_modules", model=source.name, features=features)
