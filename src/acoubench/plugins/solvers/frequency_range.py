"""The frequency range in which a duct's ports carry only a plane wave."""

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError


def validate_frequencies(frequencies: Array, max_frequency: float) -> Array:
    """Return `frequencies` as a flat float array, if all are in (0, `max_frequency`] Hz."""
    frequencies = np.asarray(frequencies, dtype=float).reshape(-1)
    if not (frequencies.size and frequencies.min() > 0):
        raise InputError("Give one or more frequencies, all above 0 Hz.")
    if frequencies.max() > max_frequency:
        raise InputError(
            f"At {frequencies.max():g} Hz the waves at this design's inlet and outlet are no "
            f"longer plane. Keep the frequencies at or below {np.floor(max_frequency):g} Hz, or "
            "make the design narrower."
        )
    return frequencies
