"""The fast engines as test parameters. A GPU engine is skipped if its device is unavailable."""

from functools import partial

import pytest
import torch

from seqdemo.models.engines.factory import create_torch_engine
from seqdemo.models.engines.onnx_engine import OnnxEngine


def create_fp16_parameter(device, is_available):
    return pytest.param(
        partial(create_torch_engine, device=device, dtype=torch.float16),
        id=device,
        marks=pytest.mark.skipif(not is_available, reason=f"this machine has no {device} GPU"),
    )


FAST_ENGINES = [
    pytest.param(OnnxEngine, id="cpu-int8"),
    create_fp16_parameter("cuda", torch.cuda.is_available()),
    create_fp16_parameter("mps", torch.backends.mps.is_available()),
]
