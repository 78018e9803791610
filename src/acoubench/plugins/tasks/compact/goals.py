"""The goals of a compact table, and whether a spectrum meets them."""

from collections.abc import Sequence

import numpy as np
from scipy.signal import find_peaks

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array, Band, Goal
from acoubench.harness.errors import InputError

from .settings import GoalSettings

MAX_BAND_WIDTH = 80.0  # Hz, as in the ring-maze paper's cases
MAX_BANDS = 3


def create_goals(dataset: Dataset, settings: GoalSettings) -> list[Goal]:
    """Return the goals of the stated cases, then those taken from test designs."""
    frequencies, threshold = dataset.frequencies, settings.threshold
    goals = []
    for case in settings.cases:
        bands = tuple(Band(*band) for band in case.bands)
        target = make_gaussian_target(frequencies, bands, threshold)
        goals.append(Goal(case.name, bands, threshold, target))
    expected_count = len(goals) + settings.reachable
    for row in dataset.rows(settings.split, "test"):
        if len(goals) == expected_count:
            break
        if bands := _find_peak_bands(dataset, dataset.spectra[row], threshold):
            goals.append(Goal(f"Design {row + 1}", bands, threshold, dataset.spectra[row].copy()))
    if len(goals) < expected_count:
        raise InputError(
            f"Too few test spectra of {dataset.name} have a peak above {threshold:g} "
            f"{dataset.unit}. Lower threshold or reachable."
        )
    return goals


def make_gaussian_target(frequencies: Array, bands: Sequence[Band], threshold: float) -> Array:
    """Return threshold × (0.5 + max over bands of 2^(−u²)), where u is ±1 at a band's edges."""
    low, high = np.array(bands).T[..., None]
    offsets = (2 * frequencies - low - high) / np.maximum(high - low, 1e-9)
    return threshold * (0.5 + (0.5 ** np.square(offsets)).max(axis=0))


def has_peak_in_bands(dataset: Dataset, goal: Goal, spectrum: Array) -> Array:
    """Return whether each band holds a peak above the threshold: the paper's criterion."""
    peaks = _find_peak_indices(dataset, spectrum, goal.threshold)
    return goal.masks(dataset.frequencies)[:, peaks].sum(axis=1) > 0


def compute_fractions_above(dataset: Dataset, goal: Goal, spectrum: Array) -> Array:
    """Return the fraction of each band's frequencies that are at or above the threshold."""
    masks = goal.masks(dataset.frequencies)
    return (masks & (spectrum >= goal.threshold)).sum(axis=1) / masks.sum(axis=1)


def _find_peak_bands(dataset: Dataset, spectrum: Array, threshold: float) -> tuple[Band, ...]:
    """Return a band around each of the first peaks, within which `spectrum >= threshold`."""
    frequencies, bands = dataset.frequencies, []
    segment = np.cumsum(spectrum < threshold)  # constant while the spectrum stays above
    for peak in _find_peak_indices(dataset, spectrum, threshold)[:MAX_BANDS]:
        is_near = np.abs(frequencies - frequencies[peak]) <= MAX_BAND_WIDTH / 2
        inside = frequencies[is_near & (segment == segment[peak]) & (spectrum >= threshold)]
        bands.append(Band(float(inside[0]), float(inside[-1])))
    return tuple(bands)


def _find_peak_indices(dataset: Dataset, spectrum: Array, threshold: float) -> Array:
    return find_peaks(spectrum, threshold, prominence=dataset.tolerances.peak_prominence)[0]
