"""Jacobians by one-sided finite differences."""

from collections.abc import Callable

import numpy as np

from acoubench.harness.contracts import Array


def estimate_jacobian(
    function: Callable[[Array], Array],
    points: Array,
    steps: Array | float,
    values: Array | None = None,
) -> Array:
    """J[..., i, j] = (fᵢ(x + hⱼ eⱼ) − fᵢ(x)) / hⱼ, from one call of `function`.

    Args:
        function: f, from (..., parameter) to (..., output).
        points: x, (..., parameter).
        steps: h, broadcast against `points`. A negative step gives a backward difference, and a
            step of 0 gives a column of zeros.
        values: f(x), if it is already known.
    """
    steps = np.broadcast_to(steps, points.shape)
    probes = points[..., None, :] + steps[..., None] * np.eye(points.shape[-1])
    if values is None:
        outputs = function(np.concatenate([points[..., None, :], probes], axis=-2))
        differences = outputs[..., 1:, :] - outputs[..., :1, :]
    else:
        differences = function(probes) - values[..., None, :]
    divisors = np.where(steps == 0, np.inf, steps).astype(differences.dtype)
    return (differences / divisors[..., None]).swapaxes(-1, -2)
