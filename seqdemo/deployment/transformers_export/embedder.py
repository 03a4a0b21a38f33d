"""Export of a similarity component, in the directory layout of sentence-transformers."""

import json
from pathlib import Path

import numpy as np
import transformers
from safetensors.numpy import load_file, save_file

from seqdemo.data.records import get_input_texts
from seqdemo.deployment.transformers_export.component import (
    LABEL_AGREEMENT_TARGET,
    Agreement,
    ComponentExport,
)
from seqdemo.deployment.transformers_export.stock_model import (
    StockModel,
    load_pipeline,
    read_tokenizer_definition,
    save_tokenizer,
)
from seqdemo.errors import Message
from seqdemo.models.architecture import DENSE_EMBEDDING_LAYER, TAUGHT_LAYER
from seqdemo.models.card import PROJECTED_EMBEDDING_HEAD
from seqdemo.models.hub import WEIGHTS_FILENAME
from seqdemo.tasks.registry import create_predictor
from seqdemo.tasks.score_curves import CURVE_NAMES, convert_to_scores, count_korean_texts

SCORE_CURVES_FILENAME = "score_curves.json"

_SCORE_TOLERANCE = 0.25  # of 5
_CURVE_COSINES = np.linspace(0, 1, 101)
_POOLING_MODES = {"first-embedding": "cls_token", "max-embedding": "max_tokens"}
_DEFAULT_POOLING_MODE = "mean_tokens"
_TANH = "torch.nn.modules.activation.Tanh"
_IDENTITY = "torch.nn.modules.linear.Identity"
_PROMPT_NAME = "query"

type _DenseLayer = tuple[np.ndarray, np.ndarray, str]  # weight, bias and activation class


def export_embedder(job: ComponentExport) -> None:
    """Write modules that compute the original's embeddings, and its map from cosine to score."""
    directory = job.output_directory
    StockModel(job, transformers.AutoModel).model.save_pretrained(directory)
    tokenizer = save_tokenizer(job, read_tokenizer_definition(job))
    _write_json(
        directory / "sentence_bert_config.json", {"max_seq_length": tokenizer.model_max_length}
    )
    pooling = {
        f"pooling_mode_{mode}": mode == _POOLING_MODES.get(job.config.head, _DEFAULT_POOLING_MODE)
        for mode in (_DEFAULT_POOLING_MODE, *_POOLING_MODES.values())
    }
    pooling_config = pooling | {"word_embedding_dimension": job.encoder.hidden_size}
    _write_json(directory / "1_Pooling" / "config.json", pooling_config)
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")]
    for weight, bias, activation in _list_dense_layers(job):
        path = f"{len(modules)}_Dense"
        modules.append((path, "Dense"))
        sizes = {"in_features": weight.shape[1], "out_features": len(weight)}
        _write_json(
            directory / path / "config.json",
            sizes | {"bias": True, "activation_function": activation},
        )
        tensors = {"linear.weight": np.ascontiguousarray(weight), "linear.bias": bias}
        save_file(tensors, directory / path / WEIGHTS_FILENAME)
    _write_json(
        directory / "modules.json",
        [
            {
                "idx": index,
                "name": str(index),
                "path": path,
                "type": f"sentence_transformers.models.{class_name}",
            }
            for index, (path, class_name) in enumerate(modules)
        ],
    )
    settings: dict[str, object] = {"similarity_fn_name": "cosine"}
    if prompt := job.config.prompt:
        settings |= {"prompts": {_PROMPT_NAME: prompt}, "default_prompt_name": _PROMPT_NAME}
    _write_json(directory / "config_sentence_transformers.json", settings)
    curves = {
        name: convert_to_scores(job.config, _CURVE_COSINES, korean_count).tolist()
        for korean_count, name in enumerate(CURVE_NAMES)
    }
    cosines = _CURVE_COSINES.round(2).tolist()
    _write_json(directory / SCORE_CURVES_FILENAME, {"cosine": cosines} | curves)


def _list_dense_layers(job: ComponentExport) -> list[_DenseLayer]:
    """Return the layers after pooling. Residual ones become plain, and consecutive ones merge."""

    def get_layer(name: str) -> tuple[np.ndarray, np.ndarray]:
        return job.get_weight(f"{name}.weight"), job.get_weight(f"{name}.bias")

    layers: list[_DenseLayer] = []

    def add_residual_layer(weight: np.ndarray, bias: np.ndarray) -> None:
        weight = weight + np.eye(len(weight), dtype=np.float32)
        if layers and layers[-1][2] == _IDENTITY:
            previous_weight, previous_bias, _ = layers.pop()
            bias = weight @ previous_bias + bias
            weight = weight @ previous_weight
        layers.append((weight, bias, _IDENTITY))

    if job.config.head == PROJECTED_EMBEDDING_HEAD:
        reduce_weight, reduce_bias = get_layer("head.reduce")
        expand_weight, expand_bias = get_layer("head.expand")
        add_residual_layer(expand_weight @ reduce_weight, expand_weight @ reduce_bias + expand_bias)
    if f"{DENSE_EMBEDDING_LAYER}.weight" in job.weights:
        layers.append((*get_layer(DENSE_EMBEDDING_LAYER), _TANH))
    if f"{TAUGHT_LAYER}.weight" in job.weights:
        add_residual_layer(*get_layer(TAUGHT_LAYER))
    return layers


def _write_json(path: Path, value: object) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def measure_embedder(job: ComponentExport) -> Agreement:
    """Return the percentage of held-out pairs whose score is within `_SCORE_TOLERANCE`.

    sentence-transformers is not a dependency, so the written modules are applied here.
    """
    pairs = list(map(get_input_texts, job.texts.held_out))
    expected = [record.similarity for record in create_predictor(job.artifact).predict(pairs)]
    pipeline = load_pipeline(job, "feature-extraction")
    texts = [job.config.prompt + text for pair in pairs for text in pair]
    # A batch would add the states of padding.
    outputs = pipeline(texts, batch_size=1, truncation=True, return_tensors=True)
    embeddings = np.array([_pool_states(states[0].numpy(), job.config.head) for states in outputs])
    for directory in sorted(job.output_directory.glob("*_Dense")):
        tensors = load_file(directory / WEIGHTS_FILENAME)
        embeddings = embeddings @ tensors["linear.weight"].T + tensors["linear.bias"]
        if json.loads((directory / "config.json").read_bytes())["activation_function"] == _TANH:
            embeddings = np.tanh(embeddings)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    cosines = (embeddings[::2] * embeddings[1::2]).sum(1)
    actual = convert_to_scores(job.config, cosines, list(map(count_korean_texts, pairs)))
    score = round(100 * float(np.mean(np.abs(actual - expected) <= _SCORE_TOLERANCE)), 1)
    description = Message(
        "export.score_agreement", score=score, count=len(pairs), tolerance=_SCORE_TOLERANCE
    )
    return Agreement(score, LABEL_AGREEMENT_TARGET, description)


def _pool_states(states: np.ndarray, head: str) -> np.ndarray:
    if head == "first-embedding":
        return states[0]
    return states.max(0) if head == "max-embedding" else states.mean(0)
