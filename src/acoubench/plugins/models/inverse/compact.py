"""Compact design with the loss of the ring-maze paper, its Eqs. 26 and 27."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from acoubench.harness.contracts import Aids, Array, CompactModel, Goal, Problem, Training
from acoubench.optimize import estimate_jacobian

from . import PAPER_DECODER
from .adam import minimize_with_adam
from .surrogate import DIFFERENCE_STEP, FrozenSurrogate

Weight = Annotated[float, Field(ge=0, le=1e6)]

PEAK_WEIGHT = 5.0  # of the spectrum term near a target peak, against 1 elsewhere
SMOOTHING = 0.1  # Huber's δ and the softmax temperature, as a fraction of the threshold
BASE_WEIGHTS = (1.0, 2.0, 1.0, 1.0)  # α, β, η and λ, which the paper does not state
START_COUNT, STEP_COUNT, LEARNING_RATES = 6, 50, (0.05, 0.002)


class AcousticTerms:
    """The dimensionless spectrum, peak and bandwidth terms of the loss for one goal.

    spectrum: the mean of Huber(y − target), weighted near the target's peaks, over the threshold.
    peak: the distance from the target's peak in each band, over the band's width, averaged with
        the weights softmax(y) within a width of that peak. A flat curve thus scores 1/2.
    bandwidth: the mean shortfall below the threshold in each band, over the threshold.
    """

    def __init__(self, goal: Goal, problem: Problem) -> None:
        def to_tensor(array: Array) -> Tensor:
            return torch.tensor(array, dtype=torch.float32, device=problem.device)

        frequencies, window = problem.frequencies, problem.tolerances.peak_window
        masks = goal.masks(frequencies)
        peaks = frequencies[np.where(masks, goal.spectrum, -np.inf).argmax(axis=1), None]
        offsets = (frequencies - peaks) / np.maximum(np.diff(goal.bands), window)
        weights = np.where((np.abs(frequencies - peaks) <= window).any(axis=0), PEAK_WEIGHT, 1)
        self.threshold, self.target = goal.threshold, to_tensor(goal.spectrum / goal.threshold)
        self.spectrum_weights, self.offsets = to_tensor(weights / weights.sum()), to_tensor(offsets)
        self.log_windows = to_tensor(np.where(np.abs(offsets) <= 1, 0, -np.inf))
        self.band_weights = to_tensor((masks / masks.sum(axis=1, keepdims=True)).mean(axis=0))

    def __call__(self, spectra: Tensor) -> Tensor:
        """From (design, frequency) to (design, term)."""
        levels = spectra / self.threshold
        target = self.target.expand_as(levels)
        misfit = functional.smooth_l1_loss(levels, target, reduction="none", beta=SMOOTHING)
        peak_weights = (levels[:, None] / SMOOTHING + self.log_windows).softmax(dim=2)
        peak_term = (peak_weights * self.offsets.abs()).sum(dim=2).mean(dim=1)
        bandwidth_term = (1 - levels).relu() @ self.band_weights
        return torch.stack([misfit @ self.spectrum_weights, peak_term, bandwidth_term], dim=1)


@dataclass(kw_only=True)
class Compact(CompactModel):
    """Minimizes α spectrum + β peak + η bandwidth, and then that plus λ area / initial area.

    The paper trains its encoder on this loss. Here Adam optimizes the designs themselves,
    starting from the training designs with the lowest loss.

    Attributes:
        spectrum, peak, bandwidth, area: Factors on α, β, η and λ.
    """

    surrogate: str = PAPER_DECODER
    spectrum: Weight = 1.0
    peak: Weight = 1.0
    bandwidth: Weight = 1.0
    area: Weight = 1.0

    def fit(self, training: Training, aids: Aids) -> None:
        self.problem, self.train, self.is_feasible = training.problem, training.train, aids.feasible
        self.model = FrozenSurrogate(aids, self.problem)

    def shrink(self, goals: Sequence[Goal], area: Callable[[Array], Array]) -> Array:
        return np.array([self._solve_goal(goal, area) for goal in goals])

    def _solve_goal(self, goal: Goal, compute_area: Callable[[Array], Array]) -> list[Array]:
        space, model, terms = self.problem.space, self.model, AcousticTerms(goal, self.problem)
        factors = (self.spectrum, self.peak, self.bandwidth, self.area)
        *acoustic_weights, area_weight = np.multiply(BASE_WEIGHTS, factors)
        columns, term_weights = model.get_columns(), model.to_tensor(np.array(acoustic_weights))

        def compute_acoustic_loss(spectra: Tensor) -> Tensor:
            return terms(spectra.float()).double() @ term_weights

        def compute_unit_area(unit_designs: Array) -> Array:
            return compute_area(space.from_unit(unit_designs))[..., None]

        def linearize_area(unit_designs: Tensor) -> Tensor:
            """The area, with a finite-difference gradient attached for autograd."""
            points = unit_designs.detach().cpu().numpy()
            areas = compute_unit_area(points)
            gradients = estimate_jacobian(compute_unit_area, points, DIFFERENCE_STEP, areas)
            change = model.to_tensor(gradients[:, 0]) * (unit_designs - unit_designs.detach())
            return model.to_tensor(areas[:, 0]) + change.sum(dim=1)

        train_losses = compute_acoustic_loss(model.to_tensor(self.train.spectra)).cpu().numpy()
        train_areas = compute_area(self.train.designs)

        def minimize_loss(weight_per_mm2: float) -> Array:
            def compute_loss(unit_designs: Tensor) -> Tensor:
                acoustic_loss = compute_acoustic_loss(model(unit_designs, columns))
                return acoustic_loss + weight_per_mm2 * linearize_area(unit_designs)

            order = np.argsort(train_losses + weight_per_mm2 * train_areas)
            starts = self.train.designs[order[:START_COUNT]]
            unit_starts = model.to_tensor(space.to_unit(starts))
            optimized = minimize_with_adam(unit_starts, compute_loss, STEP_COUNT, LEARNING_RATES)
            designs = space.snap(space.from_unit(optimized.cpu().numpy()))
            designs = np.concatenate([starts, designs[self.is_feasible(designs)]])
            return designs[int(compute_loss(model.to_tensor(space.to_unit(designs))).argmin())]

        initial = minimize_loss(0.0)
        return [initial, minimize_loss(area_weight / float(compute_area(initial)))]
