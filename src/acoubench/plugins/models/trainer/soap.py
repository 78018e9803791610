"""SOAP: Adam in the eigenvectors of Shampoo's preconditioner (Vyas et al., arXiv 2409.11321)."""

import math

import torch
from torch import Tensor, nn

from .cost import FORWARD_FRACTION, SECONDS_PER_CALL, SECONDS_PER_PRODUCT
from .optimiser import AdamW
from .recipe import Recipe

REFRESH_STEPS = 40
WARM_UP_STEPS = 10
CLIP_FACTOR = 2.0  # times the running mean of the gradient norm
NORM_DECAY = 0.95
CALLS_PER_MATRIX = 10
EIGH_PRODUCTS = 20  # an eigendecomposition takes about as long as this many matrix products


def estimate_preconditioning_seconds(module: nn.Module) -> float:
    """Estimate the CPU time that a SOAP step takes beyond an AdamW step."""
    shapes = [w.shape for w in module.parameters() if w.ndim == 2 and w.requires_grad]
    products = sum(
        3 * rows * columns * (rows + columns)
        + EIGH_PRODUCTS * (rows**3 + columns**3) / REFRESH_STEPS
        for rows, columns in shapes
    )
    return FORWARD_FRACTION * (
        SECONDS_PER_CALL * CALLS_PER_MATRIX * len(shapes) + SECONDS_PER_PRODUCT * products
    )


class Eigenbasis:
    """The eigenvectors of G Gᵀ and of Gᵀ G, averaged over the gradients G of a weight matrix."""

    def __init__(self, weight: Tensor) -> None:
        self.left, self.right = (torch.eye(size).to(weight) for size in weight.shape)
        self.left_covariance, self.right_covariance = (
            torch.zeros_like(self.left),
            torch.zeros_like(self.right),
        )

    def accumulate(self, gradient: Tensor, decay: float) -> None:
        self.left_covariance.addmm_(gradient, gradient.T, beta=decay)
        self.right_covariance.addmm_(gradient.T, gradient, beta=decay)

    def refresh(self) -> None:
        for basis, covariance in (
            (self.left, self.left_covariance),
            (self.right, self.right_covariance),
        ):
            scaled = covariance / covariance.trace().clamp(min=1e-30)
            scaled.diagonal().add_(1e-7)  # keeps the null space out of the denormal numbers
            basis.copy_(torch.linalg.eigh(scaled).eigenvectors)

    def rotate(self, matrix: Tensor) -> Tensor:
        return self.left.T @ matrix @ self.right

    def rotate_back(self, matrix: Tensor) -> Tensor:
        return self.left @ matrix @ self.right.T


class Soap(AdamW):
    """AdamW whose moments of each weight matrix are expressed in its `Eigenbasis`.

    Gradients are clipped by their norm, so that an outlier cannot dominate the covariances.
    """

    def __init__(self, module: nn.Module, recipe: Recipe) -> None:
        super().__init__(module, recipe)
        self.bases = {
            i: Eigenbasis(weight) for i, weight in enumerate(self.weights) if weight.ndim == 2
        }
        self.mean_gradient_norm = torch.zeros((), dtype=torch.float64)

    def get_state(self) -> dict[str, Tensor]:
        tensors = super().get_state() | {"soap.norm": self.mean_gradient_norm}
        for index, basis in self.bases.items():
            tensors |= {f"soap.{index}.{name}": t for name, t in vars(basis).items()}
        return tensors

    @torch.no_grad()
    def update(self, gradients: list[Tensor], learning_rate: float) -> None:
        if not self._clip_gradients(gradients):
            return
        step_count = int(self.step_counts[0])
        # Until the bases converge, the moments do not match them, and a full step can diverge.
        learning_rate = min(
            learning_rate, self.recipe.learning_rate * (step_count + 0.5) / WARM_UP_STEPS
        )
        # The bases change fastest at first: refresh them after 0, 1, 2, 4, 8, … steps.
        refresh = step_count % REFRESH_STEPS == 0 or (
            step_count < REFRESH_STEPS and step_count.bit_count() == 1
        )
        for index, basis in self.bases.items():
            basis.accumulate(gradients[index], self.recipe.betas[1])
            if refresh:
                mean = basis.rotate_back(self.first_moments[index])
                basis.refresh()
                self.first_moments[index].copy_(basis.rotate(mean))
            gradients[index] = basis.rotate(gradients[index])
        updates = [torch.zeros_like(weight) for weight in self.weights]
        self.apply_step(updates, gradients, learning_rate)
        for index, basis in self.bases.items():
            updates[index] = basis.rotate_back(updates[index])
        torch._foreach_mul_(self.weights, 1 - learning_rate * self.recipe.weight_decay)
        torch._foreach_add_(self.weights, updates)

    def _clip_gradients(self, gradients: list[Tensor]) -> bool:
        """Clip the gradients in place, and return whether they are finite."""
        norm = torch.stack(torch._foreach_norm(gradients)).norm().item()
        if not math.isfinite(norm):
            return False
        mean_norm = self.mean_gradient_norm.item() or norm
        if norm > CLIP_FACTOR * mean_norm:
            torch._foreach_mul_(gradients, CLIP_FACTOR * mean_norm / norm)
        self.mean_gradient_norm.fill_(
            NORM_DECAY * mean_norm + (1 - NORM_DECAY) * min(norm, CLIP_FACTOR * mean_norm)
        )
        return True
