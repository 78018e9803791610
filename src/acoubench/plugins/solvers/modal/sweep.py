"""A frequency sweep that solves at few frequencies, and interpolates by a rational function."""

from collections.abc import Callable

import numpy as np

from acoubench.harness.contracts import Array

INITIAL_SAMPLE_COUNT = 52
# These two are for one column, and are scaled by the square root of the column count.
ADDED_SAMPLE_COUNT = 8
MAX_SAMPLE_COUNT = 128
TOLERANCE = 1e-6


def run_rational_sweep(
    function: Callable[[Array], Array], frequencies: Array, column_count: int
) -> Array:
    """Approximate `function`, of shape (frequency, column), at ascending, distinct `frequencies`.

    Each value is within a relative error of about 10⁻⁶. Samples are added where two interpolants
    disagree. A band that needs too many is halved, and a band of few frequencies is solved at each,
    so no frequency is solved twice.
    """
    values = np.empty((len(frequencies), column_count), complex)
    is_solved = np.zeros(len(frequencies), bool)
    _fill_band(function, frequencies, values, is_solved, np.arange(column_count))
    return values


def _fill_band(
    function: Callable[[Array], Array],
    frequencies: Array,
    values: Array,
    is_solved: Array,
    unconverged_columns: Array,
) -> None:
    """Update `values` and `is_solved` in place."""

    def solve_indices(indices: Array) -> None:
        if len(new := np.unique(indices[~is_solved[indices]])):
            values[new], is_solved[new] = function(frequencies[new]), True

    # More columns have more poles in total, so they get more samples before the band is halved.
    scale = np.sqrt(values.shape[1])
    added_count, max_count = round(ADDED_SAMPLE_COUNT * scale), MAX_SAMPLE_COUNT * scale
    if len(frequencies) <= MAX_SAMPLE_COUNT:
        return solve_indices(np.arange(len(frequencies)))
    chebyshev = np.sin(np.linspace(0, np.pi / 2, INITIAL_SAMPLE_COUNT)) ** 2
    solve_indices(np.round(chebyshev * (len(frequencies) - 1)).astype(int))
    while is_solved.sum() <= max_count and np.abs(values[is_solved]).min() > 1e-100:
        errors = np.zeros(values.shape)
        for column in unconverged_columns:
            best, second = _evaluate_interpolants(
                frequencies[is_solved], values[is_solved, column], frequencies[~is_solved]
            )
            values[~is_solved, column], errors[~is_solved, column] = best, np.abs(second / best - 1)
        unconverged_columns = np.flatnonzero(~(errors.max(axis=0) < TOLERANCE))
        if not len(unconverged_columns):
            return None
        # Take the largest error in each interval between samples, and solve the largest of those.
        ranking = np.argsort(-errors.max(axis=1))
        _, first_in_interval = np.unique(np.cumsum(is_solved)[ranking], return_index=True)
        solve_indices(ranking[np.sort(first_in_interval)[:added_count]])
    for half in np.s_[: len(frequencies) // 2, len(frequencies) // 2 :]:
        _fill_band(function, frequencies[half], values[half], is_solved[half], unconverged_columns)
    return None


def _evaluate_interpolants(nodes: Array, values: Array, targets: Array) -> Array:
    """Evaluate the two best barycentric fits Σ wⱼfⱼ/(x − xⱼ) / Σ wⱼ/(x − xⱼ) at `targets`.

    Each interpolates the even samples. Its weights are one of the last two singular vectors of the
    Loewner matrix, which measures its residual at the odd samples.
    """
    support, support_values = nodes[::2], values[::2]
    loewner = (values[1::2, None] - support_values) / (nodes[1::2, None] - support)
    loewner /= np.abs(values[1::2, None])
    scale = np.linalg.norm(loewner, axis=0) + 1e-300
    weights = np.linalg.svd(loewner / scale)[2][[-1, -2]].conj() / scale
    cauchy = 1 / (targets - support[:, None])
    return (weights * support_values) @ cauchy / (weights @ cauchy)
