"""The valid frequency range of a layer stack, divided into bands of equal resolution."""

import math
from collections.abc import Callable

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import MIN_WAVELENGTH_PER_THICKNESS, LayerStack

# Band n has up to MAX_WAVE_COUNTS[n] bending wavelengths per span, and scales the resolution by
# REFINEMENTS[n].
MAX_WAVE_COUNTS = (3.4, 4.8, 6.8, 9.5)
REFINEMENTS = (1.0, 1.6, 2.3, 3.2)


def solve_in_bands(
    solve_band: Callable[[Array, float], Array], stack: LayerStack, frequencies: Array
) -> Array:
    """Call `solve_band(ascending frequencies, refinement)` per band, and join along axis 0.

    A frequency's band depends only on `stack`, so its result is the same on any grid.
    """
    distinct, inverse = np.unique(np.asarray(frequencies, float), return_inverse=True)
    _validate_frequencies(stack, distinct)
    bands = _compute_band_indices(stack, distinct)
    results = [solve_band(distinct[bands == band], REFINEMENTS[band]) for band in np.unique(bands)]
    return np.concatenate(results)[inverse]


def _validate_frequencies(stack: LayerStack, frequencies: Array) -> None:
    """Reject frequencies at which higher duct modes propagate, or thin-plate theory fails."""
    if not (frequencies.size and np.all((frequencies > 0) & np.isfinite(frequencies))):
        raise InputError("Give one or more frequencies, all positive and finite.")
    highest, cut_on = frequencies.max(), stack.air.sound_speed / stack.span
    if stack.plates and highest >= cut_on:
        raise InputError(
            f"From {cut_on:.0f} Hz, a duct {1e3 * stack.span:g} mm wide carries more than a plane "
            f"wave, so the response is not defined at {highest:g} Hz. Use lower frequencies or a "
            "smaller span."
        )
    for number, plate in enumerate(stack.plates, start=1):
        ratio = plate.compute_bending_wavelength(highest) / plate.thickness
        if ratio < MIN_WAVELENGTH_PER_THICKNESS:
            limit = highest * (ratio / MIN_WAVELENGTH_PER_THICKNESS) ** 2
            raise InputError(
                f"At {highest:g} Hz the bending wavelength of plate {number} is {ratio:.3g} times "
                f"its thickness of {1e3 * plate.thickness:g} mm, and thin-plate theory needs "
                f"{MIN_WAVELENGTH_PER_THICKNESS} times or more. Keep the frequencies at or below "
                f"{math.floor(limit)} Hz, or use a thinner plate."
            )


def _compute_band_indices(stack: LayerStack, frequencies: Array) -> Array:
    """Compute each frequency's index in REFINEMENTS."""
    # Bending wavelengths are proportional to 1/√f.
    wavelength = min(
        (plate.compute_bending_wavelength(1) for plate in stack.plates), default=np.inf
    )
    wave_counts = stack.span / wavelength * np.sqrt(frequencies)
    indices = np.searchsorted(MAX_WAVE_COUNTS, wave_counts)
    if np.any(indices == len(REFINEMENTS)):
        limit = (MAX_WAVE_COUNTS[-1] * wavelength / stack.span) ** 2
        raise InputError(
            f"The thinnest plate's bending waves are too short to resolve above {limit:.0f} Hz. "
            "Use lower frequencies, thicker plates or a smaller span."
        )
    return indices
