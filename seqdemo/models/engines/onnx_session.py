"""Creation of a component's ONNX Runtime session, from the disk cache where possible."""

import hashlib
import io
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime

from seqdemo.environment import get_core_count
from seqdemo.models.card import ComponentConfig, Weights
from seqdemo.models.disk_cache import (
    BuiltInWeights,
    compute_cache_key,
    load_cache_entry,
    store_cache_entry,
)
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.onnx_conventions import get_max_quantized_weight
from seqdemo.paths import PACKAGE_DIRECTORY

onnxruntime.disable_telemetry_events()

_MAX_INTRA_OP_THREADS = 4
_LOG_SEVERITY_ERROR = 3
_MIN_EXTERNAL_TENSOR_BYTES = 2**14  # shape inference needs the small constants inline
_TENSOR_ALIGNMENT_BYTES = 64
# The modules in `models/` whose code determines a graph.
_SOURCE_PATTERNS = (
    "architecture*.py",
    "encoder*.py",
    "engines/onnx_conventions.py",
    "engines/onnx_graph.py",
    "engines/onnx_ops.py",
    "engines/onnx_session.py",
)
_SOURCE_HASHES = [
    hashlib.sha256(path.read_bytes()).hexdigest()
    for pattern in _SOURCE_PATTERNS
    for path in sorted((PACKAGE_DIRECTORY / "models").glob(pattern))
]


def create_session(
    encoder: Encoder, config: ComponentConfig, weights: Weights
) -> onnxruntime.InferenceSession:
    """Return a session that runs the component. Its graph is cached if `_is_cacheable`."""
    key = _compute_graph_key(encoder, config, weights) if _is_cacheable(encoder, weights) else None
    if key and (session := _open_cached_session(key)):
        return session
    from seqdemo.models.engines.onnx_ops import build_graph  # deferred, as it imports onnx

    graph = build_graph(encoder, config, weights)
    if key:
        _store_graph(key, graph)
        if session := _open_cached_session(key):
            return session
    # A session that is created from bytes keeps a second copy of the graph, so that comes last.
    with suppress(OSError), tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "network.onnx")
        path.write_bytes(graph)
        return _open_session(path)
    return _open_session(graph)


def _store_graph(key: str, graph: bytes) -> None:
    """Cache the large tensors of `graph` under `key`, and the rest under that entry's file name.

    ONNX Runtime memory-maps such external data, which takes half the time of parsing it.
    """
    import onnx

    model = onnx.load_from_string(graph)
    buffer = io.BytesIO()
    locations = []
    for tensor in model.graph.initializer:
        if len(content := tensor.raw_data) >= _MIN_EXTERNAL_TENSOR_BYTES:
            locations.append((tensor, buffer.tell(), buffer.write(content)))
            buffer.write(bytes(-buffer.tell() % _TENSOR_ALIGNMENT_BYTES))
    filename = store_cache_entry(key, buffer.getvalue())
    for tensor, offset, length in locations:
        onnx.external_data_helper.set_external_data(tensor, filename, offset, length)
        tensor.ClearField("raw_data")
    store_cache_entry(compute_cache_key(filename), model.SerializeToString())


def _open_cached_session(key: str) -> onnxruntime.InferenceSession | None:
    """Return a session for the graph of `key`, or None unless both of its entries are intact."""
    return load_cache_entry(
        key, lambda path: load_cache_entry(compute_cache_key(path.name), _open_session)
    )


def _is_cacheable(encoder: Encoder, weights: Weights) -> bool:
    """Return whether the graph derives from published files alone.

    Any other graph holds what a user trained or taught, which must not outlive their model, or
    belongs to a short-lived network.
    """
    is_hub_encoder = not Path(encoder.source.name).is_dir()
    return is_hub_encoder and (not weights or isinstance(weights, BuiltInWeights))


def _compute_graph_key(encoder: Encoder, config: ComponentConfig, weights: Weights) -> str:
    tensors = [
        (name, array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest())
        for name, array in sorted(weights.items())
    ]
    return compute_cache_key(
        tensors,
        config,
        encoder.files.sha256,
        encoder.config,
        get_max_quantized_weight(),
        _SOURCE_HASHES,
        onnxruntime.__version__,
        np.__version__,
    )


def _open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(get_core_count(), _MAX_INTRA_OP_THREADS)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The optimizer would substitute a fused layer norm, which is ten times as slow.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = _LOG_SEVERITY_ERROR
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
