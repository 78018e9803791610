import numpy as np

from acoubench import DesignSpace, Parameter
from acoubench.optimize.rounding import enumerate_roundings, round_to_steps

SUM_HESSIAN = np.ones((1, 2, 2))  # of an objective that depends only on a + b


def test_continuous_parameter_compensates_for_a_rounded_one():
    space = DesignSpace((Parameter("a", 0, 1, step=0.5), Parameter("b", 0, 1)))
    designs = round_to_steps(space, np.array([[0.4, 0.3]]), SUM_HESSIAN + 1e-9 * np.eye(2))
    np.testing.assert_allclose(designs, [[0.5, 0.2]])


def test_roundings_range_from_compensated_to_independent():
    space = DesignSpace(tuple(Parameter(name, 0, 1, step=0.1) for name in "ab"))
    roundings = enumerate_roundings(space, np.array([[0.44, 0.44]]), SUM_HESSIAN)
    np.testing.assert_allclose(roundings[[0, -1], 0].sum(axis=1), [0.9, 0.8])
