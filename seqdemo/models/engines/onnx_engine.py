"""The CPU engine: an int8 ONNX Runtime session."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import batched, chain

import numpy as np

from seqdemo.environment import IS_SERVING, get_core_count
from seqdemo.models.architecture import RECURRENT_HEADS
from seqdemo.models.card import CONVOLUTION_HEAD, ComponentConfig, Weights
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.onnx_conventions import TOKEN_EMBEDDINGS_INPUT
from seqdemo.models.engines.onnx_session import create_session
from seqdemo.models.tokenization import TEXTS_PER_CHUNK, Features, pad_batch, unpad_outputs

_BASE_HIDDEN_SIZE = 768
_BASE_TARGET_BATCH_TOKENS = 192
_MAX_TARGET_BATCH_TOKENS = 768
_MAX_PENDING_BATCHES_PER_CORE = 4
# More than one, so that a core has work while a batch waits for the intra-op threads.
_WORKERS_PER_CORE = 2
_WORKER_NICENESS = 10
_MAX_INTERACTIVE_TOKENS = 1024

# Both are keyed by the index of the input.
_IndexedBatch = dict[int, Features]
_IndexedOutputs = dict[int, np.ndarray]


@cache
def _get_thread_pool(is_bulk: bool) -> ThreadPoolExecutor:
    """Return the pool for bulk work or for short inputs, which never wait for bulk work."""
    initializer = _lower_thread_priority if is_bulk else None
    return ThreadPoolExecutor(_WORKERS_PER_CORE * get_core_count(), "seqdemo", initializer)


def _lower_thread_priority() -> None:
    """Favor short inputs over bulk work. Only Linux has per-thread niceness."""
    if sys.platform == "linux" and IS_SERVING.is_set():
        with suppress(OSError):
            os.nice(_WORKER_NICENESS)


def _compute_target_batch_tokens(encoder: Encoder, config: ComponentConfig) -> int:
    """Give a narrow network larger batches, so that the overhead of each operator stays small."""
    if config.head in RECURRENT_HEADS:  # its graph takes one input at a time
        return 0
    if config.head == CONVOLUTION_HEAD:
        return _MAX_TARGET_BATCH_TOKENS
    relative_cost = min(1, encoder.hidden_size / _BASE_HIDDEN_SIZE) ** 2
    return min(_MAX_TARGET_BATCH_TOKENS, int(_BASE_TARGET_BATCH_TOKENS / relative_cost))


class OnnxEngine:
    """Runs a component in int8 on the CPU.

    Only inputs of equal length share a batch. With no padding, each output is bit-identical to
    that of the input run alone.
    """

    def __init__(self, encoder: Encoder, config: ComponentConfig, weights: Weights) -> None:
        self._session = create_session(encoder, config, weights)
        input_names = (graph_input.name for graph_input in self._session.get_inputs())
        self._feature_names = [name for name in input_names if name != TOKEN_EMBEDDINGS_INPUT]
        self._embedding_table = encoder.embedding_table
        self._target_batch_tokens = _compute_target_batch_tokens(encoder, config)

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the head's output for each of `inputs`, in order. Thread-safe."""
        buffered_outputs: _IndexedOutputs = {}
        next_index = 0
        for outputs in self._run_batches(self._group_by_length(inputs)):
            buffered_outputs |= outputs
            while next_index in buffered_outputs:
                yield buffered_outputs.pop(next_index)
                next_index += 1

    def _group_by_length(self, inputs: Iterable[Features]) -> Iterator[_IndexedBatch]:
        """Yield batches in the order of their first inputs, so that outputs can be streamed."""
        for chunk in batched(enumerate(inputs), TEXTS_PER_CHUNK):
            batches: list[_IndexedBatch] = []
            open_batches: dict[int, _IndexedBatch] = {}  # by sequence length
            for index, features in chunk:
                length = len(features["ids"])
                batch = open_batches.get(length)
                if batch is None or len(batch) * length >= self._target_batch_tokens:
                    batch = {}
                    open_batches[length] = batch
                    batches.append(batch)
                batch[index] = features
            yield from batches

    def _run_batches(self, batches: Iterator[_IndexedBatch]) -> Iterator[_IndexedOutputs]:
        first_batches = []
        token_count = 0
        for batch in batches:
            first_batches.append(batch)
            token_count += sum(len(features["ids"]) for features in batch.values())
            if token_count > _MAX_INTERACTIVE_TOKENS:
                break
        is_bulk = token_count > _MAX_INTERACTIVE_TOKENS
        if not is_bulk and len(first_batches) < 2:
            yield from map(self._run_batch, first_batches)
            return
        futures: deque[Future[_IndexedOutputs]] = deque()
        try:
            for batch in chain(first_batches, batches):
                futures.append(_get_thread_pool(is_bulk).submit(self._run_batch, batch))
                if len(futures) > _MAX_PENDING_BATCHES_PER_CORE * get_core_count():
                    yield futures.popleft().result()
            yield from (future.result() for future in futures)
        finally:  # the caller may have stopped iterating
            for future in futures:
                future.cancel()

    def _run_batch(self, batch: _IndexedBatch) -> _IndexedOutputs:
        inputs = list(batch.values())
        arrays = pad_batch(inputs)
        input_feed = {name: arrays[name] for name in self._feature_names}
        token_embeddings = self._embedding_table[arrays["ids"]]
        input_feed[TOKEN_EMBEDDINGS_INPUT] = token_embeddings.astype(np.float32, copy=False)
        outputs = self._session.run(None, input_feed)[0]
        return dict(zip(batch, unpad_outputs(outputs, inputs), strict=True))
