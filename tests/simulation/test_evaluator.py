import math
from dataclasses import replace

import numpy as np
import pytest

from acoubench.harness.contracts import DesignSpace, Parameter
from acoubench.harness.errors import InputError
from acoubench.simulation.evaluator import BudgetedEvaluator, BudgetExceededError
from acoubench.simulation.simulator import Simulator, SolveResult

SPACE = DesignSpace((Parameter("a", 0, 10, step=1), Parameter("b", 0, 1)))
FREQUENCIES = np.array([1.0, 2.0, 3.0])


def compute_lines(designs):
    return designs[:, :1] * FREQUENCIES + designs[:, 1:]


def make_evaluator(**options):
    """An evaluator of `compute_lines`, and the list of the designs that reach that function."""
    calls = []

    def function(designs):
        calls.extend(designs.tolist())
        return compute_lines(designs)

    return BudgetedEvaluator(SPACE, FREQUENCIES, function, **options), calls


def test_designs_are_snapped_and_each_distinct_design_is_solved_once():
    evaluator, calls = make_evaluator()
    spectra = evaluator.evaluate([[[2.9, 0], [3.1, 0]], [[99, 0], [3, -1]]])
    assert evaluator.evaluate([3, 0]).tolist() == [3, 6, 9]
    assert spectra[..., 0].tolist() == [[3, 3], [10, 3]]
    assert calls == evaluator.get_history()[0].tolist() == [[3, 0], [10, 0]]
    assert (evaluator.call_count, evaluator.remaining) == (2, math.inf)


def test_snap_false_solves_designs_between_steps_and_outside_bounds():
    evaluator, _ = make_evaluator(snap=False, dtype=float)
    assert evaluator.evaluate([[2.9, 0], [99, 0]])[:, 0].tolist() == [2.9, 99]


def test_infeasible_and_non_finite_designs_give_nan_without_a_call():
    evaluator, calls = make_evaluator(get_design_error=lambda d: "a > 5" if d["a"] > 5 else None)
    spectra = evaluator.evaluate([[6, 0], [np.inf, 0], [1, np.nan], [1, 0]])
    assert np.isnan(spectra).all(axis=1).tolist() == [True, True, True, False]
    assert evaluator.is_feasible([[[6, 0], [1, 0]]]).tolist() == [[False, True]]
    assert (calls, evaluator.call_count) == ([[1, 0]], 1)


def test_exceeding_the_budget_raises_before_any_call():
    evaluator, calls = make_evaluator(budget=2)
    evaluator.evaluate([1, 0])
    with pytest.raises(BudgetExceededError, match="takes 2 calls, but only 1 of budget=2"):
        evaluator.evaluate([[1, 0], [2, 0], [3, 0]])
    assert (calls, evaluator.remaining) == ([[1, 0]], 1)


def test_truncated_random_batches_stay_within_the_budget():
    rng = np.random.default_rng(0)
    for budget in range(12):
        evaluator, calls = make_evaluator(budget=budget)
        for _ in range(10):
            designs = rng.integers(0, [11, 2], (rng.integers(6), 2))
            spectra = evaluator.evaluate(designs, truncate=True)
            solved = np.array([design in calls for design in designs.tolist()], dtype=bool)
            np.testing.assert_array_equal(spectra[solved], compute_lines(designs[solved]))
            assert np.isnan(spectra[~solved]).all()
        assert evaluator.call_count == len(calls) == len(set(map(tuple, calls))) == budget


def test_modifying_returned_spectra_leaves_the_cache_unchanged():
    evaluator, _ = make_evaluator()
    evaluator.evaluate([1, 0])[:] = 0
    assert evaluator.evaluate([1, 0]).tolist() == [1, 2, 3]


def test_solver_failure_is_counted_cached_and_recorded():
    failure = SolveResult(np.full((1, 3), np.nan), {0: "singular matrix"})
    evaluator = BudgetedEvaluator(SPACE, FREQUENCIES, lambda designs: failure)
    assert np.isnan([evaluator.evaluate([1, 0]), evaluator.evaluate([1, 0])]).all()
    assert (evaluator.call_count, evaluator.solver_errors) == (1, ["singular matrix"])


def test_wrong_shapes_are_rejected_with_the_expected_shape():
    with pytest.raises(InputError, match=r"\(3,\), expected \(\.\.\., 2\)"):
        make_evaluator()[0].evaluate([1, 2, 3])
    with pytest.raises(ValueError, match=r"\(1, 2\), expected \(1, 3\)"):
        BudgetedEvaluator(SPACE, FREQUENCIES, lambda designs: designs).evaluate([1, 0])


def test_from_simulator_aligns_columns_by_parameter_name():
    simulator, frequencies = Simulator("ring-maze", "tmm"), np.array([500.0, 700.0])
    space = simulator.structure.space
    design = space.snap(np.array(list(space.default.values())))
    reversed_space = replace(space, parameters=space.parameters[::-1])
    evaluator = BudgetedEvaluator.from_simulator(simulator, frequencies, space=reversed_space)
    expected = simulator.solve(design[None], frequencies).spectra[0]
    np.testing.assert_allclose(evaluator.evaluate(design[::-1]), expected, rtol=1e-6)
