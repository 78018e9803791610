"""Fused AdamW through torch's functional interface.

The classes of `torch.optim` import torch's compiler on first use, which takes longer than many
small fits, and they add Python overhead to every step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from .recipe import Recipe


class AdamW:
    """The optimiser of the parameters of `module` that require gradients."""

    def __init__(self, module: nn.Module, recipe: Recipe) -> None:
        self.recipe = recipe
        self.weights: list[Tensor] = [
            weight for weight in module.parameters() if weight.requires_grad
        ]
        self.first_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.second_moments = [torch.zeros_like(weight) for weight in self.weights]
        self.step_counts = [torch.zeros((), device=weight.device) for weight in self.weights]

    def get_state(self) -> dict[str, Tensor]:
        """Return the state tensors by name, without copying them."""
        return {
            f"adam.{i}": t
            for i, t in enumerate(self.first_moments + self.second_moments + self.step_counts)
        }

    def reset(self) -> None:
        """Restore the initial state."""
        for tensor in self.get_state().values():
            tensor.zero_()

    def step(self, loss: Tensor, learning_rate: float) -> None:
        for weight in self.weights:
            weight.grad = None
        loss.backward()
        gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in self.weights]
        self.update(gradients, learning_rate)

    @torch.no_grad()
    def update(self, gradients: list[Tensor], learning_rate: float) -> None:
        self.apply_step(self.weights, gradients, learning_rate)

    def apply_step(self, tensors: Sequence[Tensor], gradients: list[Tensor], rate: float) -> None:
        """Advance the moments, and apply AdamW's step to tensors shaped like the weights."""
        adamw(
            list(tensors),
            gradients,
            self.first_moments,
            self.second_moments,
            [],
            self.step_counts,
            fused=True,
            amsgrad=False,
            beta1=self.recipe.betas[0],
            beta2=self.recipe.betas[1],
            lr=rate,
            weight_decay=self.recipe.weight_decay,
            eps=1e-8,
            maximize=False,
        )
