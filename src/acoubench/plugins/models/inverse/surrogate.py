"""A fitted forward model with frozen weights, as a differentiable function of unit designs."""

import math

import torch
from torch import Tensor

from acoubench.harness.contracts import Aids, Array, Differentiable, FrequencySampled, Problem
from acoubench.harness.errors import InputError
from acoubench.optimize import estimate_jacobian

DIFFERENCE_STEP = 1e-3  # in the unit box
VALUES_PER_CALL = 2**15  # keeps a network's activations in the CPU cache


class FrozenSurrogate:
    """Maps unit designs (..., parameter) to spectra, and passes gradients back to the designs."""

    def __init__(self, aids: Aids, problem: Problem) -> None:
        model: object = aids.surrogate
        if not isinstance(model, Differentiable):
            raise InputError(
                f"This entry needs gradients from its forward model, and "
                f"{type(model).__name__} gives none. Name a network, such as mlp."
            )
        self.model, self.device = model, problem.device
        self.frequency_count = len(problem.frequencies)
        self.low, self.high = self.to_tensor(problem.space.low), self.to_tensor(problem.space.high)
        self.sample_count = model.frequency_samples if isinstance(model, FrequencySampled) else None

    def to_tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=self.device)

    def __call__(self, unit_designs: Tensor, columns: Tensor) -> Tensor:
        designs = torch.lerp(self.low, self.high, unit_designs.double().flatten(0, -2))
        batches = designs.split(max(VALUES_PER_CALL // len(columns), 1))
        spectra = torch.cat([self.model.predict_tensor(batch, columns) for batch in batches])
        return spectra.unflatten(0, unit_designs.shape[:-1])

    def sample_columns(self) -> Tensor:
        """A stratified sample of `sample_count` grid indices for one gradient step, or all."""
        if not self.sample_count or self.sample_count >= self.frequency_count:
            return self.get_columns()
        starts = self.frequency_count * torch.arange(self.sample_count, device=self.device)
        return (starts + torch.randint_like(starts, self.frequency_count)) // self.sample_count

    def get_columns(self, max_count: int | None = None) -> Tensor:
        """At most `max_count` evenly spaced grid indices; by default, all."""
        stride = math.ceil(self.frequency_count / max_count) if max_count else 1
        return torch.arange(0, self.frequency_count, stride, device=self.device)

    @torch.no_grad()
    def predict(self, unit_designs: Array, columns: Tensor) -> Array:
        return self(self.to_tensor(unit_designs), columns).cpu().numpy()

    def compute_jacobian(self, unit_designs: Array, columns: Tensor) -> Array:
        """∂y/∂x by forward differences: (..., column, parameter)."""
        return estimate_jacobian(lambda x: self.predict(x, columns), unit_designs, DIFFERENCE_STEP)
