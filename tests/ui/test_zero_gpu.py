"""Which batches go to ZeroGPU. The GPU call is replaced by one that records its inputs."""

import pytest

from seqdemo.inference.loading import load_model
from seqdemo.ui import zero_gpu


@pytest.mark.parametrize(
    ("texts", "expected_call_count"),
    [(["Ann sings"], 0), (["Ann"] * 1000, 1), (["Ann sings. " * 5000] * 2, 1)],
    ids=["small", "many rows", "long documents"],
)
def test_only_large_batches_use_gpu(tiny_models, monkeypatch, texts, expected_call_count):
    calls = []
    monkeypatch.setattr(zero_gpu, "IS_ZERO_GPU", True)
    monkeypatch.setattr(zero_gpu, "_predict_on_gpu", lambda name, inputs: calls.append(inputs))
    name = tiny_models["classify"]
    zero_gpu.wrap_for_batch(name, load_model(name)).predictor.predict(texts)
    assert calls == [texts] * expected_call_count


def test_cpu_takes_over_after_gpu_failure(tiny_models, monkeypatch):
    calls = []

    def exceed_quota(name, inputs):
        calls.append(inputs)
        raise RuntimeError("quota")

    monkeypatch.setattr(zero_gpu, "IS_ZERO_GPU", True)
    monkeypatch.setattr(zero_gpu, "_MIN_GPU_ROWS", 1)
    monkeypatch.setattr(zero_gpu, "_predict_on_gpu", exceed_quota)
    model = load_model(tiny_models["classify"])
    predictor = zero_gpu.wrap_for_batch("tiny", model).predictor
    expected = model.predictor.predict(["Ann sings"])
    assert [predictor.predict(["Ann sings"]) for _ in range(2)] == [expected, expected]
    assert len(calls) == 1
