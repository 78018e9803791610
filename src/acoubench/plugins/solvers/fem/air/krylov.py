"""Orthonormal bases of block Krylov spaces."""

from collections.abc import Callable, Iterator

import numpy as np

from acoubench.harness.contracts import Array


def generate_krylov_bases(
    operator: Callable[[Array], Array], start: Array, tolerance: float
) -> Iterator[Array]:
    """Yield growing bases of span(X, AX, A²X, …), each of shape (unknown, vector).

    Each new block keeps its norm, and directions smaller than `tolerance` are dropped, so the
    iteration ends when the series X + AX + A²X + … has converged.
    """
    basis, block = start[:, :0], start
    while basis.shape[1] < len(basis):
        for _ in range(2):  # reorthogonalize, because of rounding error
            block = block - basis @ (basis.T @ block)
        squares, directions = np.linalg.eigh(block.T @ block)
        is_significant = squares > max(tolerance**2, 1e-12 * squares[-1])
        if not is_significant.any():
            return
        block = block @ directions[:, is_significant]
        basis = np.hstack([basis, block / np.sqrt(squares[is_significant])])
        yield basis
        block = operator(block)
