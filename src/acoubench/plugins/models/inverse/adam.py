"""Adam on a batch of designs, projected onto the unit box."""

from collections.abc import Callable

import torch
from torch import Tensor


def minimize_with_adam(
    unit_designs: Tensor,
    compute_loss: Callable[[Tensor], Tensor],
    steps: int,
    learning_rates: tuple[float, float],
) -> Tensor:
    """The designs after `steps` steps with β₁ = 0.8 and β₂ = 0.95.

    Args:
        compute_loss: Gives one number for each design.
        learning_rates: The first and the last, between which the rate decays geometrically.
    """
    designs, (first_rate, last_rate) = unit_designs.clone().requires_grad_(), learning_rates
    mean, mean_square = torch.zeros_like(designs), torch.zeros_like(designs)
    for step in range(1, steps + 1):
        (gradient,) = torch.autograd.grad(compute_loss(designs).sum(), designs)
        mean.lerp_(gradient, 0.2)
        mean_square.lerp_(gradient.square(), 0.05)
        rate = first_rate * (last_rate / first_rate) ** (step / steps)
        update = mean / (1 - 0.8**step) / ((mean_square / (1 - 0.95**step)).sqrt() + 1e-12)
        with torch.no_grad():
            designs.sub_(rate * update).clamp_(0, 1)
    return designs.detach()
