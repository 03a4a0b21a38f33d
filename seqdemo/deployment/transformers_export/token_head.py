"""Fitting of a linear token-classification head on frozen states."""

import numpy as np
import torch

from seqdemo.training.teaching.solver import LinearLayer, standardize

_RIDGE_PENALTY = 100.0
_CORRECTION_VARIANCE = 1.5  # the prior variance of the change to a logit
_MAX_ITERATIONS = 30


def fit_token_head(states: np.ndarray, logits: np.ndarray, is_correct: np.ndarray) -> LinearLayer:
    """Regress the original's `logits`, then correct the result toward its decoded answers.

    The logits carry information about every label at every token, and so about rare labels too.

    Args:
        states: Of shape (tokens, hidden size).
        logits: Of shape (tokens, labels).
        is_correct: A mask of the same shape. A token may have several correct labels.
    """
    rows, mean, scale = standardize(states)
    gram_matrix = rows.T @ rows + _RIDGE_PENALTY * np.eye(len(mean), dtype=np.float32)
    prior_bias = logits.mean(0)
    prior_weight = np.linalg.solve(gram_matrix, rows.T @ (logits - prior_bias))

    features = torch.from_numpy(rows)
    prior_logits = torch.from_numpy(rows @ prior_weight + prior_bias)
    is_incorrect = torch.from_numpy(~is_correct)
    weight = torch.zeros(prior_weight.shape, requires_grad=True)
    bias = torch.zeros(prior_bias.shape, requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [weight, bias], max_iter=_MAX_ITERATIONS, line_search_fn="strong_wolfe"
    )

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        outputs = prior_logits + features @ weight + bias
        correct_outputs = outputs.masked_fill(is_incorrect, -torch.inf)
        loss = (outputs.logsumexp(1) - correct_outputs.logsumexp(1)).sum()
        precision = len(weight) / _CORRECTION_VARIANCE
        loss = loss + (precision * weight.square().sum() + bias.square().sum()) / 2
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    total_weight = (prior_weight + weight.detach().numpy()).T / scale
    return LinearLayer(total_weight, prior_bias + bias.detach().numpy() - total_weight @ mean)
