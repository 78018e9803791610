"""Parse the frequency grids that options and recipes give."""

import numpy as np
from numpy.typing import ArrayLike

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError

MAX_FREQUENCIES = 1_000_000


def parse_frequency_grid(grid: str | ArrayLike) -> Array:
    """Return increasing values from `START:STOP:STEP` (STOP included), `F1,F2,...` or an array."""
    try:
        if isinstance(grid, str) and ":" in grid:
            start, stop, step = map(float, grid.split(":"))
            count = min(int((stop - start) / step + 1 + 1e-9), MAX_FREQUENCIES + 1)
            frequencies = np.round(start + step * np.arange(count), 9)
        else:
            frequencies = np.array(
                grid.split(",") if isinstance(grid, str) else grid, float
            ).ravel()
    except (ValueError, ArithmeticError):
        raise InputError(
            f"Cannot read the frequencies {grid!r}. Write START:STOP:STEP in Hz, as in 100:1700:5."
        ) from None
    if len(frequencies) > MAX_FREQUENCIES:
        raise InputError(f"The grid has more than {MAX_FREQUENCIES:,} frequencies. Use fewer.")
    is_increasing = np.isfinite(frequencies).all() and (np.diff(frequencies, prepend=0) > 0).all()
    if not (len(frequencies) and is_increasing):
        raise InputError("Frequencies must be positive and increasing, such as 100:1700:5.")
    return frequencies
