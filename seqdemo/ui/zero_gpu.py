"""Batch prediction on ZeroGPU, which allocates a GPU per forked call and so suits only files."""

import logging
import os
from functools import partial
from typing import Any

from seqdemo.data.records import Record, get_input_texts
from seqdemo.inference.loading import load_uncached_predictor
from seqdemo.inference.model import Model
from seqdemo.models.engines.factory import create_torch_engine
from seqdemo.progress import ProgressCallback, ignore_progress
from seqdemo.tasks.base import Predictor
from seqdemo.tasks.few_shot.classifier import FewShotClassifier

logger = logging.getLogger(__name__)

IS_ZERO_GPU = bool(os.environ.get("SPACES_ZERO_GPU"))
# Below both sizes, loading the model onto the GPU takes longer than CPU inference.
_MIN_GPU_ROWS = 1000
_MIN_GPU_CHARACTERS = 100_000


def _predict_on_gpu(model_name: str, inputs: list[Any]) -> list[Record]:
    import torch

    create_engine = partial(create_torch_engine, device="cuda", dtype=torch.float16)
    return load_uncached_predictor(model_name, create_engine).predict(inputs)


if IS_ZERO_GPU:
    import spaces

    # At import time, as ZeroGPU does not start a Space that has no decorated function.
    _predict_on_gpu = spaces.GPU(_predict_on_gpu)


class _ZeroGpuPredictor(Predictor):
    """Predicts large batches on the GPU, and uses `cpu_predictor` after the first failure."""

    rows_per_chunk = 5000  # a ZeroGPU call is limited to one minute

    def __init__(self, model_name: str, cpu_predictor: Predictor) -> None:
        super().__init__(cpu_predictor.card, cpu_predictor.components)
        self.model_name = model_name
        self.cpu_predictor = cpu_predictor
        self.gpu_failed = False

    def predict(
        self, inputs: list[Any], progress: ProgressCallback = ignore_progress
    ) -> list[Record]:
        character_count = sum(len(text) for item in inputs for text in get_input_texts(item))
        is_large = len(inputs) >= _MIN_GPU_ROWS or character_count >= _MIN_GPU_CHARACTERS
        if is_large and not self.gpu_failed:
            progress("analyse", 0)
            try:
                return _predict_on_gpu(self.model_name, inputs)
            except Exception as error:  # for example, the visitor's quota is exhausted
                logger.warning("The ZeroGPU call failed (%s); using the CPU.", type(error).__name__)
                self.gpu_failed = True
        return self.cpu_predictor.predict(inputs, progress)


def wrap_for_batch(model_name: str, model: Model) -> Model:
    """Return a wrapper of `model` that uses ZeroGPU, or `model` if that would be no faster."""
    is_transformer = model.card.architecture == "transformer"
    has_typed_labels = isinstance(model.predictor, FewShotClassifier)
    if IS_ZERO_GPU and is_transformer and not has_typed_labels:
        return Model(_ZeroGpuPredictor(model_name, model.predictor))
    return model
