"""Writing of an ONNX export."""

import json
from pathlib import Path

import numpy as np

from seqdemo.deployment.export_checks import create_output_directory, fetch_exportable_encoder
from seqdemo.deployment.onnx_export.exported_model import EXPORTED_CARD_FILENAME, SETTINGS_FILENAME
from seqdemo.deployment.onnx_export.runtime_files import write_runtime_files
from seqdemo.models.card import ModelArtifact
from seqdemo.models.engines.onnx_ops import build_graph
from seqdemo.models.registry import get_routes, load_artifact
from seqdemo.models.tokenization import get_tokenizer_source, load_tokenizer
from seqdemo.progress import ProgressCallback
from seqdemo.tasks import gazetteer

_DECODING_TENSOR_PREFIXES = ("ngrams.", *gazetteer.TENSOR_PREFIXES)


def export_onnx(name: str, output_directory: Path, progress: ProgressCallback) -> None:
    """Write the model `name`, the models to which it routes other languages, and `predict.py`.

    Raises:
        UserError: The model cannot be exported, or `output_directory` exists or is not writable.
    """
    artifact = load_artifact(name)
    routes = get_routes(name)
    targets = {
        language: load_artifact(target)
        for language, target in routes.items()
        if language in artifact.card.routes
    }
    subdirectories = {language: language if language in targets else "" for language in routes}
    with create_output_directory(output_directory) as directory:
        _write_model(artifact, subdirectories, directory, progress)
        for language, target in targets.items():
            (directory / language).mkdir()
            _write_model(target, {}, directory / language, progress)
        write_runtime_files([model.card for model in (artifact, *targets.values())], directory)


def _write_model(
    artifact: ModelArtifact, routes: dict[str, str], directory: Path, progress: ProgressCallback
) -> None:
    max_tokens = {}
    for name, config in artifact.card.components.items():
        encoder = fetch_exportable_encoder(artifact.card, config, progress)
        max_tokens[name] = encoder.max_tokens
        weights = artifact.weights.get(name, {})
        tokenizer_json = load_tokenizer(get_tokenizer_source(config)).to_json()
        (directory / f"{name}.tokenizer.json").write_text(tokenizer_json, encoding="utf-8")
        graph = build_graph(encoder, config, weights, portable=True)
        (directory / f"{name}.onnx").write_bytes(graph)
        tensors = {
            key: array
            for key, array in weights.items()
            if key.startswith(_DECODING_TENSOR_PREFIXES)
        }
        np.savez(directory / f"{name}.npz", allow_pickle=False, **tensors)
    for filename, content in (
        (EXPORTED_CARD_FILENAME, artifact.card.to_dict()),
        (SETTINGS_FILENAME, {"max_tokens": max_tokens, "routes": routes}),
    ):
        content_json = json.dumps(content, ensure_ascii=False, indent=1)
        (directory / filename).write_text(content_json, encoding="utf-8")
