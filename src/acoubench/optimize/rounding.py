"""Rounding designs to the manufacturing steps."""

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace

# Relative to the mean diagonal of the Hessian. The last rounds each parameter independently.
DAMPINGS = (0.003, 0.03, 0.3, 100)


def get_unit_steps(space: DesignSpace) -> Array:
    """The widest gap between each parameter's manufacturable values, as a fraction of its range."""
    gaps = [np.diff(sorted(p.levels)).max(initial=p.step or 0) for p in space.parameters]
    return np.array(gaps) / space.span


def round_to_steps(space: DesignSpace, unit_designs: Array, hessian: Array) -> Array:
    """Unit designs x on the steps with a small (x − x₀)ᵀ H (x − x₀), by Babai's algorithm.

    The parameters with the largest rounding penalty are rounded first, and the others compensate.

    Args:
        unit_designs: x₀, (design, parameter).
        hessian: H, positive definite, (design, parameter, parameter).
    """
    penalties = get_unit_steps(space) ** 2 * np.einsum("rii->i", hessian)
    order = np.argsort(penalties, kind="stable")
    lower = np.linalg.cholesky(hessian[:, order][:, :, order])
    low, span, shifts = space.low, space.span, np.zeros_like(unit_designs)
    rounded = np.empty_like(unit_designs)
    for rank, column in reversed(list(enumerate(order))):
        correction = (lower[:, :, rank] * shifts).sum(axis=1) / lower[:, rank, rank]
        values = low[column] + span[column] * (unit_designs[:, column] - correction)
        rounded[:, column] = (space.parameters[column].snap(values) - low[column]) / span[column]
        shifts[:, rank] = rounded[:, column] - unit_designs[:, column]
    return rounded


def enumerate_roundings(space: DesignSpace, unit_designs: Array, hessian: Array) -> Array:
    """`round_to_steps` for each of `DAMPINGS`: (damping, design, parameter)."""
    identity = np.eye(len(space))
    return np.array(
        [round_to_steps(space, unit_designs, hessian + damping * identity) for damping in DAMPINGS]
    )
