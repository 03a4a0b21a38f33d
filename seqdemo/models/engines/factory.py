"""The engine interface and its factories. Each factory imports only the runtime that it uses."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from seqdemo.models.architecture import RECURRENT_HEADS
from seqdemo.models.card import HUB_HEADS, ComponentConfig, Weights
from seqdemo.models.deferred_tokenizer import load_deferred_tokenizer
from seqdemo.models.encoder import Encoder
from seqdemo.models.engines.device import hold_device_lock, select_device
from seqdemo.models.tokenization import Features, Tokenizer, get_tokenizer_source

if TYPE_CHECKING:
    import torch


class Engine(Protocol):
    """Runs one component's network."""

    def run(self, inputs: Iterable[Features]) -> Iterator[np.ndarray]:
        """Yield the head's output for each of `inputs`, in order. Thread-safe."""


EngineFactory = Callable[[Encoder, ComponentConfig, Weights], Engine]


def create_default_engine(encoder: Encoder, config: ComponentConfig, weights: Weights) -> Engine:
    """Return the fastest engine for the selected device: int8 ONNX on a CPU, fp16 on a GPU."""
    device = select_device().kind
    if device == "cpu" and encoder.is_bert_family:
        from seqdemo.models.engines.onnx_engine import OnnxEngine

        return OnnxEngine(encoder, config, weights)
    import torch

    dtype = torch.float32 if device == "cpu" else torch.float16
    return create_torch_engine(encoder, config, weights, device, dtype)


def create_reference_engine(encoder: Encoder, config: ComponentConfig, weights: Weights) -> Engine:
    """Return an fp32 torch engine on the CPU, the baseline for parity tests."""
    import torch

    return create_torch_engine(encoder, config, weights, "cpu", torch.float32)


def create_torch_engine(
    encoder: Encoder, config: ComponentConfig, weights: Weights, device: str, dtype: "torch.dtype"
) -> Engine:
    """Return a torch engine. An encoder outside the BERT family runs through transformers."""
    from seqdemo.models.engines.cuda_graphs import CudaGraphRunner
    from seqdemo.models.engines.torch_engine import TorchEngine
    from seqdemo.models.engines.torch_ops import TorchNetwork

    if encoder.is_bert_family or config.head not in HUB_HEADS:
        network = TorchNetwork(encoder, config, device, dtype, weights)
        use_cuda_graphs = (
            device == "cuda" and encoder.is_bert_family and config.head not in RECURRENT_HEADS
        )
        return TorchEngine(CudaGraphRunner(network) if use_cuda_graphs else network, device)
    from seqdemo.models.engines.transformers_fallback import load_transformers_network

    return TorchEngine(load_transformers_network(encoder, config, device, dtype), device)


@dataclass(frozen=True)
class LoadedComponent:
    """A component that is ready to predict. `max_tokens` limits the length of one input."""

    tokenizer: Tokenizer
    engine: Engine
    max_tokens: int


@hold_device_lock
def load_component(
    encoder: Encoder | None,
    config: ComponentConfig,
    weights: Weights,
    engine_factory: EngineFactory,
) -> LoadedComponent:
    """Build a component's tokenizer and engine. `engine_factory` applies only with an `encoder`."""
    if config.head == "linear":
        from seqdemo.models.linear import load_linear_model

        model = load_linear_model(weights)
        return LoadedComponent(model, model, model.max_tokens)
    if encoder is None:
        return _load_char_cnn(weights)
    engine = engine_factory(encoder, config, weights)
    tokenizer = load_deferred_tokenizer(get_tokenizer_source(config))
    return LoadedComponent(tokenizer, engine, encoder.max_tokens)


def _load_char_cnn(weights: Weights) -> LoadedComponent:
    import torch

    from seqdemo.models.char_cnn import CharacterTokenizer, CharCnn
    from seqdemo.models.engines.torch_engine import TorchEngine

    device = select_device().kind
    tensors = {
        name: torch.tensor(array).to(device, torch.float32) for name, array in weights.items()
    }
    engine = TorchEngine(CharCnn(tensors, device), device)
    return LoadedComponent(CharacterTokenizer(), engine, CharacterTokenizer.max_window_tokens)
