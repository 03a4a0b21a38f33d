"""L2-regularized softmax regression of a linear residual, which is added to fixed logits."""

from typing import NamedTuple, Self

import numpy as np

from seqdemo.models.architecture import TAUGHT_LAYER
from seqdemo.models.card import Weights
from seqdemo.tasks.base import log_softmax

_MAX_ITERATIONS = 40
_LOSS_TOLERANCE = 1e-4


class LinearLayer(NamedTuple):
    """A `weight` of shape (outputs, features), and a `bias` for each output."""

    weight: np.ndarray
    bias: np.ndarray

    def scatter(self, output_vectors: np.ndarray) -> Self:
        """Return the layer of a whole component, given a one-hot row for each of these outputs."""
        return type(self)(output_vectors.T @ self.weight, output_vectors.T @ self.bias)

    def add_to(self, weights: Weights) -> Weights:
        """Return `weights` with this layer added to their taught layer."""
        tensors = {f"{TAUGHT_LAYER}.weight": self.weight, f"{TAUGHT_LAYER}.bias": self.bias}
        return weights | {
            name: np.ascontiguousarray(array + weights.get(name, 0), np.float32)
            for name, array in tensors.items()
        }


def standardize(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `(features - mean) / scale` in float32, the mean and the scale.

    The scale is at least the median, as a nearly constant feature would get a huge weight.
    """
    rows = features.astype(np.float32)
    mean = rows.mean(0)
    rows -= mean
    deviations = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
    scale = deviations.clip(np.median(deviations) or 1)
    rows /= scale
    return rows, mean, scale


class ResidualSolver:
    """Fits the residual of one softmax. Each call of `fit` starts from the previous solution.

    Attributes:
        layer: The latest solution, which applies to the unstandardized features.
    """

    layer: LinearLayer

    def __init__(
        self, features: np.ndarray, logits: np.ndarray, basis: np.ndarray, bias_scales: np.ndarray
    ) -> None:
        """Set up the problem.

        Args:
            features: The inputs, of shape (rows, features).
            logits: The base model's logits, of shape (rows, outputs).
            basis: Of shape (directions, outputs). A feature's weights are a combination of these
                rows with a standard normal prior, so the basis sets their size and correlation.
            bias_scales: The prior deviation of each output's bias.
        """
        self._features, self._mean, self._scale = standardize(features)
        self._logits = logits
        self._basis = basis.astype(np.float32)
        self._bias_scales = bias_scales.astype(np.float32)
        self._parameters = np.zeros(len(bias_scales) + len(basis) * features.shape[1])

    def fit(self, targets: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        """Minimize the weighted cross-entropy with the probabilities `targets`.

        Returns:
            The fitted log probabilities of each row.
        """
        weights = row_weights.astype(np.float32)[:, None]

        def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            log_probabilities = self._predict(parameters)
            loss = -(weights * targets * log_probabilities).sum(dtype=float)
            errors = weights * (np.exp(log_probabilities) - targets)
            weight_gradient = (errors @ self._basis.T).T @ self._features
            gradient = np.append(errors.sum(0) * self._bias_scales, weight_gradient)
            return loss + parameters @ parameters / 2, gradient + parameters

        from scipy.optimize import minimize  # deferred, as scipy is slow to import

        options = {"maxiter": _MAX_ITERATIONS, "ftol": _LOSS_TOLERANCE}
        self._parameters = minimize(
            compute_loss, self._parameters, jac=True, method="L-BFGS-B", options=options
        ).x
        coefficients, bias = self._split_parameters(self._parameters)
        weight = self._basis.T @ coefficients / self._scale
        self.layer = LinearLayer(weight, bias - weight @ self._mean)
        return self._predict(self._parameters)

    def _split_parameters(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bias, coefficients = np.split(parameters.astype(np.float32), [len(self._bias_scales)])
        return coefficients.reshape(len(self._basis), -1), bias * self._bias_scales

    def _predict(self, parameters: np.ndarray) -> np.ndarray:
        coefficients, bias = self._split_parameters(parameters)
        return log_softmax(self._logits + self._features @ coefficients.T @ self._basis + bias)
