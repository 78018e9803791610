"""Solves Kp = f in a part, given the pressures on its openings and ports."""

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from acoubench.harness.contracts import Array

from .blocks import Blocks, sum_dense
from .elements import PartMatrices


class CondensedInteriors:
    """The static condensation of all element interiors onto the skeleton, in one batch."""

    def __init__(self, part: PartMatrices) -> None:
        numbering, stiffness = part.numbering, part.stiffness.values
        self.interface_size, self.skeleton_size = len(numbering.cuts), numbering.skeleton_size
        is_interior = numbering.elements[0] >= self.skeleton_size
        inner_rows, outer_rows = stiffness[:, is_interior], stiffness[:, ~is_interior]
        self.boundary_unknowns = numbering.elements[:, ~is_interior]
        self.flexibility = np.linalg.inv(inner_rows[:, :, is_interior])
        self.extension = -self.flexibility @ inner_rows[:, :, ~is_interior]
        condensed = outer_rows[:, :, ~is_interior] + outer_rows[:, :, is_interior] @ self.extension
        self.stiffness = sum_dense([Blocks(self.boundary_unknowns, condensed)], self.skeleton_size)

    def expand_fields(self, sides: Array, response: Array | float = 0.0) -> Array:
        """Build full fields from skeleton values `sides` and the interiors' load `response`."""
        interior_values = self.extension @ sides[self.boundary_unknowns] + response
        return np.vstack([sides, interior_values.reshape(-1, sides.shape[1])])


class StaticSolver:
    """The factorised skeleton, with any stiffness added along the walls.

    Fields and loads have shape (unknown, case).
    """

    def __init__(self, interiors: CondensedInteriors, walls: Array | float = 0.0) -> None:
        self.interiors, interface_size = interiors, interiors.interface_size
        free_rows = (interiors.stiffness + walls)[interface_size:]
        self.coupling = free_rows[:, :interface_size]
        self.factors = lu_factor(free_rows[:, interface_size:], check_finite=False)

    def extend_pressures(self, pressures: Array) -> Array:
        """Compute the unloaded fields that have `pressures` at the interface unknowns."""
        free = lu_solve(self.factors, -self.coupling @ pressures, check_finite=False)
        return self.interiors.expand_fields(np.vstack([pressures, free]))

    def solve(self, loads: Array) -> Array:
        """Compute the fields under `loads` that vanish at the interface unknowns."""
        interiors, interface_size = self.interiors, self.interiors.interface_size
        inner_loads = loads[interiors.skeleton_size :].reshape(
            len(interiors.boundary_unknowns), -1, loads.shape[1]
        )
        sides = loads[: interiors.skeleton_size].astype(self.coupling.dtype)
        np.add.at(sides, interiors.boundary_unknowns, interiors.extension.mT @ inner_loads)
        sides[:interface_size] = 0
        sides[interface_size:] = lu_solve(self.factors, sides[interface_size:], check_finite=False)
        return interiors.expand_fields(sides, interiors.flexibility @ inner_loads)
