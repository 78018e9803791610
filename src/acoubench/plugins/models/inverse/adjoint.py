"""Neural adjoint: a multi-start search for each target, through a frozen surrogate."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from torch import Tensor

from acoubench.harness.contracts import (
    Aids,
    Array,
    CountedSolver,
    DesignSpace,
    InverseModel,
    Training,
)
from acoubench.optimize import GaussNewton, MeanError, compute_mean_errors, enumerate_roundings
from acoubench.plugins.models.trainer import fork_seeded_rng

from . import BEST_SURROGATE
from .adam import minimize_with_adam
from .nearest import find_nearest_designs
from .surrogate import FrozenSurrogate

LEARNING_RATES = ((0.04, 0.02), (0.03, 0.01), (0.015, 0.003))  # the first and last of each round
CANDIDATE_COUNT = 4
REFINEMENT_STEPS = 6
RANKING_COLUMNS = 400
DESIGNS_PER_BATCH = 512


@dataclass(kw_only=True)
class NeuralAdjoint(InverseModel):
    """Runs Adam with successive halving from the training designs with the nearest spectra.

    Gauss–Newton steps then round the remaining candidates to the manufacturing steps, where they
    are ranked. Given a solver, it takes further such steps, with the solver's residual and the
    surrogate's Jacobian.

    Attributes:
        starts: The number of starting designs; by default two for each parameter, and at least 16.
        steps: Adam's steps in the first round; each later round has 1.5 times as many. By
            default two for each parameter, and at least 10.
    """

    surrogate: str = BEST_SURROGATE
    starts: Annotated[int, Field(gt=0, le=10_000)] | None = None
    steps: Annotated[int, Field(gt=0, le=100_000)] | None = None

    def fit(self, training: Training, aids: Aids) -> None:
        self.problem, self.train, self.is_feasible = training.problem, training.train, aids.feasible
        self.space = self.problem.space
        self.model = FrozenSurrogate(aids, self.problem)
        self.columns = self.model.get_columns(RANKING_COLUMNS)

    def propose(self, targets: Array, count: int) -> Array:
        start_count = max(self.starts or max(2 * len(self.space), 16), count)
        starts = self.space.to_unit(find_nearest_designs(self.train, targets, start_count))
        size = max(DESIGNS_PER_BATCH // start_count, 1)
        batches = (slice(first, first + size) for first in range(0, len(targets), size))
        with fork_seeded_rng(self.problem):
            designs = [
                self._optimize_batch(starts[batch], targets[batch], max(count, CANDIDATE_COUNT))
                for batch in batches
            ]
        return self.space.from_unit(np.concatenate(designs)[:, :count])

    def search(self, targets: Array, solver: CountedSolver) -> None:
        space = self.space
        candidates = self.propose(targets, min(CANDIDATE_COUNT, solver.remaining))
        spectra = solver(candidates)
        errors = compute_mean_errors(spectra, targets[:, None])
        best = np.arange(len(targets)), errors.argmin(axis=1)
        designs = space.to_unit(candidates[best])
        jacobian = self.model.compute_jacobian(designs, self.model.get_columns())
        optimizer = GaussNewton(
            space, self.is_feasible, MeanError(targets), designs, spectra[best], jacobian
        )
        while solver.remaining:
            optimizer.take_step(lambda trial: solver(space.from_unit(trial)[:, None])[:, 0])

    def _optimize_batch(self, designs: Array, targets: Array, count: int) -> Array:
        """From unit `designs` (target, start, parameter) to the `count` best, on the steps."""
        target_tensor, fallback = self.model.to_tensor(targets).float()[:, None], designs[:, :1]
        ranking_targets = targets[:, None, self.columns.cpu().numpy()]

        def compute_loss(unit_designs: Tensor) -> Tensor:
            columns = self.model.sample_columns()
            residuals = self.model(unit_designs, columns) - target_tensor[..., columns]
            return residuals.abs().mean(dim=2)

        def select_best(unit_designs: Array, best_count: int) -> Array:
            errors = compute_mean_errors(self._predict(unit_designs), ranking_targets)
            order = errors.argsort(axis=1, kind="stable")
            return np.take_along_axis(unit_designs, order[:, :best_count, None], axis=1)

        first_steps = self.steps or max(2 * len(self.space), 10)
        for round_index, rates in enumerate(LEARNING_RATES):
            steps, starts = round(first_steps * 1.5**round_index), self.model.to_tensor(designs)
            updated = minimize_with_adam(starts, compute_loss, steps, rates).cpu().numpy()
            designs = np.where(self._get_feasible_mask(updated), updated, designs)
            designs = select_best(designs, max(designs.shape[1] // 2, count))
        designs = select_best(designs, count)
        row_targets = np.repeat(ranking_targets[:, 0], designs.shape[1], axis=0)
        rounded = self._round_designs(designs.reshape(-1, len(self.space)), row_targets)
        rounded = rounded.reshape(designs.shape)
        return select_best(np.where(self._get_feasible_mask(rounded), rounded, fallback), count)

    def _round_designs(self, designs: Array, targets: Array) -> Array:
        """Refine in the continuous relaxation, round to the steps, and refine on the steps."""
        space, objective = self.space, MeanError(targets)
        parameters = tuple(replace(p, step=None, levels=()) for p in space.parameters)
        relaxed = replace(space, parameters=parameters)
        designs = self._refine(relaxed, designs, MeanError.weight_by_flatness(targets)).designs
        optimizer = self._refine(relaxed, designs, objective)
        _, hessian = optimizer.compute_derivatives()
        roundings = enumerate_roundings(space, optimizer.designs, hessian)
        best = compute_mean_errors(self._predict(roundings), targets).argmin(axis=0)
        return self._refine(space, roundings[best, np.arange(len(best))], objective).designs

    def _refine(self, space: DesignSpace, designs: Array, objective: MeanError) -> GaussNewton:
        spectra = self._predict(designs)
        jacobian = self.model.compute_jacobian(designs, self.columns)
        optimizer = GaussNewton(space, self.is_feasible, objective, designs, spectra, jacobian)
        for _ in range(REFINEMENT_STEPS):
            optimizer.take_step(self._predict)
        return optimizer

    def _predict(self, unit_designs: Array) -> Array:
        spectra = self.model.predict(unit_designs, self.columns)
        return np.where(self._get_feasible_mask(unit_designs), spectra, np.nan)

    def _get_feasible_mask(self, unit_designs: Array) -> Array:
        return self.is_feasible(self.space.from_unit(unit_designs))[..., None]
