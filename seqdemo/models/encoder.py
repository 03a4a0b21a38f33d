"""Pretrained encoders, read from safetensors under the network's weight names."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from seqdemo.errors import UserError
from seqdemo.models.card import CONVOLUTION_HEAD, ComponentConfig, Weights
from seqdemo.models.encoder_families import (
    get_position_offset,
    has_bert_layers,
    normalize_config,
    normalize_tensor_name,
)
from seqdemo.models.hub import ModelSource
from seqdemo.models.weight_files import WeightFiles, fetch_weight_files
from seqdemo.progress import ProgressCallback, ignore_progress

LORA_SCALE = 2.0  # alpha / rank
MAX_RELATIVE_DISTANCE = 511  # between two tokens of one sequence

_MAX_SEQUENCE_TOKENS = MAX_RELATIVE_DISTANCE + 1
_MAX_SPECIAL_TOKENS = 4  # in a RoBERTa sentence pair
_HEADER_LENGTH_BYTES = 8  # a safetensors file starts with the length of its JSON header
_EMBEDDING_TABLE_NAME = "embeddings.word_embeddings.weight"
_EMBEDDING_DTYPES = {"F32": np.float32, "F16": np.float16}
_MPNET_MAX_DISTANCE = 128  # longer distances share the last bucket
_PROJECTION_NAME = "embeddings_project"
# The transformers modules that are concatenated into each module of a layer.
LAYER_MODULES = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "mix_norm": ["attention.output.LayerNorm"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
    "down_norm": ["output.LayerNorm"],
}
# The alternative transformers names of each module of a pretrained head.
HEAD_MODULES = {
    "head.dense": ["classifier.dense", "pooler.dense"],
    "head.out": ["classifier", "classifier.out_proj"],
}


def _parse_config(path: Path) -> dict[str, Any]:
    if not isinstance(config := json.loads(path.read_bytes()), dict):
        raise ValueError(f"{path} does not hold a JSON object.")
    return normalize_config(config)


def load_encoder_config(source: ModelSource) -> dict[str, Any]:
    """Return the contents of the `config.json` of `source`."""
    return source.load_file("config.json", _parse_config)


def get_layer_count(component: ComponentConfig, encoder_config: dict[str, Any]) -> int:
    """Return how many of the layers in `encoder_config` the `component` runs."""
    if component.head == CONVOLUTION_HEAD:
        return 0
    return component.layer_count or int(encoder_config["num_hidden_layers"])


@dataclass(frozen=True)
class Encoder:
    """A pretrained encoder whose weights are read on demand.

    Attributes:
        source: The Hub repository or directory that it comes from.
        files: Its local weight files.
    """

    source: ModelSource
    files: WeightFiles

    @classmethod
    def fetch(
        cls,
        source: ModelSource,
        sha256: str | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Self:
        """Return the encoder of `source`, downloading its files unless they are cached.

        Raises:
            UserError: A file is unavailable, or the hash of the weights is not `sha256`.
        """
        source.fetch_file("config.json")  # an invalid name fails here, on a small file
        files = fetch_weight_files(source, sha256, progress)
        if sha256 and files.sha256 != sha256:
            raise UserError("models.encoder_mismatch", encoder=source.name)
        return cls(source, files)

    @property
    def path(self) -> Path:
        """The safetensors file with all weights."""
        return self.files.path

    @property
    def directory(self) -> Path:
        """The local directory of the published files."""
        return self.files.published_paths[0].parent

    @cached_property
    def config(self) -> dict[str, Any]:
        """The transformers configuration."""
        return load_encoder_config(self.source)

    @cached_property
    def is_bert_family(self) -> bool:
        """Whether `architecture.py` can run this encoder. Any other runs in transformers."""
        dtype = self._header.get(_EMBEDDING_TABLE_NAME, {}).get("dtype")
        return has_bert_layers(self.config) and dtype in _EMBEDDING_DTYPES

    @property
    def is_deberta(self) -> bool:
        """Whether the encoder uses relative positions in attention, not position embeddings."""
        return self.config.get("model_type") == "deberta-v2"

    @property
    def has_attention_bias(self) -> bool:
        """Whether each head adds a learned bias for the distance to its scores, as in MPNet."""
        return self.config.get("model_type") == "mpnet"

    @property
    def has_embedding_projection(self) -> bool:
        """Whether the embeddings are narrower than the hidden states, as in a small ELECTRA."""
        return f"{_PROJECTION_NAME}.weight" in self._header

    @property
    def hidden_size(self) -> int:
        """The size of a token's hidden state."""
        return int(self.config["hidden_size"])

    @property
    def layer_norm_epsilon(self) -> float:
        """The constant that layer normalization adds to the variance."""
        return float(self.config.get("layer_norm_eps", 1e-12))

    @property
    def max_tokens(self) -> int:
        """The maximum length of a sequence, excluding the special tokens."""
        position_count = int(self.config.get("max_position_embeddings", _MAX_SEQUENCE_TOKENS))
        sequence_length = min(
            _MAX_SEQUENCE_TOKENS, position_count - get_position_offset(self.config)
        )
        return sequence_length - _MAX_SPECIAL_TOKENS

    @cached_property
    def embedding_table(self) -> np.ndarray:
        """The token embeddings, memory-mapped because they are most of a multilingual encoder."""
        entry = self._header[_EMBEDDING_TABLE_NAME]
        dtype = _EMBEDDING_DTYPES[entry["dtype"]]
        return np.asarray(np.memmap(self.path, dtype, "c", entry["offset"], tuple(entry["shape"])))

    def get_layer_count(self, component: ComponentConfig) -> int:
        """Return the number of layers that `component` runs."""
        return get_layer_count(component, self.config)

    def estimate_memory_bytes(self, component: ComponentConfig, device: str) -> int:
        """Estimate the memory that an engine for `component` holds on `device`."""
        if device != "cpu":
            return self.path.stat().st_size // 2  # fp16
        if not self.is_bert_family:
            return self.path.stat().st_size
        # The ONNX engine holds the layers in int8, and memory-maps the embedding table.
        hidden_size = self.hidden_size
        layer_bytes = (4 * hidden_size + 2 * self.config["intermediate_size"]) * hidden_size
        if self.is_deberta:  # relative positions of both signs, as queries and keys, in fp16
            layer_bytes += 8 * MAX_RELATIVE_DISTANCE * hidden_size
        return int(self.get_layer_count(component) * layer_bytes)

    def count_parameters(self) -> Counter[int | None]:
        """Return the number of parameters in each layer, and under None, in the embeddings."""
        counts = Counter[int | None]()
        for name, entry in self._header.items():
            layer = next(map(int, filter(str.isdecimal, name.split("."))), None)
            if layer is not None or "embeddings" in name:
                counts[layer] += math.prod(entry["shape"])
        return counts

    def get_weight(self, name: str) -> np.ndarray:
        """Return the pretrained array `name` in fp32. Reading one at a time keeps memory low."""
        module, _, parameter = name.rpartition(".")
        if name == "distances":
            return self._relative_position_embeddings
        if name == "attention_bias":
            return self._read_attention_bias()
        if module == "projection":
            return self._read_tensor(f"{_PROJECTION_NAME}.{parameter}")
        has_segments = "embeddings.token_type_embeddings.weight" in self._header
        if (name == "positions" and self.is_deberta) or (name == "segments" and not has_segments):
            return np.zeros((_MAX_SEQUENCE_TOKENS, self.embedding_table.shape[1]), np.float32)
        if name == "positions":
            table = self._read_tensor("embeddings.position_embeddings.weight")
            return table[get_position_offset(self.config) :]
        if name == "segments":  # KLUE's RoBERTa has one row, though its tokenizer emits two ids
            return self._read_tensor("embeddings.token_type_embeddings.weight")[[0, -1]]
        if module == "norm":
            return self._read_tensor(f"embeddings.LayerNorm.{parameter}")
        if module in HEAD_MODULES:
            candidates = (f"{candidate}.{parameter}" for candidate in HEAD_MODULES[module])
            return self._read_tensor(next(key for key in candidates if key in self._header))
        layer, layer_module = module.split(".")
        return np.concatenate(
            [
                self._read_tensor(f"encoder.layer.{layer}.{source_module}.{parameter}")
                for source_module in LAYER_MODULES[layer_module]
            ]
        )

    def get_merged_weight(self, name: str, weights: Weights) -> np.ndarray:
        """Return the array `name` from `weights`, else the pretrained one, with LoRA merged in."""
        array = weights[name].astype(np.float32) if name in weights else self.get_weight(name)
        if f"{name}.a" in weights:
            lora_a = weights[f"{name}.a"].astype(np.float32)
            lora_b = weights[f"{name}.b"].astype(np.float32)
            array += (LORA_SCALE * lora_b) @ lora_a
        return array

    @cached_property
    def _relative_position_embeddings(self) -> np.ndarray:
        """One normalized row per distance in [-MAX_RELATIVE_DISTANCE, MAX_RELATIVE_DISTANCE]."""
        table = self._read_tensor("encoder.rel_embeddings.weight")
        table -= table.mean(1, keepdims=True)
        table /= np.sqrt(table.var(1, keepdims=True) + self.layer_norm_epsilon)
        table *= self._read_tensor("encoder.LayerNorm.weight")
        table += self._read_tensor("encoder.LayerNorm.bias")

        # Distances up to `max_exact` (128) have a bucket each, and longer ones are log-bucketed.
        max_exact = len(table) // 4
        distances = np.arange(-MAX_RELATIVE_DISTANCE, MAX_RELATIVE_DISTANCE + 1)
        magnitudes = np.abs(distances)
        log_range = np.log(MAX_RELATIVE_DISTANCE / max_exact)
        log_fractions = np.log(magnitudes.clip(max_exact) / max_exact) / log_range
        log_buckets = np.ceil(log_fractions * (max_exact - 1)).astype(int)
        buckets = magnitudes.clip(0, max_exact) + log_buckets
        return table[len(table) // 2 + np.sign(distances) * buckets]

    def _read_attention_bias(self) -> np.ndarray:
        """Return each head's bias (columns) for each query-minus-key distance (rows)."""
        table = self._read_tensor("encoder.relative_attention_bias.weight")
        bucket_count = len(table) // 2  # for each sign; half of them are exact
        max_exact = bucket_count // 2
        distances = np.arange(-MAX_RELATIVE_DISTANCE, MAX_RELATIVE_DISTANCE + 1)
        magnitudes = np.abs(distances)
        log_range = np.log2(_MPNET_MAX_DISTANCE / max_exact)
        log_fractions = np.log2(magnitudes.clip(max_exact) / max_exact) / log_range
        buckets = magnitudes.clip(0, max_exact) + (log_fractions * max_exact).astype(int)
        return table[buckets.clip(0, bucket_count - 1) + bucket_count * (distances < 0)]

    @cached_property
    def _header(self) -> dict[str, dict[str, Any]]:
        """The safetensors entries by normalized name, each with its stored key and file offset."""
        with self.path.open("rb") as file:
            header_size = int.from_bytes(file.read(_HEADER_LENGTH_BYTES), "little")
            entries = json.loads(file.read(header_size))
        entries.pop("__metadata__", None)
        data_offset = _HEADER_LENGTH_BYTES + header_size
        header = {}
        for key, entry in entries.items():
            offset = data_offset + entry["data_offsets"][0]
            header[normalize_tensor_name(key)] = entry | {"key": key, "offset": offset}
        return header

    def _read_tensor(self, name: str) -> np.ndarray:
        from safetensors import safe_open  # deferred, as an ONNX export runs without it

        with safe_open(self.path, "numpy") as file:
            return np.asarray(file.get_tensor(self._header[name]["key"]), np.float32)
