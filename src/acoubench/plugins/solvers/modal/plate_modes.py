"""A plate's modes in vacuum, expanded in the modes of the duct."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.layer_stack import Plate


@dataclass(frozen=True)
class PlateModes:
    """A plate's modes in vacuum.

    Attributes:
        omega: Undamped angular eigenfrequencies, ascending.
        shapes: Shape (duct mode, plate mode), scaled to a modal mass of 1 per area.
    """

    omega: Array
    shapes: Array
    loss_factor: float

    @classmethod
    def from_flexibility(
        cls,
        flexibility: Array,
        masses: Sequence[float],
        duct_mode_count: int,
        plate: Plate,
        span: float,
    ) -> "PlateModes":
        """Solve FMw = w/ω², in coordinates that start with the duct modes and make M diagonal.

        F is for a plate of unit span and bending stiffness, and `masses` are per plate area.
        """
        root_mass = np.sqrt(masses)
        inverse_squares, vectors = np.linalg.eigh(flexibility * np.outer(root_mass, root_mass))
        resolved = np.flatnonzero(inverse_squares > 1e-12 * inverse_squares[-1])[::-1]
        return cls(
            omega=np.sqrt(plate.bending_stiffness / inverse_squares[resolved]) / span**2,
            shapes=vectors[:duct_mode_count, resolved] / root_mass[0],
            loss_factor=plate.loss_factor,
        )

    def compute_responses(self, omega: Array) -> Array:
        """Compute 1/(ωₙ²(1 + iη) − ω²) for a column of ω, in shape (frequency, plate mode)."""
        return 1 / (self.omega**2 * (1 + 1j * self.loss_factor) - omega**2)

    def compute_receptance(self, omega: Array, out: Array) -> Array:
        """Fill `out` (frequency, n, n) with displacement per pressure in the first n duct modes.

        It is the sum of φφᵀ times each mode's response.
        """
        shapes = self.shapes[: out.shape[1]]
        responses = self.compute_responses(omega).T.copy().view(float)
        # One real product gives half a row of these symmetric matrices at every frequency.
        for row, shape in enumerate(shapes):
            entries = shapes[row:] @ (shape[:, None] * responses)
            out[:, row, row:] = out[:, row:, row] = entries.view(complex).T
        return out
