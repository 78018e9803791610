"""The units that users' files may state, and conversion between them."""

import math

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError

LENGTHS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "nm": 1e-9, "in": 0.0254}
ANGLES = {"rad": 1.0, "deg": math.pi / 180}
FREQUENCIES = {"Hz": 1.0, "kHz": 1e3, "MHz": 1e6, "rad/s": 1 / math.tau, "1/s": 1.0}
_PRESSURES = {"Pa": 1.0, "kPa": 1e3, "MPa": 1e6, "GPa": 1e9}
_DIMENSIONS = (LENGTHS, ANGLES, FREQUENCIES, _PRESSURES, {"1": 1.0, "%": 0.01}, {"dB": 1.0})

# The standard spelling of each known unit, by its lower-case spellings.
SPELLINGS = {unit.lower(): unit for scales in _DIMENSIONS for unit in scales}
SPELLINGS |= {"μm": "um", "°": "deg", "inch": "in", "-": "1"}
SPELLINGS |= {"м": "m", "см": "cm", "мм": "mm", "гц": "Hz", "кгц": "kHz", "дб": "dB"}


def convert_units(values: Array, unit: str, target_unit: str, subject: str) -> Array:
    """Convert `values` of `subject` to `target_unit`, or keep them if either unit is empty."""
    if not unit or not target_unit or unit == target_unit:
        return values
    for scales in _DIMENSIONS:
        if unit in scales and target_unit in scales:
            return round_significant(values * (scales[unit] / scales[target_unit]), 14)
    raise InputError(f"{subject} is in {unit!r}, which cannot be converted to {target_unit}.")


def round_significant(values: Array, digits: int) -> Array:
    """Round to `digits` significant digits, so that 0.0074 m is exactly 7.4 mm."""
    magnitudes = np.abs(np.where(np.isfinite(values) & (values != 0), values, 1.0))
    decimals = np.clip(digits - 1 - np.floor(np.log10(magnitudes)), -300, 300)
    multiplier, divisor = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.round(values * multiplier / divisor) * divisor / multiplier
