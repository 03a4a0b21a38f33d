"""CUDA graphs for single inputs, whose latency is mostly the launch of a few hundred kernels."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from seqdemo.models.engines.torch_ops import TensorBatch

_MIN_PADDED_LENGTH = 64
_CAPTURE_LOCK = threading.Lock()  # torch captures one graph at a time


class _CapturedGraph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    static_inputs: TensorBatch
    static_output: Tensor


def _get_padded_length(length: int) -> int:
    next_power_of_two = 1 << (length - 1).bit_length()
    return max(_MIN_PADDED_LENGTH, next_power_of_two)


class CudaGraphRunner:
    """Wraps a network, and replays a captured graph for a batch of one. Not thread-safe.

    A graph has static shapes, so inputs are padded to a power of two, with a graph for each.
    """

    def __init__(self, network: Callable[[TensorBatch], Tensor]) -> None:
        self._network = network
        self._graphs: dict[tuple[int, ...], _CapturedGraph] = {}
        self._memory_pool = torch.cuda.graph_pool_handle()

    def __call__(self, batch: TensorBatch) -> Tensor:
        if len(batch["ids"]) > 1:
            return self._network(batch)
        lengths = tuple(_get_padded_length(tensor.shape[1]) for tensor in batch.values())
        if lengths not in self._graphs:
            self._graphs[lengths] = self._capture_graph(batch, lengths)
        graph, static_inputs, static_output = self._graphs[lengths]
        for name, tensor in batch.items():
            static_inputs[name].zero_()[:, : tensor.shape[1]] = tensor
        graph.replay()
        return static_output.clone()  # the next replay may overwrite it before it is read

    def _capture_graph(self, batch: TensorBatch, lengths: tuple[int, ...]) -> _CapturedGraph:
        static_inputs = {
            name: tensor.new_zeros(1, length)
            for (name, tensor), length in zip(batch.items(), lengths, strict=True)
        }
        self._network(static_inputs)  # loads the weights, which is not allowed during capture
        graph = torch.cuda.CUDAGraph()
        with (
            _CAPTURE_LOCK,
            torch.cuda.graph(graph, self._memory_pool, capture_error_mode="thread_local"),
        ):
            static_output = self._network(static_inputs)
        return _CapturedGraph(graph, static_inputs, static_output)
