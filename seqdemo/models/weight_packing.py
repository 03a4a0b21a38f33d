"""Storage of large matrices in 8 bits, which halves the size of a built-in model.

Each block of consecutive values has its own scale, so the error is about 0.5% of a matrix's norm.
Users' models are never packed.
"""

import numpy as np

from seqdemo.models.card import Weights

_BLOCK_SIZE = 32
_MAX_INT8 = 127
_MIN_PACKED_SIZE = 2**12
_SCALES_SUFFIX = ".block_scales"


def pack_weights(weights: Weights) -> Weights:
    """Return `weights` with each large float16 matrix as int8 values and their scales."""
    packed = dict(weights)
    for name, matrix in weights.items():
        if matrix.dtype == np.float16 and matrix.ndim == 2 and matrix.size >= _MIN_PACKED_SIZE:
            values = matrix.astype(np.float32)
            block_starts = np.arange(0, values.size, _BLOCK_SIZE)
            scales = np.maximum.reduceat(np.abs(values).ravel(), block_starts).astype(np.float16)
            steps = _expand_steps(scales, matrix)
            levels = np.divide(values, steps, out=np.zeros_like(values), where=steps > 0)
            packed[name] = levels.round().astype(np.int8)
            packed[name + _SCALES_SUFFIX] = scales
    return packed


def unpack_weights(weights: Weights) -> Weights:
    """Invert `pack_weights`. Weights that are not packed are returned unchanged."""
    unpacked = {name: array for name, array in weights.items() if not name.endswith(_SCALES_SUFFIX)}
    for name, levels in unpacked.items():
        if (scales := weights.get(name + _SCALES_SUFFIX)) is not None:
            unpacked[name] = (levels * _expand_steps(scales, levels)).astype(np.float16)
    return unpacked


def _expand_steps(scales: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return the quantization step of each value of `matrix`, from its block's maximum."""
    steps = scales.astype(np.float32) / _MAX_INT8
    return steps.repeat(_BLOCK_SIZE)[: matrix.size].reshape(matrix.shape)
