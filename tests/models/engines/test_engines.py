"""Parity of the fast engines with fp32 torch, and their batching."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pytest
import torch

from seqdemo.data.records import SentencePair, TaggedText, get_model_input
from seqdemo.models.engines import int8_training, onnx_ops
from seqdemo.models.engines.device import is_int8_training_faster
from seqdemo.models.engines.factory import create_reference_engine, create_torch_engine
from seqdemo.models.engines.onnx_engine import OnnxEngine
from seqdemo.models.engines.torch_engine import TorchEngine
from seqdemo.models.registry import load_artifact
from seqdemo.models.tokenization import TEXTS_PER_CHUNK
from seqdemo.tasks.registry import create_predictor
from tests.engines import FAST_ENGINES
from tests.samples import SAMPLE_RECORDS

MAX_SIMILARITY = 5
TIMEOUT_SECONDS = 30
# Covers the GPU engine's code on a machine without a GPU.
CPU_FP16_ENGINE = pytest.param(
    partial(create_torch_engine, device="cpu", dtype=torch.float16), id="cpu-fp16"
)


def get_labels(records):
    if isinstance(records[0], TaggedText):
        return [(span.start, span.end, span.label) for record in records for span in record.spans]
    return [record.label for record in records]


def get_scores(records):
    """Return every score in `records`. Similarities are scaled to [0, 1], like the others."""
    if isinstance(records[0], TaggedText):
        return [span.score for record in records for span in record.spans]
    scores = [score for record in records for score in record.scores.values()]
    if isinstance(records[0], SentencePair):
        scores += [record.similarity / MAX_SIMILARITY for record in records]
    return scores


def assert_predictions_close(actual, expected, tolerance):
    assert get_labels(actual) == get_labels(expected)
    assert get_scores(actual) == pytest.approx(get_scores(expected), abs=tolerance)


@pytest.mark.parametrize("engine_factory", [*FAST_ENGINES, CPU_FP16_ENGINE])
@pytest.mark.parametrize("task", SAMPLE_RECORDS)
def test_fast_engine_matches_reference_in_any_batch(tiny_models, task, engine_factory):
    artifact = load_artifact(tiny_models[task])
    inputs = [get_model_input(record) for record in SAMPLE_RECORDS[task]]
    predictor = create_predictor(artifact, engine_factory)
    batched_predictions = predictor.predict(inputs)
    expected = create_predictor(artifact, create_reference_engine).predict(inputs)
    assert_predictions_close(batched_predictions, expected, tolerance=0.03)

    single_predictions = [predictor.predict([model_input])[0] for model_input in inputs]
    batch_tolerance = 0 if engine_factory is OnnxEngine else 0.01
    assert_predictions_close(single_predictions, batched_predictions, batch_tolerance)


@pytest.mark.parametrize("engine_factory", FAST_ENGINES)
def test_concurrent_predictions_match_sequential(tiny_models, engine_factory):
    predictors = [
        create_predictor(load_artifact(tiny_models[task]), engine_factory)
        for task in ("ner", "pos")
    ]
    texts = ["Ann saw Rome. " * sentence_count for sentence_count in range(1, 12)]
    requests = list(product(texts, predictors))
    with ThreadPoolExecutor(8) as executor:
        futures = [executor.submit(predictor.predict, [text]) for text, predictor in requests]
    expected = [predictor.predict([text, text])[0] for text, predictor in requests]
    assert_predictions_close([future.result()[0] for future in futures], expected, tolerance=0.01)


@pytest.mark.parametrize("task", ["ner", "classify"])
def test_onnx_batching_preserves_exact_results(tiny_models, task):
    vocabulary = ["Ann", "Rome", "saw", "sings"]
    texts = [
        " ".join(words) for length in (3, 1, 2) for words in product(vocabulary, repeat=length)
    ]
    predictor = create_predictor(load_artifact(tiny_models[task]), OnnxEngine)
    expected = [predictor.predict([text])[0] for text in texts]
    assert predictor.predict(texts * 8) == expected * 8


def test_seven_bit_weights_predict_gold_labels(tiny_models, monkeypatch):
    monkeypatch.setattr(onnx_ops, "get_max_quantized_weight", lambda: 63)
    predictor = create_predictor(load_artifact(tiny_models["ner"]), OnnxEngine)
    predictions = predictor.predict([record.text for record in SAMPLE_RECORDS["ner"]])
    assert get_labels(predictions) == get_labels(SAMPLE_RECORDS["ner"])


def create_inputs(*lengths):
    return [{"ids": np.ones(length, np.int64)} for length in lengths]


def count_tokens(batch):
    return batch["mask"].sum(1, keepdim=True)


def create_recording_engine():
    """Return an engine that outputs token counts, and the list of its batch sizes so far."""
    batch_sizes = []

    def forward(batch):
        batch_sizes.append(len(batch["ids"]))
        return count_tokens(batch)

    return TorchEngine(forward, "cpu"), batch_sizes


def test_batch_size_shrinks_after_out_of_memory():
    def forward(batch):
        if batch["ids"].numel() > 50:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return count_tokens(batch)

    engine = TorchEngine(forward, "cpu")
    lengths = [3, 30, 8, 20, 8]
    assert [output[0] for output in engine.run(create_inputs(*lengths))] == lengths
    with pytest.raises(torch.OutOfMemoryError):
        list(engine.run(create_inputs(60)))


def test_launches_next_chunk_before_yielding_outputs():
    engine, batch_sizes = create_recording_engine()
    lengths = [1 + index % 2 for index in range(2 * TEXTS_PER_CHUNK + 3)]
    outputs = engine.run(create_inputs(*lengths))
    first_output = next(outputs)
    assert sum(batch_sizes) == 2 * TEXTS_PER_CHUNK
    assert [output[0] for output in (first_output, *outputs)] == lengths


def test_queued_requests_share_batch():
    engine, batch_sizes = create_recording_engine()
    lengths = [1, 2, 3, 4, 5]
    deadline = time.monotonic() + TIMEOUT_SECONDS
    with ThreadPoolExecutor(len(lengths)) as executor, engine._device_lock:
        futures = [executor.submit(next, engine.run(create_inputs(length))) for length in lengths]
        while len(engine._queue) < len(lengths):
            assert time.monotonic() < deadline, f"only {len(engine._queue)} requests were queued"
            time.sleep(0.01)
    assert [future.result()[0] for future in futures] == lengths
    assert batch_sizes == [len(lengths)]


@pytest.mark.skipif(not is_int8_training_faster("cpu", 768), reason="this CPU has no AVX2")
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_int8_product_and_gradient_match_fp32(dtype):
    torch.manual_seed(0)
    matrix = torch.randn(96, 64)
    rows = torch.randn(20, 64)
    output_gradient = torch.randn(20, 96)
    rows[:, 3] *= 40  # an outlier channel, as in an encoder's activations
    inputs = rows.to(dtype, copy=True).requires_grad_()
    output = int8_training.FrozenMatrix(matrix)(inputs)
    output.backward(output_gradient.to(dtype))
    for actual, expected in ((output, rows @ matrix.T), (inputs.grad, output_gradient @ matrix)):
        assert (actual - expected).norm() < 0.03 * expected.norm()
