"""The contract of a metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .space import Array


@dataclass(frozen=True)
class Tolerances:
    """The thresholds that metrics use. They belong to the dataset, and default to those of TL.

    Attributes:
        peak_prominence: The minimum prominence of a peak, in the response's unit.
        peak_window: The maximum distance between two peaks that match, in the axis's unit.
        bandwidth_levels: The levels of `bw10_error` and `bw20_error`, in the response's unit.
        band_width: The width of the bands in which errors are reported, in the axis's unit.
    """

    peak_prominence: float = 5.0
    peak_window: float = 20.0
    bandwidth_levels: tuple[float, float] = (10.0, 20.0)
    band_width: float = 50.0

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        return replace(cls(**fields), bandwidth_levels=tuple(fields["bandwidth_levels"]))

    @classmethod
    def from_spectra(cls, frequencies: Array, spectra: Array, response: str) -> Self:
        """Scale the thresholds to `spectra`, of shape (design, frequency), and their grid.

        TL that exceeds 20 dB on a grid 1 kHz wide gets the defaults.
        """
        low, high = np.percentile(spectra[:: len(spectra) // 1000 + 1], [1, 99]).tolist()
        if response == "absorption":
            prominence, levels = 0.1, (0.5, 0.8)
        elif response == "tl" and high > 20:
            prominence, levels = cls.peak_prominence, cls.bandwidth_levels
        else:
            span = high - low or 1.0
            prominence = _round_to_two_digits(span / 10)
            lower, upper = low + span / 3, low + 2 * span / 3
            levels = (_round_to_two_digits(lower), _round_to_two_digits(upper))
            if not low < levels[0] < levels[1] < low + span:  # the offset dwarfs the span
                levels = (lower, upper)
        if len(frequencies) < 2:
            return cls(prominence, bandwidth_levels=levels)
        width, step = np.ptp(frequencies), np.median(np.diff(frequencies))
        # The median keeps the window narrow on a logarithmic grid, where most samples are low.
        window = max(min(0.02 * width, 0.04 * np.median(frequencies)), 1.5 * step)
        band_width = max(width / 20, 2 * step)
        return cls(
            prominence, _round_to_two_digits(window), levels, _round_to_two_digits(band_width)
        )


def _round_to_two_digits(value: float) -> float:
    return float(np.round(value, 1 - int(np.floor(np.log10(abs(value) or 1)))))


@dataclass(frozen=True)
class Metric:
    """A function that scores a set of predicted spectra with one number.

    Attributes:
        score: Takes truth and prediction, each of shape (design, frequency), the frequencies and
            the tolerances. Raises `NotApplicableError` where the score is undefined.
        unit: None for the response's unit. "Hz" stands for the axis's unit.
        is_squared: Whether the score is in the square of `unit`.
    """

    score: Callable[[Array, Array, Array, Tolerances], float]
    unit: str | None = None
    higher_is_better: bool = False
    is_squared: bool = False

    def get_unit(self, response_unit: str, axis_unit: str = "Hz") -> str:
        """Return the unit of the score on a dataset with these units."""
        unit = response_unit if self.unit is None else axis_unit if self.unit == "Hz" else self.unit
        if not self.is_squared or unit in ("", "1"):
            return unit
        return f"{unit}²" if unit.isalpha() else f"({unit})²"
