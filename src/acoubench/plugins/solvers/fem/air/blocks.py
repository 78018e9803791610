"""A matrix stored as a sum of small dense blocks, such as element matrices."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from acoubench.harness.contracts import Array


@dataclass(frozen=True)
class Blocks:
    """Block b adds values[b, i, j] at row unknowns[b, i] and column unknowns[b, j]."""

    unknowns: Array
    values: Array

    @classmethod
    def from_diagonal(cls, unknowns: Array, values: Array) -> "Blocks":
        """Build a diagonal matrix, summing the `values` of equal `unknowns`."""
        sums = np.bincount(unknowns.ravel(), values.ravel())
        return cls(np.arange(len(sums))[:, None], sums[:, None, None])

    def project(self, basis: Array) -> Array:
        """Compute VᵀAV, for V of shape (unknown, vector)."""
        local = basis[self.unknowns]
        width = basis.shape[1]
        applied = self.values * local if local.shape[1] == 1 else self.values @ local
        return local.reshape(-1, width).T @ applied.reshape(-1, width)

    def renumber(self, numbers: Array) -> "Blocks":
        """Copy every block for each row of `numbers`, which maps local to global unknowns."""
        unknowns = numbers[:, self.unknowns].reshape(-1, self.unknowns.shape[1])
        return Blocks(unknowns, np.tile(self.values, (len(numbers), 1, 1)))

    def get_entries(self) -> tuple[Array, Array, Array]:
        """Return rows, columns and values in coordinate format, with duplicates."""
        width = self.unknowns.shape[1]
        rows, columns = self.unknowns.repeat(width, axis=1), np.tile(self.unknowns, width)
        return rows.ravel(), columns.ravel(), self.values.ravel()


def sum_sparse(terms: Iterable[Blocks], size: int) -> csc_array:
    rows, columns, values = map(np.concatenate, zip(*map(Blocks.get_entries, terms), strict=True))
    return csc_array((values, (rows, columns)), shape=(size, size))


def sum_dense(terms: Iterable[Blocks], size: int) -> Array:
    rows, columns, values = map(np.concatenate, zip(*map(Blocks.get_entries, terms), strict=True))
    return np.bincount(rows * size + columns, values, size * size).reshape(size, size)
