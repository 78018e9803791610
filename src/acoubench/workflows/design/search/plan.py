"""From a target to a few manufacturable designs: a global search, then a local one on the solver.

Every budget is a call count and every random draw is seeded, so a request is reproducible.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from acoubench.harness.contracts import Array, Design, Differentiable
from acoubench.harness.errors import InputError
from acoubench.optimize import CostObjective, Objective
from acoubench.records.fitted_model import FittedModel
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.workflows.design.prediction import predict_spectra
from acoubench.workflows.design.region import SearchRegion
from acoubench.workflows.design.source import DesignSource
from acoubench.workflows.design.targets import CurveTarget, Target

from .function import SearchFunction, get_manufacturable_designs
from .global_search import run_global_search
from .local_search import run_local_search
from .problem import SearchProblem
from .variation import select_distinct

# Calls for each free parameter, of which at most MAX_COUNTED_PARAMETERS count.
MODEL_CALLS, GUIDED_SOLVES, UNGUIDED_SOLVES, UNGUIDED_EXTERNAL_SOLVES = 3000, 25, 250, 6
MAX_COUNTED_PARAMETERS = 40
GUIDED_EXTERNAL_SOLVES = 12  # in total
GLOBAL_FREQUENCY_COUNT = 128
UNGUIDED_GLOBAL_FRACTION = 0.8  # of the budget
# Finite-difference steps. Remeshing makes an external solver noisy, and tree and
# nearest-neighbor models are piecewise constant.
SOLVER_STEP, EXTERNAL_SOLVER_STEP = 5e-4, 0.02
SMOOTH_MODEL_STEP, NONSMOOTH_MODEL_STEP = 1e-3, 0.05
COST_WEIGHT = 0.02  # of ln cost, as a fraction of the target's scale
STOP_FRACTION = 0.1  # of a curve's allowed error
CANDIDATE_COUNT = 4
MIN_DISTANCE = 0.1


@dataclass(frozen=True)
class Search:
    """The search for the designs in `region` that best meet `target`.

    Attributes:
        guide: The model for the global search and for cheap Jacobians. None uses only the solver.
        measure: The name of the measure to minimize while the target stays met.
    """

    source: DesignSource
    region: SearchRegion
    target: Target
    guide: FittedModel | None
    measure: str | None
    seed: int

    @property
    def default_call_count(self) -> int:
        """The budget of the evaluator that `run` takes, if the user sets none."""
        if self.source.is_external:
            unguided_count = UNGUIDED_EXTERNAL_SOLVES * (self._parameter_count + 1)
            return GUIDED_EXTERNAL_SOLVES if self.guide else unguided_count
        is_guided_solver = self.guide and self.source.simulator
        return (GUIDED_SOLVES if is_guided_solver else UNGUIDED_SOLVES) * self._parameter_count

    def run(
        self, evaluator: BudgetedEvaluator, report_progress: Callable[[float], None]
    ) -> tuple[Array, Array]:
        """Distinct full designs, best first, and their spectra from `evaluator`."""
        region, rng = self.region, np.random.default_rng(self.seed)
        evaluate = partial(evaluator.evaluate, truncate=True)
        problem = self._make_problem(self.target, evaluate, self._evaluator_step)
        known = region.full_space.as_array(region.full_space.default)
        if self.source.fitted:
            known = np.vstack([known, self.source.fitted.training_designs])

        if not region.space:
            problem.function(np.empty((1, 0)))
        elif self.guide:
            coarse_target = self.target.subsample(self.source.grid, GLOBAL_FREQUENCY_COUNT)
            coarse = self._make_model_problem(self.guide, coarse_target)
            calls = MODEL_CALLS * self._parameter_count
            space = region.relaxed_space
            starts = run_global_search(coarse, space, known, calls, rng, report_progress)
            guide = self._make_model_problem(self.guide, self.target).function
            run_local_search(problem, evaluator, starts, guide, self._stop_value)
        else:
            # An external solver has so few calls that each should give a manufacturable design.
            space = region.space if self.source.is_external else region.relaxed_space
            total_calls = evaluator.budget
            evaluator.budget = calls = round(UNGUIDED_GLOBAL_FRACTION * evaluator.remaining)
            starts = run_global_search(problem, space, known, calls, rng, report_progress)
            evaluator.budget = total_calls
            run_local_search(problem, evaluator, starts, None, self._stop_value)

        designs, outputs = get_manufacturable_designs(problem.function, evaluator)
        if not len(designs):
            raise self._make_no_design_error(evaluator, known[:1])
        indices = select_distinct(designs, self._rank(outputs), CANDIDATE_COUNT, MIN_DISTANCE)
        return region.to_full(designs[indices]), outputs[indices, : len(self.target.frequencies)]

    @property
    def _parameter_count(self) -> int:
        return int(np.clip(len(self.region.space), 2, MAX_COUNTED_PARAMETERS))

    @property
    def _evaluator_step(self) -> float:
        if self.guide and not self.source.simulator:
            return _get_model_step(self.guide)
        return EXTERNAL_SOLVER_STEP if self.source.is_external else SOLVER_STEP

    @property
    def _max_error(self) -> float:
        """The error up to which a measure is traded against the target."""
        model_error = self.target.model_error
        return self.target.allowed_error - (model_error if math.isfinite(model_error) else 0)

    @property
    def _stop_value(self) -> float:
        """The objective at which to stop. A margin or a measure can always improve."""
        is_match = isinstance(self.target, CurveTarget) and not self.measure
        return STOP_FRACTION * self.target.allowed_error if is_match else -np.inf

    def _compute_cost(self, design: Design) -> float:
        return self.source.compute_measures(design)[str(self.measure)]

    def _make_model_problem(self, fitted: FittedModel, target: Target) -> SearchProblem:
        predict = partial(predict_spectra, fitted, frequencies=target.frequencies)
        return self._make_problem(target, predict, _get_model_step(fitted))

    def _make_problem(
        self, target: Target, compute_spectra: Callable[[Array], Array], difference_step: float
    ) -> SearchProblem:
        def make_objective(relative_temperature: float) -> Objective:
            temperature = relative_temperature * target.scale
            error = target.make_objective(temperature)
            if not self.measure:
                return error
            return CostObjective(
                error, self._max_error, temperature / 2, COST_WEIGHT * target.scale
            )

        compute_cost = self._compute_cost if self.measure else None
        function = SearchFunction(
            self.region, compute_spectra, len(target.frequencies), compute_cost, difference_step
        )
        return SearchProblem(function, make_objective)

    def _rank(self, outputs: Array) -> Array:
        """Sort keys: the error, or with a measure, the excess error and then the measure."""
        if not self.measure:
            return self.target.compute_errors(outputs)
        excess = (self.target.compute_errors(outputs[:, :-1]) - self._max_error).clip(0)
        return np.lexsort((outputs[:, -1], excess)).argsort()

    def _make_no_design_error(self, evaluator: BudgetedEvaluator, example: Array) -> InputError:
        if errors := evaluator.solver_errors:
            return InputError(f"The solver rejected every design. For example: {errors[0]}")
        region = self.region
        design = region.full_space.to_mapping(region.to_full(region.to_unit(example))[0])
        advice = "Change or omit --fix." if region.fixed else "Check the bounds."
        sentences = ["No feasible design was found.", region.get_design_error(design), advice]
        return InputError(" ".join(filter(None, sentences)))


def _get_model_step(fitted: FittedModel) -> float:
    return SMOOTH_MODEL_STEP if isinstance(fitted.model, Differentiable) else NONSMOOTH_MODEL_STEP
