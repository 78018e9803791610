"""Design targets: a curve to match, or lower limits in bands."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from acoubench.harness.contracts import Array, Band, Response
from acoubench.harness.errors import InputError
from acoubench.optimize import MeanError, Objective, WorstShortfall, compute_mean_errors

MAX_KEY_POINTS = 20
MAX_FREQUENCIES = 20_000
MAX_BANDS = 100
MAX_BAND_SAMPLES = 2000  # over all bands, unless the grid itself has more
DEFAULT_ERROR_FRACTION = 0.02  # of a curve's mean magnitude
RANGE_TOLERANCE = 1e-6  # for rounding error in a target that a solver computed


@dataclass(frozen=True, eq=False, kw_only=True)
class Target(ABC):
    """Values of a response at the ascending `frequencies` where a design is evaluated.

    Attributes:
        key_frequencies: Those that the user gave: the points of a curve, or the edges of bands.
        allowed_error: The largest error that meets the target.
        model_error: The error of the model, if the spectra are only predicted. It is added to a
            spectrum's error before the comparison with `allowed_error`. Infinite if unknown.
    """

    response: Response
    frequencies: Array
    values: Array
    key_frequencies: Array
    allowed_error: float = 0.0
    model_error: float = 0.0

    @abstractmethod
    def compute_errors(self, spectra: Array) -> Array:
        """The error of `spectra` (..., frequency) in the response's unit; infinite for NaN."""

    @abstractmethod
    def make_objective(self, temperature: float) -> Objective:
        """`compute_errors`, with any maximum smoothed over `temperature`."""

    @property
    def scale(self) -> float:
        return float(np.abs(self.values).mean()) or 1.0

    @property
    def unphysical_indices(self) -> Array:
        """The indices of the `values` that lie outside the physical range of the response."""
        excess = np.abs(self.values - self.response.clip(self.values))
        return np.flatnonzero(excess > RANGE_TOLERANCE)

    def is_met(self, errors: Array) -> Array:
        return (errors + self.model_error <= self.allowed_error) & (
            not self.unphysical_indices.size
        )

    def find_indices(self, frequencies: Array) -> Array:
        """The indices of `self.frequencies` in ascending `frequencies`, which include them."""
        return frequencies.searchsorted(self.frequencies)

    def subsample(self, grid: Array, max_count: int) -> Self:
        """The target on about `max_count` of the frequencies of `grid` and `key_frequencies`."""
        indices = np.flatnonzero(np.isin(self.frequencies, np.union1d(grid, self.key_frequencies)))
        indices = indices[:: math.ceil(len(indices) / max_count)]
        if len(self.key_frequencies) <= max_count:
            indices = np.union1d(indices, self.frequencies.searchsorted(self.key_frequencies))
        return self.select(indices)

    def select(self, indices: Array) -> Self:
        frequencies, values = self.frequencies[indices], self.values[indices]
        keys = np.intersect1d(self.key_frequencies, frequencies)
        return replace(self, frequencies=frequencies, values=values, key_frequencies=keys)


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveTarget(Target):
    """A curve to match. The error is the mean absolute difference."""

    @classmethod
    def from_points(
        cls, response: Response, points: Array, values: Array, grid: Array, within: float | None
    ) -> Self:
        """Up to `MAX_KEY_POINTS` points are interpolated onto `grid` by PCHIP, and more are not."""
        if not 2 <= len(points) <= MAX_FREQUENCIES:
            raise InputError(
                f"A target needs from 2 to {MAX_FREQUENCIES:,} points, not {len(points):,}. "
                "For a level at one point, use --band POINT:LEVEL."
            )
        if within is not None and not 0 < within < math.inf:
            raise InputError(f"--within must be above 0, not {within:g}.")
        frequencies = points
        if len(points) <= MAX_KEY_POINTS:
            from scipy.interpolate import PchipInterpolator  # slow to import

            frequencies = np.union1d(points, _sample_band(Band(points[0], points[-1]), grid, 1))
            values = PchipInterpolator(points, values)(frequencies)
        return cls(
            response=response,
            frequencies=frequencies,
            values=values,
            key_frequencies=points,
            allowed_error=within or DEFAULT_ERROR_FRACTION * float(np.abs(values).mean()),
        )

    def compute_errors(self, spectra: Array) -> Array:
        return compute_mean_errors(spectra, self.values)

    def make_objective(self, temperature: float) -> Objective:
        return MeanError(self.values)


@dataclass(frozen=True, eq=False, kw_only=True)
class BandTarget(Target):
    """Lower limits in bands. The error is the worst shortfall, which is minus the worst margin.

    Attributes:
        limits: Each band, with the level that the spectrum must reach throughout it.
    """

    limits: tuple[tuple[Band, float], ...]

    @classmethod
    def from_limits(
        cls, response: Response, limits: Sequence[tuple[Band, float]], grid: Array, refinement: int
    ) -> Self:
        """The bands are sampled at their edges, and up to `refinement` times finer than `grid`."""
        if len(limits) > MAX_BANDS:
            raise InputError(f"There are more than {MAX_BANDS} bands. Give a curve with --target.")
        edges = np.unique([band for band, _ in limits])

        def sample_bands(factor: int) -> Array:
            samples = [_sample_band(band, grid, factor) for band, _ in limits]
            return np.union1d(edges, np.concatenate(samples))

        factor = np.clip(MAX_BAND_SAMPLES // len(sample_bands(1)), 1, refinement)
        frequencies = sample_bands(int(factor))
        levels = [np.where(band.contains(frequencies), level, -np.inf) for band, level in limits]
        return cls(
            response=response,
            frequencies=frequencies,
            values=np.max(levels, axis=0),
            key_frequencies=edges,
            limits=tuple(limits),
        )

    def compute_errors(self, spectra: Array) -> Array:
        return np.nan_to_num((self.values - spectra).max(axis=-1), nan=np.inf)

    def make_objective(self, temperature: float) -> Objective:
        return WorstShortfall(self.values, temperature)


def is_within_grid(frequencies: Array, grid: Array) -> Array:
    """Whether each of `frequencies` lies between the ends of `grid`, up to rounding error."""
    return np.isclose(frequencies, frequencies.clip(grid[0], grid[-1]), rtol=1e-9, atol=0)


def _sample_band(band: Band, grid: Array, factor: int) -> Array:
    """`grid` within `band`, extended past its ends, with each interval cut in `factor` parts."""
    low, high = band
    points = np.union1d(band, grid[band.contains(grid)])
    spacing = max(np.ptp(grid) / max(len(grid) - 1, 1), (high - low) / MAX_BAND_SAMPLES) or 1.0
    for start, end in ((low, min(high, grid[0])), (max(low, grid[-1]), high)):
        if start < end:
            extension = np.linspace(start, end, math.ceil((end - start) / spacing) + 1)
            points = np.union1d(points, extension)
    positions = np.arange((len(points) - 1) * factor + 1) / factor
    return np.interp(positions, np.arange(len(points)), points)
