import numpy as np

from acoubench import DesignSpace, Parameter
from acoubench.optimize import GaussNewton, MeanError

UNIT_SQUARE = DesignSpace((Parameter("a", 0, 1), Parameter("b", 0, 1)))


def fit_line(is_feasible, outlier_size=0):
    """Fit a + b t to 0.3 + 0.8 t, with every tenth point shifted by `outlier_size`."""
    basis = np.column_stack([np.ones(41), np.linspace(0, 1, 41)])
    objective = MeanError(basis @ [0.3, 0.8] + outlier_size * (np.arange(41) % 10 == 0))

    def evaluate(designs):
        return np.where(is_feasible(designs)[:, None], designs @ basis.T, np.nan)

    starts, jacobian = np.array([[0.0, 0.0], [0.9, 0.1]]), np.array([basis, basis])
    optimizer = GaussNewton(UNIT_SQUARE, is_feasible, objective, starts, evaluate(starts), jacobian)
    for _ in range(25):
        optimizer.take_step(evaluate)
    return optimizer.designs


def test_mean_error_fit_is_robust_to_outliers():
    designs = fit_line(lambda designs: np.ones(len(designs), bool), outlier_size=5)
    np.testing.assert_allclose(designs, [[0.3, 0.8]] * 2, atol=1e-4)


def test_iterates_stay_feasible():
    designs = fit_line(lambda designs: designs[:, 1] <= 0.5)
    assert ((designs[:, 1] > 0.3) & (designs[:, 1] <= 0.5)).all()
