"""Int8 forward and backward products with frozen matrices, about twice as fast as floats."""

from typing import Any, Literal

import torch
from torch import Tensor

from seqdemo.models.engines.onnx_conventions import get_max_quantized_weight

_Direction = Literal["forward", "backward"]

_MAX_QUANTIZED_VALUE = 126  # not 127, because division in bf16 can round one level up
_UINT8_ZERO_POINT = 128
_MAX_OUTLIER_RATIO = 100
_EPSILON = 1e-20


class _QuantizedLinear:
    """Computes `rows @ matrix.T` in int8, with one scale per row of each operand."""

    def __init__(self, matrix: Tensor, calibration_rows: Tensor) -> None:
        # An encoder's activations have outlier channels, which would leave the others few levels.
        # Half of that imbalance migrates to the matrix (SmoothQuant, Xiao et al. 2023).
        channel_maxima = calibration_rows.abs().amax(0).float()
        outlier_ratios = channel_maxima / channel_maxima.median().clamp_min(_EPSILON)
        smoothing_factors = outlier_ratios.clamp(1, _MAX_OUTLIER_RATIO).rsqrt()
        self._smoothing_factors = smoothing_factors.to(calibration_rows.dtype)
        max_weight = get_max_quantized_weight()
        quantized, scales = _quantize_rows(matrix / self._smoothing_factors.float(), max_weight)
        self._packed_matrix = torch.ops.onednn.qlinear_prepack(
            quantized.contiguous(), list(calibration_rows.shape)
        )
        self._scales = scales.flatten()
        self._zero_points = torch.zeros(len(scales), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        quantized, row_scales = _quantize_rows(rows * self._smoothing_factors, _MAX_QUANTIZED_VALUE)
        # oneDNN's fast kernel takes only unsigned activations.
        unsigned = quantized.view(torch.uint8).bitwise_xor_(_UINT8_ZERO_POINT)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            unsigned,
            1.0,  # input scale
            _UINT8_ZERO_POINT,
            self._packed_matrix,
            self._scales,
            self._zero_points,
            None,  # bias
            1.0,  # output scale
            0,  # output zero point
            rows.dtype,
            "none",  # the fused post-op, followed by its arguments and algorithm
            [],
            "",
        )
        return product.mul_(row_scales)


def _quantize_rows(rows: Tensor, max_value: int) -> tuple[Tensor, Tensor]:
    """Return int8 values within ±`max_value`, and one scale per row. Overwrites `rows`."""
    absolute_maxima = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    scales = absolute_maxima.clamp_min(_EPSILON) / max_value
    return rows.div_(scales).round_().to(torch.int8), scales


class FrozenMatrix:
    """Calling it returns `rows @ matrix.T`, differentiable with respect to `rows` only."""

    def __init__(self, matrix: Tensor) -> None:
        self._unquantized: dict[_Direction, Tensor] = {"forward": matrix, "backward": matrix.T}
        self._quantized: dict[_Direction, _QuantizedLinear] = {}

    def __call__(self, rows: Tensor) -> Tensor:
        return _FrozenMatmul.apply(rows, self)

    def multiply_rows(self, direction: _Direction, rows: Tensor) -> Tensor:
        """Return the product for one pass. The first `rows` calibrate its quantization."""
        if direction not in self._quantized:
            self._quantized[direction] = _QuantizedLinear(self._unquantized.pop(direction), rows)
        return self._quantized[direction](rows)


class _FrozenMatmul(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, matrix: FrozenMatrix) -> Tensor:
        context.matrix = matrix
        return matrix.multiply_rows("forward", rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.matrix.multiply_rows("backward", gradient), None
