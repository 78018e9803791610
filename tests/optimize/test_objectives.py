import numpy as np
import pytest

from acoubench.optimize import CostObjective, MeanError, WorstShortfall


def test_flatness_weights_discount_an_error_on_a_sharp_peak():
    target = np.arange(20.0)[None]
    target[0, 10] += 30
    objective, unit_errors = MeanError.weight_by_flatness(target), np.eye(20)
    assert objective(target) == 0
    assert objective(target + unit_errors[3]) == pytest.approx(0.5 / 20)
    assert objective(target + unit_errors[10]) == pytest.approx(1 / (1 + 31**2) / 20)


@pytest.mark.parametrize(
    "objective",
    [
        WorstShortfall(np.zeros(9), 0.5),
        CostObjective(WorstShortfall(np.zeros(8), 0.5), 1.5, 0.3, 0.1),
    ],
    ids=["shortfall", "cost"],
)
def test_derivatives_match_central_differences(objective):
    rng = np.random.default_rng(0)
    outputs, jacobian, step = rng.normal(size=(1, 9)), rng.normal(size=(1, 9, 3)), rng.random(3)
    (gradient,), (hessian,) = objective.compute_derivatives(outputs, jacobian)
    below, center, above = (objective(outputs + t * jacobian @ step)[0] for t in (-1e-4, 0, 1e-4))
    assert (above - below) / 2e-4 == pytest.approx(gradient @ step, rel=1e-5)
    assert (above - 2 * center + below) / 1e-8 == pytest.approx(step @ hessian @ step, rel=1e-4)
    assert objective(outputs * np.nan) == np.inf
