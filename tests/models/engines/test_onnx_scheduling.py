"""The order in which the CPU engine runs short inputs and bulk work."""

import threading
from concurrent.futures import ThreadPoolExecutor

from seqdemo.inference.loading import load_uncached_predictor
from seqdemo.models.engines.onnx_engine import OnnxEngine

TIMEOUT_SECONDS = 30
SHORT_TEXTS = ["Ann sings", "Bob runs fast"]  # of different lengths, and so two batches
LONG_TEXT = "Kim votes " * 5000
MIN_BULK_TOKENS = 100


def test_short_inputs_finish_while_bulk_work_is_blocked(tiny_models, monkeypatch):
    predictor = load_uncached_predictor(tiny_models["classify"], OnnxEngine)
    expected_records = predictor.predict(SHORT_TEXTS)
    bulk_started = threading.Event()
    release = threading.Event()
    run_batch = OnnxEngine._run_batch

    def run_batch_after_release(engine, batch):
        if any(len(features["ids"]) > MIN_BULK_TOKENS for features in batch.values()):
            bulk_started.set()
            release.wait()
        return run_batch(engine, batch)

    monkeypatch.setattr(OnnxEngine, "_run_batch", run_batch_after_release)
    with ThreadPoolExecutor() as executor:
        try:
            bulk_future = executor.submit(predictor.predict, [LONG_TEXT])
            assert bulk_started.wait(TIMEOUT_SECONDS)
            short_future = executor.submit(predictor.predict, SHORT_TEXTS)
            assert short_future.result(TIMEOUT_SECONDS) == expected_records
            assert not bulk_future.done()
        finally:
            release.set()
