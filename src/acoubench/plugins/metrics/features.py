"""Mean absolute errors of one feature of each spectrum: its highest sample, or its bandwidth."""

from functools import partial

import numpy as np

from acoubench.harness.contracts import Array, Metric, Tolerances
from acoubench.harness.errors import NotApplicableError


def compute_peak_frequency_error(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """mean |f(argmax ŷ) − f(argmax y)|, in the axis's unit."""
    if not np.ptp(truth, axis=1).any():
        raise NotApplicableError("The spectra are flat, so none has a highest sample.")
    shifts = frequencies[prediction.argmax(axis=1)] - frequencies[truth.argmax(axis=1)]
    return float(np.abs(shifts).mean())


def compute_maximum_error(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """mean |max ŷ − max y|"""
    return float(np.abs(prediction.max(axis=1) - truth.max(axis=1)).mean(dtype=float))


def compute_bandwidth_error(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances, *, level_index: int
) -> float:
    """mean |B(ŷ) − B(y)|, where B sums the grid cells of the samples above a level.

    A sample's cell reaches halfway to each neighbour. The first and last cells are one step wide.
    """
    level = tolerances.bandwidth_levels[level_index]
    if len(frequencies) < 2:
        raise NotApplicableError("A single frequency has no bandwidth.")
    if truth.max() <= level:
        raise NotApplicableError(f"The response never rises above {level:g}.")
    cell_widths = np.gradient(frequencies)
    return float(np.abs((prediction > level) @ cell_widths - (truth > level) @ cell_widths).mean())


PEAK_FREQUENCY_ERROR = Metric(compute_peak_frequency_error, unit="Hz")
TL_MAX_ERROR = Metric(compute_maximum_error)
BW10_ERROR = Metric(partial(compute_bandwidth_error, level_index=0), unit="Hz")
BW20_ERROR = Metric(partial(compute_bandwidth_error, level_index=1), unit="Hz")
