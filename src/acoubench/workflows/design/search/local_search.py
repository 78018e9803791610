"""The local search on the budgeted evaluator, which ends on the manufacturing steps."""

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.optimize import GaussNewton, enumerate_roundings
from acoubench.simulation.evaluator import BudgetedEvaluator

from .function import SearchFunction, get_manufacturable_designs
from .problem import STEPS_PER_JACOBIAN, SearchProblem
from .variation import enumerate_neighbors, select_distinct

INITIAL_TEMPERATURE, FINAL_TEMPERATURE = 0.002, 0.0005
MIN_DISTANCE = 0.1
MAX_SNAPPED_STARTS = 6
HALVING_FRACTION = 0.45  # of the remaining calls
CALLS_PER_HALVING_START = 3 * STEPS_PER_JACOBIAN + 3  # on average
MAX_HALVING_STARTS = 24
MAX_DISCRETE_ITERATIONS = 30


def run_local_search(
    problem: SearchProblem,
    evaluator: BudgetedEvaluator,
    starts: Array,
    guide: SearchFunction | None,
    stop_value: float,
) -> None:
    """Refine `starts`, which come best first. The results are in the history of `evaluator`.

    With a `guide`, successive halving on its Jacobians selects a start. That start descends with
    the evaluator's own Jacobians, and then on the manufacturing steps. The search ends when the
    budget is spent, no step improves the design, or the objective reaches `stop_value`.
    """
    function, objective = problem.function, problem.make_objective(FINAL_TEMPERATURE)
    region = function.region

    def should_continue() -> bool:
        _, outputs = get_manufacturable_designs(function, evaluator)
        return evaluator.remaining > 0 and not (objective(outputs) <= stop_value).any()

    # These come first, so that even the smallest budget gives a design and alternatives.
    snapped = region.snap(starts)
    count = np.clip(evaluator.remaining // 3, 1, MAX_SNAPPED_STARTS)
    function(_select_first_distinct(snapped[region.contains(snapped)], int(count)))

    count = min(
        HALVING_FRACTION * evaluator.remaining // CALLS_PER_HALVING_START, MAX_HALVING_STARTS
    )
    if guide and count and should_continue():
        starts = _run_successive_halving(problem, _select_first_distinct(starts, int(count)), guide)

    jacobian_count = int(evaluator.remaining / 2 // (len(region.space) + STEPS_PER_JACOBIAN))
    if len(starts) and jacobian_count > 1 and should_continue():
        space = region.relaxed_space
        optimizer = problem.run_descent(space, starts[:1], FINAL_TEMPERATURE, jacobian_count)
        _evaluate_roundings(function, optimizer)

    for _ in range(MAX_DISCRETE_ITERATIONS):
        if not (should_continue() and _improve_on_steps(problem, evaluator, guide)):
            return


def _select_first_distinct(designs: Array, count: int) -> Array:
    return designs[select_distinct(designs, np.arange(len(designs)), count, MIN_DISTANCE)]


def _run_successive_halving(problem: SearchProblem, designs: Array, guide: SearchFunction) -> Array:
    """Descend from all `designs`, then from the better half. Returns that half, best first."""
    space = guide.region.relaxed_space
    designs = problem.run_descent(space, designs, INITIAL_TEMPERATURE, 2, guide).designs
    count = (len(designs) + 1) // 2
    if not len(designs := problem.select_best(designs, count, INITIAL_TEMPERATURE, MIN_DISTANCE)):
        return designs
    optimizer = problem.run_descent(space, designs, FINAL_TEMPERATURE, 2, guide)
    _evaluate_roundings(problem.function, optimizer)
    return optimizer.designs[np.argsort(optimizer.objective(optimizer.spectra), kind="stable")]


def _evaluate_roundings(function: SearchFunction, optimizer: GaussNewton) -> None:
    _, hessian = optimizer.compute_derivatives()
    function(np.concatenate(enumerate_roundings(function.region.space, optimizer.designs, hessian)))


def _improve_on_steps(
    problem: SearchProblem, evaluator: BudgetedEvaluator, guide: SearchFunction | None
) -> bool:
    """Whether a descent on the steps, or else a neighbor, improves the best design so far."""
    function, objective = problem.function, problem.make_objective(FINAL_TEMPERATURE)
    designs, outputs = get_manufacturable_designs(function, evaluator)
    if not len(designs):
        return False
    values, region = objective(outputs), function.region
    best = designs[[values.argmin()]]
    optimizer = problem.run_descent(region.space, best, FINAL_TEMPERATURE, 2 if guide else 1, guide)
    if objective(optimizer.spectra)[0] < values.min():
        return True
    return bool(objective(function(enumerate_neighbors(region, best[0]))).min() < values.min())
