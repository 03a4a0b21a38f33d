"""The torch engine: padded batches, for GPUs and for architectures without an int8 graph."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache
from itertools import batched, islice

import numpy as np
import torch

from seqdemo.environment import get_core_count
from seqdemo.models.engines.device import get_device_lock
from seqdemo.models.engines.torch_ops import TensorBatch, collate
from seqdemo.models.tokenization import TEXTS_PER_CHUNK, Features, unpad_outputs

_MAX_CPU_BATCH_TOKENS = 1024
_MAX_GPU_BATCH_TOKENS = 16384

_OutputFetcher = Callable[[], list[np.ndarray]]  # waits for the device, returns a batch's outputs
_PendingOutput = tuple[_OutputFetcher, int]  # with the index of one input in that batch
_Request = tuple[Sequence[Features], Future[list[_PendingOutput]]]  # one chunk of one caller


class TorchEngine:
    """Runs a network with dynamic batching.

    The thread that holds the device runs all queued inputs, so concurrent requests share batches.
    """

    def __init__(self, network: Callable[[TensorBatch], torch.Tensor], device: str) -> None:
        self._network = network
        self._device = device
        self._max_batch_tokens = _MAX_CPU_BATCH_TOKENS if device == "cpu" else _MAX_GPU_BATCH_TOKENS
        self._queue: list[_Request] = []
        self._queue_lock = threading.Lock()
        self._device_lock = get_device_lock(device)
        if torch.get_num_threads() > get_core_count():  # torch ignores a container's CPU quota
            torch.set_num_threads(get_core_count())

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the output for each of `inputs`, in order. Thread-safe.

        While a GPU computes one chunk, the caller decodes the previous one and encodes the next.
        """
        pending_outputs: list[_PendingOutput] = []
        for chunk in batched(inputs, TEXTS_PER_CHUNK):
            outputs = [fetch_outputs()[index] for fetch_outputs, index in pending_outputs]
            pending_outputs = self._submit_inputs(chunk)
            yield from outputs
        yield from (fetch_outputs()[index] for fetch_outputs, index in pending_outputs)

    def _submit_inputs(self, inputs: Sequence[Features]) -> list[_PendingOutput]:
        future = Future[list[_PendingOutput]]()
        with self._queue_lock:
            self._queue.append((inputs, future))
        with self._device_lock:
            with self._queue_lock:
                queued_requests = self._queue
                self._queue = []
            self._process_requests(queued_requests)
        return future.result()

    def _process_requests(self, requests: list[_Request]) -> None:
        all_inputs = [features for inputs, _ in requests for features in inputs]
        try:
            outputs = iter(self._launch_inputs(all_inputs))
        except BaseException as error:
            for _, future in requests:  # each waiting thread raises it
                future.set_exception(error)
            return
        for inputs, future in requests:
            future.set_result(list(islice(outputs, len(inputs))))

    def _launch_inputs(self, inputs: list[Features]) -> list[_PendingOutput]:
        """Launch `inputs` longest first. Running out of memory halves the batch and retries."""
        lengths = [len(features["ids"]) for features in inputs]
        remaining = sorted(range(len(inputs)), key=lengths.__getitem__, reverse=True)
        outputs: dict[int, _PendingOutput] = {}
        while remaining:
            max_length = lengths[remaining[0]]
            batch = remaining[: max(1, self._max_batch_tokens // max_length)]
            try:
                fetch_outputs = self._launch_batch([inputs[index] for index in batch])
            except RuntimeError as error:
                if len(batch) == 1 or "out of memory" not in str(error):  # on CUDA and MPS
                    raise
                self._max_batch_tokens = len(batch) * max_length // 2
                continue
            outputs |= {index: (fetch_outputs, row) for row, index in enumerate(batch)}
            del remaining[: len(batch)]
        return [outputs[index] for index in range(len(inputs))]

    def _launch_batch(self, inputs: list[Features]) -> _OutputFetcher:
        with torch.no_grad():
            outputs = self._network(collate(inputs, self._device)).float()

        @cache
        def fetch_outputs() -> list[np.ndarray]:
            with self._device_lock:
                return unpad_outputs(outputs.cpu().numpy(), inputs)

        return fetch_outputs
