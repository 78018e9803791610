"""Parses the arguments of `design`, and validates them against the source."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from acoubench.harness.contracts import FREQUENCY, Axis, Band, Response
from acoubench.harness.errors import InputError

from .curves import CurveLike, read_points
from .prediction import estimate_model_error
from .region import SearchRegion
from .source import DesignSource, format_options
from .targets import BandTarget, CurveTarget, Target, is_within_grid

BandLike = str | Sequence[float]

BAND_REFINEMENT = 20  # so that a dip between two frequencies of the grid is found
MAX_DECIBELS = 1000
MAX_MAGNITUDE = 1e30  # in any other unit
LOWEST_AUDIBLE_HZ = 20

_NUMBER = r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)"


def parse_band(band: BandLike, response: Response, axis: Axis) -> tuple[Band, float]:
    """The band and level of `(low, high, level)` or of `LOW-HIGH:LEVEL`, with optional units."""
    if (numbers := np.asarray(band)).shape == (3,) and numbers.dtype.kind in "iuf":
        low, high, level = map(float, numbers)
    else:
        point, value = (_make_number_pattern(unit) for unit in (axis.unit, response.unit))
        text = str(band).replace(" ", "")
        if not (match := re.fullmatch(f"{point}(?:[-–]{point})?:{value}", text, re.IGNORECASE)):
            unit = "" if response.unit in ("", "1") else f" in {response.unit}"
            raise InputError(
                f"Cannot read the band {band!r}. Write LOW-HIGH:LEVEL, with the {axis.name} in "
                f"{axis.unit} and the level of {response.name} as a number{unit}."
            )
        low, high, level = float(match[1]), float(match[2] or match[1]), float(match[3])
    lowest = 0 if axis == FREQUENCY else -math.inf
    if not (lowest < low <= high < math.inf and math.isfinite(level)):
        positive = ", and frequencies above 0 Hz" if axis == FREQUENCY else ""
        raise InputError(
            f"The band {low:g}-{high:g}:{level:g} needs finite numbers, LOW <= HIGH{positive}."
        )
    return Band(low, high), level


def read_band_target(source: DesignSource, bands: Sequence[BandLike]) -> Target:
    response = source.response
    limits = [parse_band(band, response, source.axis) for band in bands]
    if (level := min(level for _, level in limits)) <= response.low:
        raise InputError(
            f"Every design reaches the level {level:g}, since {response.name} is at least "
            f"{response.low:g}. A band is a lower limit: give a number above {response.low:g}."
        )
    refinement = BAND_REFINEMENT if source.simulator and not source.is_external else 1
    target = BandTarget.from_limits(response, limits, source.grid, refinement)
    if not source.simulator and not is_within_grid(target.frequencies, source.grid).all():
        raise InputError(f"{_describe_grid(source)}. Keep the bands within that range.")
    return _validate_magnitude(target)


def read_curve_target(
    source: DesignSource, curve: CurveLike, column: str | None, within: float | None
) -> Target:
    points, values = read_points(curve, column, source.response, source.axis)
    target = CurveTarget.from_points(source.response, points, values, source.grid, within)
    if source.axis == FREQUENCY:
        target = target.select(target.frequencies > 0)  # key points often start at 0 Hz
    if not source.simulator and is_within_grid(target.frequencies, source.grid).sum() < 2:
        raise InputError(
            f"{_describe_grid(source)}, and the target lies outside that range. "
            f"Check its unit of {source.axis.name}."
        )
    return _validate_magnitude(target)


def adapt_target_to_model(
    source: DesignSource, region: SearchRegion, target: Target
) -> tuple[Target, list[str]]:
    """Limit `target` to the grid of a model that no solver checks, and set its `model_error`.

    Returns:
        The target, and the reasons why the model's error is unknown, if it is.
    """
    assert source.fitted
    reasons = []
    if not (is_covered := is_within_grid(target.frequencies, source.grid)).all():
        target = target.select(is_covered)
        reasons.append(f"{_describe_grid(source)}, so the rest of the target was not checked.")
    if violations := region.describe_range_violations():
        reasons.append(f"The design is outside the training range: {'; '.join(violations)}.")
    elif region.neighborhood and region.neighborhood.is_far_from_data:
        reasons.append("The fixed values put the design far from the data.")
    if source.omitted_options:
        options = format_options(source.omitted_options)
        reasons.append(f"The model describes the ideal {source.title}, without {options}.")
    if math.isinf(error := estimate_model_error(source.fitted, target)):
        reasons.append("The model has no held-out error.")
    return replace(target, model_error=math.inf if reasons else error), reasons


def describe_unit_suspicions(source: DesignSource, target: Target) -> list[str]:
    highest = target.frequencies[-1]
    if source.axis == FREQUENCY and highest <= LOWEST_AUDIBLE_HZ < source.grid[-1]:
        return [f"The target ends at {highest:g} Hz. If you meant kHz, give it in Hz."]
    return []


def resolve_measure_name(source: DesignSource, short_name: str) -> str:
    """The name with its unit, such as `area_mm2` for `area`."""
    names = {name.partition("_")[0]: name for name in source.compute_measures(source.space.default)}
    if short_name.lower() not in names:
        advice = f"Choose from: {', '.join(names)}." if names else "Omit --minimize."
        raise InputError(f"{source.name} has no measure of {short_name}. {advice}")
    return names[short_name.lower()]


def _make_number_pattern(unit: str) -> str:
    return _NUMBER if unit in ("", "1") else f"{_NUMBER}(?:{re.escape(unit.replace(' ', ''))})?"


def _validate_magnitude(target: Target) -> Target:
    limit, unit = (MAX_DECIBELS, " dB") if target.response.unit == "dB" else (MAX_MAGNITUDE, "")
    if (magnitude := np.abs(target.values).max()) > limit:
        raise InputError(
            f"The target reaches {magnitude:g}{unit}. Give levels within ±{limit:g}{unit}."
        )
    return target


def _describe_grid(source: DesignSource) -> str:
    return f"The model covers {source.grid[0]:g} to {source.grid[-1]:g} {source.axis.unit}"
