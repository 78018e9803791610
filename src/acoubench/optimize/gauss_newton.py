"""Batched trust-region Gauss–Newton iteration, with iterates on the manufacturing steps."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace

from .objectives import Objective
from .rounding import get_unit_steps, round_to_steps

INITIAL_RADIUS = 0.2  # in the unit box
DAMPINGS = np.geomspace(1e-7, 1e3, 41)  # relative to the mean diagonal of the Hessian
ROUNDING_DAMPING = 1e-2  # limits how far a parameter moves to compensate for another's rounding
FEASIBILITY_ATTEMPTS = 3


@dataclass(eq=False)
class GaussNewton:
    """Minimizes an objective of the spectrum y(x) for each row, accepting only improving steps.

    Attributes:
        is_feasible: Whether each of some designs, in physical units, is feasible.
        designs: The iterates x, (row, parameter), in the unit box.
        spectra: y at `designs`, (row, frequency).
        jacobian: An estimate of ∂y/∂x, (row, frequency, parameter).
        radius: The trust-region radius of each row.
    """

    space: DesignSpace
    is_feasible: Callable[[Array], Array]
    objective: Objective
    designs: Array
    spectra: Array
    jacobian: Array
    radius: Array = field(init=False)

    def __post_init__(self) -> None:
        self.radius = np.full(len(self.designs), INITIAL_RADIUS)

    def take_step(self, evaluate: Callable[[Array], Array]) -> None:
        """Try one step per row. `evaluate` gives spectra of unit designs, and NaN if infeasible."""
        derivatives = self.compute_derivatives()
        for _ in range(FEASIBILITY_ATTEMPTS):
            trial, length = self._propose_step(*derivatives)
            if (feasible := self.is_feasible(self.space.from_unit(trial))).all():
                break
            self.radius = np.where(feasible, self.radius, length / 3)
        unchanged = np.isclose(trial, self.designs, rtol=0, atol=1e-9).all(axis=1)
        improved = self.record_trial(trial, evaluate(trial))
        self.radius = np.where(
            improved | unchanged, np.maximum(self.radius, 2 * length), length / 2.5
        )

    def record_trial(self, trial: Array, spectra: Array) -> Array:
        """Apply Broyden's update to `jacobian`, accept the rows that improve, and return those."""
        step = trial - self.designs
        direction = step / (np.square(step).sum(axis=1, keepdims=True) + 1e-12)
        secant_error = spectra - self.spectra - (self.jacobian @ step[..., None])[..., 0]
        self.jacobian += np.nan_to_num(secant_error)[..., None] * direction[:, None]
        improved = self.objective(spectra) < self.objective(self.spectra)
        self.designs[improved], self.spectra[improved] = trial[improved], spectra[improved]
        return improved

    def compute_derivatives(self) -> tuple[Array, Array]:
        """The objective's g and H, scaled so that H has a mean diagonal of at most 1."""
        spectra = np.nan_to_num(self.spectra)
        gradient, hessian = self.objective.compute_derivatives(spectra, self.jacobian)
        scale = np.einsum("rii->r", hessian)[:, None] / len(self.space)
        # Where the objective is nearly linear, only the radius bounds the step.
        scale = np.maximum(scale, np.linalg.norm(gradient, axis=1, keepdims=True)) + 1e-30
        return gradient / scale, hessian / scale[..., None]

    def _propose_step(self, gradient: Array, hessian: Array) -> tuple[Array, Array]:
        """x + δ rounded to the steps, and ‖δ‖, for the least damping μ with ‖δ‖ ≤ `radius`.

        δ = −(H + μI)⁻¹ g, over the parameters whose bounds are not active.
        """
        identity = np.eye(len(self.space))
        active = np.where(gradient > 0, self.designs <= 1e-9, self.designs >= 1 - 1e-9)
        hessian = hessian + 1e5 * active[..., None] * identity
        eigenvalues, eigenvectors = np.linalg.eigh(hessian)
        steps = -(gradient[:, None] @ eigenvectors) / (eigenvalues[:, None] + DAMPINGS[:, None])
        lengths = np.linalg.norm(steps, axis=2)
        chosen = (lengths[:, :-1] > self.radius[:, None]).sum(axis=1)
        rows = np.arange(len(chosen))
        unrounded = self.designs + (eigenvectors @ steps[rows, chosen, :, None])[..., 0]
        damping = np.maximum(DAMPINGS[chosen], ROUNDING_DAMPING * get_unit_steps(self.space).any())
        damped = hessian + damping[:, None, None] * identity
        return round_to_steps(self.space, unrounded, damped), lengths[rows, chosen]
