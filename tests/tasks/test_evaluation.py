from dataclasses import replace

import numpy as np
import pytest

from acoubench import BudgetedEvaluator, DesignSpace, InputError, Parameter, load_dataset
from acoubench.tasks.evaluation import TargetSolver, create_evaluator, load_verification_simulator


def test_target_solver_counts_repeated_and_infeasible_designs():
    space = DesignSpace((Parameter("a", 0, 10), Parameter("b", 0, 1)))
    evaluator = BudgetedEvaluator(space, np.ones(2), np.asarray, lambda design: "infeasible")
    solver = TargetSolver(evaluator, 2)
    assert np.isnan(solver(np.ones((2, 15, 2)))).all()
    assert solver.remaining == 1
    with pytest.raises(InputError, match="only 1 more"):
        solver(np.zeros((2, 2, 2)))
    with pytest.raises(InputError, match="2 targets and 2 parameters"):
        solver(np.zeros((1, 1, 2)))


def test_evaluator_reproduces_labels_and_rejects_infeasible_designs(coarse_maze):
    maze = load_dataset(coarse_maze(60))
    wide = DesignSpace(tuple(replace(p, low=0.1) for p in maze.space.parameters))
    evaluator = create_evaluator(replace(maze, space=wide), load_verification_simulator(maze))
    designs = np.array([maze.designs[0], [1.5, 1, 1, 2]])
    assert evaluator.is_feasible(designs).tolist() == [True, False]
    solved = evaluator.evaluate(designs)
    np.testing.assert_allclose(solved[0], maze.spectra[0], atol=1e-4)
    assert np.isnan(solved[1]).all()
