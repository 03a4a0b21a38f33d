"""Eviction and sharing in the model cache."""

import gc
import shutil
import weakref
from dataclasses import replace
from functools import partial

import pytest
import torch

from seqdemo.models.engines.cache import MODEL_CACHE, LazyComponent, fetch_encoder
from seqdemo.models.engines.factory import create_torch_engine
from seqdemo.models.registry import load_artifact
from seqdemo.progress import ignore_progress
from seqdemo.tasks.registry import create_predictor

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
)


def get_engine_reference(predictor):
    return weakref.ref(predictor.components["main"].load(ignore_progress).engine)


def test_evicted_component_is_freed_and_reloads(tiny_models, monkeypatch):
    monkeypatch.setenv("SEQDEMO_MEMORY_GB", "0")
    classifier = create_predictor(load_artifact(tiny_models["classify"]))
    expected = classifier.predict(["Ann sings"])
    engine_reference = get_engine_reference(classifier)
    create_predictor(load_artifact(tiny_models["ner"])).predict(["Ann"])
    gc.collect()
    assert engine_reference() is None
    assert classifier.predict(["Ann sings"]) == expected


def test_evicts_least_recently_used_component(tiny_models, monkeypatch):
    monkeypatch.setenv("SEQDEMO_MEMORY_GB", "2.5")
    monkeypatch.setattr("seqdemo.models.engines.cache._estimate_memory_bytes", lambda *_: 10**9)
    config = load_artifact(tiny_models["ner"]).card.components["main"]
    first, second, third = (LazyComponent(config, {}, lambda *_: object()) for _ in range(3))
    first_loaded = first.load(ignore_progress)
    second_loaded = second.load(ignore_progress)
    first.load(ignore_progress)
    third.load(ignore_progress)
    assert first.load(ignore_progress) is first_loaded
    assert second.load(ignore_progress) is not second_loaded


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_eviction_frees_shared_embedding_table(tiny_models, tmp_path, monkeypatch, device):
    monkeypatch.setenv("SEQDEMO_MEMORY_GB", "2")
    artifact = load_artifact(tiny_models["classify"])
    config = artifact.card.components["main"]
    # A copy of the encoder, so that no other test's model holds a reference to it.
    config = replace(config, encoder=str(shutil.copytree(config.encoder, tmp_path / "encoder")))
    artifact = replace(artifact, card=replace(artifact.card, components={"main": config}))
    engine_factory = partial(create_torch_engine, device=device, dtype=torch.float16)
    predictors = [create_predictor(artifact, engine_factory) for _ in range(2)]
    for predictor in predictors:
        predictor.predict(["Ann sings"])

    encoder_reference = weakref.ref(fetch_encoder(config, ignore_progress))
    table_reference = weakref.ref(
        MODEL_CACHE.get_embedding_table(encoder_reference(), device, torch.float16)
    )
    del predictors[0]
    gc.collect()
    assert table_reference().device.type == device  # the second predictor holds the same table

    monkeypatch.setenv("SEQDEMO_MEMORY_GB", "0")
    create_predictor(load_artifact(tiny_models["ner"])).predict(["Ann"])
    gc.collect()
    assert table_reference() is None
    assert encoder_reference() is None
