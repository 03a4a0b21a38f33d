"""Temperature scaling, for neural and linear models. This module must not import torch."""

from collections.abc import Callable
from typing import Literal

import numpy as np

# The weight of the prior keeps a few easy validation records from making a model overconfident.
_PRIOR_WEIGHT = 5


def fit_logit_scales(
    compute_loss: Callable[[np.ndarray], float],
    prior_scales: np.ndarray,
    bounds: tuple[float, float],
    loss_divisor: int = 1,
    method: Literal["L-BFGS-B", "bounded"] = "L-BFGS-B",
) -> np.ndarray:
    """Return the logit scales (inverse temperatures) that minimize the validation loss.

    Args:
        compute_loss: Returns the validation cross-entropy for an array of scales.
        prior_scales: The center of each scale's log-normal prior.
        bounds: The minimum and maximum of every scale.
        loss_divisor: The number of targets if the loss is a mean, or 1 if it is a sum.
        method: SciPy's optimizer. "bounded" fits a single scale.
    """
    from scipy import optimize  # deferred, so that it does not delay the first training step

    def compute_regularized_loss(scales: np.ndarray | float) -> float:
        scales = np.atleast_1d(scales)
        penalty = _PRIOR_WEIGHT * float((np.log(scales / prior_scales) ** 2).sum())
        return compute_loss(scales) + penalty / loss_divisor

    if method == "bounded":
        result = optimize.minimize_scalar(compute_regularized_loss, bounds=bounds, method=method)
    else:
        all_bounds = [bounds] * len(prior_scales)
        result = optimize.minimize(
            compute_regularized_loss, prior_scales, bounds=all_bounds, method=method
        )
    return np.atleast_1d(result.x)
