"""Objectives on spectra y (row, frequency), with their Gauss–Newton models."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from acoubench.harness.contracts import Array


class Objective(Protocol):
    """A function of the spectrum for `GaussNewton` to minimize."""

    def __call__(self, spectra: Array, /) -> Array:
        """The value for each spectrum, which is infinite for a spectrum of NaN."""
        ...

    def compute_derivatives(self, spectra: Array, jacobian: Array, /) -> tuple[Array, Array]:
        """The gradient g (row, parameter), and a positive semidefinite Hessian H for each row.

        `jacobian` is J = ∂y/∂x, (row, frequency, parameter).
        """
        ...


@dataclass(frozen=True)
class MeanError:
    """The weighted mean absolute error, mean s |y − target|.

    Attributes:
        targets: One for all rows (frequency,), or one for each row (row, frequency).
        weights: s, broadcast against `targets`.
    """

    targets: Array
    weights: Array | float = 1.0

    @classmethod
    def weight_by_flatness(cls, targets: Array) -> Self:
        """Set s = 1 / (1 + (slope / median slope)²), since steep flanks linearize poorly.

        A target that can be matched exactly keeps its minimizer, which is found in fewer steps.
        """
        steps = np.abs(np.diff(targets, prepend=targets[..., :1], append=targets[..., -1:]))
        slopes = np.maximum(steps[..., :-1], steps[..., 1:])
        median_slope = np.median(slopes, axis=-1, keepdims=True) + 1e-12
        return cls(targets, 1 / (1 + np.square(slopes / median_slope, dtype=float)))

    def __call__(self, spectra: Array) -> Array:
        return compute_mean_errors(self.weights * spectra, self.weights * self.targets)

    def compute_derivatives(self, spectra: Array, jacobian: Array) -> tuple[Array, Array]:
        """g and H of mean w (r + Jδ)² / 2, which w ≈ s/|r| reweights to the absolute error."""
        residuals = spectra - self.targets
        errors = self.weights * np.abs(residuals)
        median_errors = np.median(errors, axis=1, keepdims=True)
        weights = self.weights**2 / (errors + 0.3 * median_errors + 1e-12)
        weighted = (jacobian * weights[..., None]).swapaxes(1, 2).astype(float) / errors.shape[1]
        return (weighted @ residuals[..., None])[..., 0], weighted @ jacobian


@dataclass(frozen=True)
class WorstShortfall:
    """The soft maximum τ ln Σ exp((level − y)/τ) over frequency, an upper bound of the maximum.

    Attributes:
        levels: The lower limit at each frequency.
        temperature: τ, in the unit of the response.
    """

    levels: Array
    temperature: float

    def __call__(self, spectra: Array) -> Array:
        shortfalls = self.levels - spectra
        maximum = shortfalls.max(axis=-1)
        total = np.exp((shortfalls - maximum[..., None]) / self.temperature).sum(axis=-1)
        return np.nan_to_num(maximum + self.temperature * np.log(total), nan=np.inf)

    def compute_derivatives(self, spectra: Array, jacobian: Array) -> tuple[Array, Array]:
        """With the softmax weights p, g = −Jᵀp, and H is the covariance of J under p, over τ."""
        weights = np.exp((self.levels - spectra - self(spectra)[:, None]) / self.temperature)
        mean = weights[:, None] @ jacobian
        deviations = np.sqrt(weights / self.temperature)[..., None] * (jacobian - mean)
        return -mean[:, 0], deviations.swapaxes(1, 2) @ deviations


@dataclass(frozen=True)
class CostObjective:
    """τ softplus((error − allowed_error)/τ) + cost_weight · ln cost.

    Its input is the spectrum followed by ln cost as one more column, so that one Jacobian
    serves both.

    Attributes:
        temperature: τ, in the unit of the response.
        cost_weight: Should be small enough that no saving outweighs exceeding `allowed_error`.
    """

    error: Objective
    allowed_error: float
    temperature: float
    cost_weight: float

    def __call__(self, outputs: Array) -> Array:
        excess = (self.error(outputs[..., :-1]) - self.allowed_error).clip(max=1e100)
        penalty = self.temperature * np.logaddexp(0, excess / self.temperature)
        return np.nan_to_num(penalty + self.cost_weight * outputs[..., -1], nan=np.inf)

    def compute_derivatives(self, outputs: Array, jacobian: Array) -> tuple[Array, Array]:
        """By the chain rule, with softplus′ = σ and softplus″ = σ (1 − σ)."""
        spectra = outputs[:, :-1]
        gradient, hessian = self.error.compute_derivatives(spectra, jacobian[:, :-1])
        excess = (self.error(spectra) - self.allowed_error)[:, None]
        sigmoid = (1 + np.tanh(excess / self.temperature / 2)) / 2
        sigmoid_gradient = sigmoid * (1 - sigmoid) / self.temperature * gradient
        return (
            sigmoid * gradient + self.cost_weight * jacobian[:, -1],
            sigmoid[..., None] * hessian + sigmoid_gradient[..., None] * gradient[:, None],
        )


def compute_mean_errors(spectra: Array, targets: Array) -> Array:
    """The mean absolute error over the last axis, which is infinite for a spectrum of NaN."""
    return np.nan_to_num(np.abs(spectra - targets).mean(axis=-1), nan=np.inf)
