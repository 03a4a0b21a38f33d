"""The disk cache: integrity, eviction, failures, and which graphs it holds."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import constants

from seqdemo.inference.loading import load_model
from seqdemo.models import disk_cache
from seqdemo.models.card import ModelArtifact
from seqdemo.models.disk_cache import BuiltInWeights, load_cache_entry, store_cache_entry
from seqdemo.models.engines import onnx_ops, onnx_session
from seqdemo.models.registry import load_artifact
from seqdemo.models.serialization import write_artifact
from seqdemo.models.tokenization import load_tokenizer
from seqdemo.tasks.registry import create_predictor
from tests.files import read_files


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))


def list_entries():
    return sorted(disk_cache.get_cache_directory().glob("*"))


def read_entry(key):
    return load_cache_entry(key, Path.read_bytes)


def raise_disk_full(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_evicts_least_recently_used_entry(monkeypatch):
    monkeypatch.setenv("SEQDEMO_CACHE_GB", "25e-9")
    for key in "ab":
        store_cache_entry(key, bytes(10))
    for seconds, path in enumerate(list_entries()):
        os.utime(path, (seconds, seconds))
    read_entry("a")
    store_cache_entry("c", bytes(10))
    store_cache_entry("oversized", bytes(30))
    assert [path.stem for path in list_entries()] == ["a", "c"]


def test_concurrent_writes_and_deletions_yield_no_partial_entry():
    content = os.urandom(100_000)

    def store_and_read(index):
        if index % 5 == 0:
            shutil.rmtree(disk_cache.get_cache_directory(), ignore_errors=True)
        store_cache_entry("a", content)
        return read_entry("a")

    with ThreadPoolExecutor(4) as executor:
        assert set(executor.map(store_and_read, range(30))) - {None} == {content}


@pytest.fixture
def artifact(hub, encoder, tiny_models):
    """A classifier whose encoder is on the Hub."""
    hub.files["some/encoder"] = read_files(encoder)
    stored = load_artifact(tiny_models["classify"])
    config = replace(stored.card.components["main"], encoder="some/encoder")
    yield replace(stored, card=replace(stored.card, components={"main": config}))
    load_tokenizer.cache_clear()


def predict_as_built_in(artifact, **changed_weights):
    weights = {"main": BuiltInWeights(artifact.weights["main"] | changed_weights)}
    return create_predictor(ModelArtifact(artifact.card, weights)).predict(["Ann sings"])


def list_graphs():
    return [path for path in list_entries() if b"MatMulIntegerToFloat" in path.read_bytes()]


def test_graph_is_reused_and_rebuilt_after_damage_or_deletion(artifact, monkeypatch):
    monkeypatch.setattr(onnx_session, "_MIN_EXTERNAL_TENSOR_BYTES", 1000)
    expected = create_predictor(artifact).predict(["Ann sings"])  # from an uncached graph
    assert predict_as_built_in(artifact) == expected
    [graph_path] = list_graphs()
    [tensors_path] = [
        path for path in list_entries() if path.name.encode() in graph_path.read_bytes()
    ]
    with monkeypatch.context() as patch:
        patch.delattr(onnx_ops, "build_graph")
        assert predict_as_built_in(artifact) == expected
    for path in (graph_path, tensors_path):
        content = path.read_bytes()
        middle = len(content) // 2
        path.write_bytes(content[:middle] + bytes(100) + content[middle + 100 :])
        assert predict_as_built_in(artifact) == expected
        assert path.read_bytes() == content
        path.unlink()
        assert predict_as_built_in(artifact) == expected
    shutil.rmtree(graph_path.parent)
    assert predict_as_built_in(artifact) == expected


def test_graph_key_covers_weights_precision_code_and_runtime(artifact, monkeypatch):
    original = predict_as_built_in(artifact)
    negated = {"head.out.weight": -artifact.weights["main"]["head.out.weight"]}
    assert predict_as_built_in(artifact, **negated) != original
    for target, name, value in [
        (onnx_session, "get_max_quantized_weight", lambda: 62),
        (onnx_session, "_SOURCE_HASHES", []),
        (onnx_session.onnxruntime, "__version__", "0"),
    ]:
        monkeypatch.setattr(target, name, value)
        predict_as_built_in(artifact)
    assert len(list_graphs()) == 5


def test_user_model_graph_is_not_cached(artifact, home):
    write_artifact(artifact, home / "models" / "private")
    assert load_model("private")("Ann sings").label
    assert not list_graphs()


def test_full_disk_does_not_prevent_prediction(artifact, monkeypatch):
    expected = create_predictor(artifact).predict(["Ann sings"])
    monkeypatch.setattr(Path, "write_bytes", raise_disk_full)
    assert predict_as_built_in(artifact) == expected
    assert not list_graphs()
