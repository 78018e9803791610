"""Find the designs that repeat one another, which no split may separate."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.io.units import round_significant

from .splits import FOLDS, find_equal_spectra, find_first_equal, group_repeats, merge_groups

# Spectra that differ by less than this fraction of the sweep's spread count as equal.
NEGLIGIBLE_FRACTION = 0.05


def compute_differences(spectra: Array, rows: Array, other_rows: Array) -> Array:
    """Return the differences of pairs of spectra, over the mean absolute deviation of all."""
    sample = spectra[:: len(spectra) // 1000 + 1]
    return (spectra[rows] - spectra[other_rows]) / (np.abs(sample - sample.mean(0)).mean() or 1)


def find_inert_columns(designs: Array, spectra: Array) -> dict[int, Array]:
    """Map each column that changes no spectrum to each design's first match in the other ones."""
    hashes, inert = _hash_values(designs), {}
    for column, keys in enumerate(hashes.sum(axis=1) - hashes.T):
        matches = find_first_equal(keys)
        rows = np.flatnonzero(designs[matches, column] != designs[:, column])
        if len(rows := rows[:: len(rows) // 1000 + 1]) and len(np.unique(matches)) >= len(FOLDS):
            differences = compute_differences(spectra, rows, matches[rows])
            size, roughness = np.abs(differences).mean(), np.abs(np.diff(differences)).mean()
            # Unlike a parameter's effect, measurement noise is uncorrelated along the spectrum.
            if size <= NEGLIGIBLE_FRACTION or (size < 0.5 and roughness > 1.2 * size):
                inert[column] = matches
    return inert


def group_equivalent_designs(designs: Array, spectra: Array) -> Array:
    """Number the groups of designs that have one spectrum, or differ by rounding or inertly."""
    inert = find_inert_columns(designs, spectra).values()
    matches = np.array(
        [find_equal_spectra(spectra), *inert, *_find_rounded_copies(designs, spectra)]
    )
    indices = np.tile(np.arange(len(designs)), len(matches))
    return merge_groups(group_repeats(designs), indices, matches.ravel())


def _find_rounded_copies(designs: Array, spectra: Array) -> Iterator[Array]:
    """For each precision, yield the design that each one rounds to, if their spectra are equal."""
    count, keys = len(designs), _hash_values(designs).sum(axis=1)
    for digits in range(5):
        for rounded in (designs.round(digits), round_significant(designs, digits + 2)):
            found = find_first_equal(np.append(keys, _hash_values(rounded).sum(axis=1)))[count:]
            rows = np.flatnonzero((found < count) & (rounded != designs).any(axis=1))
            # In a fine grid, many designs round to each one. A copy has only one original.
            rows = rows[pd.Series(keys[rows]).groupby(found[rows]).transform("nunique") == 1]
            sizes = np.abs(compute_differences(spectra, rows, found[rows])).mean(axis=1)
            matches, rows = np.arange(count), rows[sizes <= NEGLIGIBLE_FRACTION]
            matches[rows] = found[rows]
            yield matches


def _hash_values(designs: Array) -> Array:
    """Hash each value with its column, so that the sum over any columns identifies a row."""
    hashes = pd.util.hash_array(designs.ravel() + 0.0, categorize=False).reshape(designs.shape)
    return hashes * np.arange(1, 2 * designs.shape[1], 2, dtype=np.uint64)
