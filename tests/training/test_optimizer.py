"""Parity of the optimizer with torch's class."""

import torch

from seqdemo.training.config import TrainingConfig
from seqdemo.training.optimizer import Optimizer

PEAK_FRACTION = 0.05  # where the warmup ends


def test_updates_equal_those_of_torch_adam():
    weight, expected = (torch.linspace(-1, 2, 5).requires_grad_() for _ in range(2))
    optimizer = Optimizer({"0.weight": weight}, TrainingConfig(learning_rate=0.1))
    reference = torch.optim.Adam([expected], lr=0.1, betas=(0.9, 0.99))
    for _ in range(4):
        optimizer.reset_gradients(PEAK_FRACTION)
        reference.zero_grad()
        (weight.pow(4) + expected.pow(4)).sum().backward()
        optimizer.update_weights(PEAK_FRACTION)
        reference.step()
    torch.testing.assert_close(weight, expected)
    torch.testing.assert_close(optimizer.states["0.weight"], reference.state[expected])
