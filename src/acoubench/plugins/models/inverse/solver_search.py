"""A search that uses only the solver, and no surrogate."""

import numpy as np

from acoubench.harness.contracts import Aids, Array, CountedSolver, InverseModel, Training
from acoubench.harness.errors import NotApplicableError
from acoubench.optimize import GaussNewton, MeanError, get_unit_steps

from .nearest import find_nearest_designs

PROBE_STEP = 2e-4  # in the unit box


class SolverSearch(InverseModel):
    """Builds a secant Jacobian at the nearest training design, then takes Gauss–Newton steps.

    With more parameters than half its calls, it probes only that many random directions.
    """

    def fit(self, training: Training, aids: Aids) -> None:
        self.problem, self.train, self.is_feasible = training.problem, training.train, aids.feasible

    def propose(self, targets: Array, count: int) -> Array:
        raise NotApplicableError("solver-search needs solver calls, and this track allows none.")

    def search(self, targets: Array, solver: CountedSolver) -> None:
        space = self.problem.space

        def evaluate(unit_designs: Array) -> Array:
            return solver(space.from_unit(unit_designs)[:, None])[:, 0]

        start = space.to_unit(space.snap(find_nearest_designs(self.train, targets, 1)[:, 0]))
        jacobian = np.zeros((*targets.shape, len(space)))
        optimizer = GaussNewton(
            space, self.is_feasible, MeanError(targets), start, evaluate(start), jacobian
        )
        directions = np.eye(len(space))
        if len(space) > solver.remaining // 2:
            shape = (solver.remaining // 2, len(space))
            directions = np.random.default_rng(self.problem.seed).choice([-1, 1], shape)
        for step in directions * np.maximum(PROBE_STEP, get_unit_steps(space)):
            in_bounds = np.abs(optimizer.designs + step - 0.5) <= 0.5
            probe = optimizer.designs + np.where(in_bounds, step, -step)
            probe = space.to_unit(space.snap(space.from_unit(probe)))
            optimizer.record_trial(probe, evaluate(probe))
        while solver.remaining:
            optimizer.take_step(evaluate)
