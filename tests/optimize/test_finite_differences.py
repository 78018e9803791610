import numpy as np

from acoubench.optimize import estimate_jacobian


def evaluate(points):
    a, b = points[..., 0], points[..., 1]
    return np.stack([a * b, a**2, np.sin(b)], axis=-1)


def test_jacobian_matches_the_closed_form_for_any_leading_axes():
    points = np.random.default_rng(0).random((4, 5, 2))
    a, b = points[..., 0], points[..., 1]
    expected = np.moveaxis(np.array([[b, a], [2 * a, 0 * a], [0 * b, np.cos(b)]]), [0, 1], [2, 3])
    for values in (None, evaluate(points)):
        jacobian = estimate_jacobian(evaluate, points, 1e-7, values)
        np.testing.assert_allclose(jacobian, expected, atol=1e-6)


def test_negative_step_is_a_backward_difference_and_zero_step_gives_zeros():
    jacobian = estimate_jacobian(evaluate, np.array([3.0, 2.0]), np.array([-1.0, 0.0]))
    assert jacobian.tolist() == [[2, 0], [5, 0], [0, 0]]
