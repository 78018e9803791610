"""Detection of design values in the wrong unit, such as metres for a range in mm."""

import math

import numpy as np

from acoubench.harness.contracts import Array, Parameter
from acoubench.harness.errors import InputError

# Just under 100, so that rounding cannot hide a factor of exactly 100.
UNIT_ERROR_FACTOR = 99
# A range can span two decades itself, so the value must also be this far beyond the nearer bound.
MIN_EXCESS_FACTOR = 10


def reject_wrong_unit(parameter: Parameter, values: Array, source: str) -> None:
    """Raise `InputError` if most of a column is far outside the range of `parameter`."""
    suspects = values[detect_unit_errors(parameter, values)]
    if 2 * len(suspects) <= _is_informative(values).sum():
        return
    typical = np.sort(suspects)[len(suspects) // 2]
    midpoint = (abs(parameter.low) + abs(parameter.high)) / 2
    decades = round(math.log10(abs(typical)) - math.log10(midpoint))
    raise InputError(
        f"{source} has values such as {parameter.name} = {typical:g}, about {abs(decades)} "
        f"orders of magnitude too {'large' if decades > 0 else 'small'} for the range "
        f"{format_range(parameter)}. Convert the column to the unit of that range."
    )


def detect_unit_errors(parameter: Parameter, values: Array) -> Array:
    """Whether each of `values` is about 100 or more times too small or too large for `parameter`.

    Zero and values that are not finite carry no evidence about their unit.
    """
    smallest, largest = sorted((abs(parameter.low), abs(parameter.high)))
    if parameter.low < 0 < parameter.high:
        smallest = 0
    magnitudes = np.abs(values)
    too_small = magnitudes <= min(largest / UNIT_ERROR_FACTOR, smallest / MIN_EXCESS_FACTOR)
    too_large = magnitudes >= max(smallest * UNIT_ERROR_FACTOR, largest * MIN_EXCESS_FACTOR)
    return (too_small | too_large) & _is_informative(values) & (largest > 0)


def format_range(parameter: Parameter) -> str:
    """Return a text such as `0.8 to 1.8 mm`."""
    unit = "" if parameter.unit in ("", "1") else f" {parameter.unit}"
    return f"{parameter.low:g} to {parameter.high:g}{unit}"


def _is_informative(values: Array) -> Array:
    return np.isfinite(values) & (values != 0)
