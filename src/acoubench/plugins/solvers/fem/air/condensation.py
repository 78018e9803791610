"""Reduces a part to its interface (openings and ports), and a few vectors for its interior.

This is Craig and Bampton's method, with Krylov vectors in place of modes.
"""

import numpy as np
from scipy.linalg import orth

from acoubench.harness.contracts import Array

from .blocks import Blocks, sum_dense
from .elements import PartMatrices
from .krylov import generate_krylov_bases
from .statics import CondensedInteriors, StaticSolver

# Relative to a uniform pressure. Errors in the spectrum are proportional to its square.
PRESSURE_TOLERANCE = 5e-5


def condense_part(
    part: PartMatrices, wavenumber: float, viscous_thickness: complex
) -> list[Blocks]:
    """Reduce each matrix of `part` to one small block, accurate up to `wavenumber`.

    The basis starts with the static fields Φ, each 1 at one interface unknown and 0 at the others.
    The other vectors vanish on the interface, and span the terms of the series
    Φ + k²K⁻¹MΦ + (k²K⁻¹M)²Φ + … that exceed PRESSURE_TOLERANCE.
    """
    interiors = CondensedInteriors(part)
    statics = StaticSolver(interiors)
    fields = statics.extend_pressures(np.eye(interiors.interface_size))
    # With this scaling, the norm of a field is its root-mean-square pressure.
    scale = np.sqrt(part.masses / part.masses.sum())
    inertia = wavenumber**2 * part.masses / scale

    def apply_operator(scaled: Array) -> Array:
        return scale * statics.solve(inertia * scaled)

    *_, interior = (
        fields[:, :0],
        *generate_krylov_bases(apply_operator, apply_operator(scale * fields), PRESSURE_TOLERANCE),
    )
    if part.walls:
        corrections = scale * _compute_wall_corrections(part, statics, viscous_thickness)
        interior = orth(
            np.hstack([interior, corrections / np.linalg.norm(corrections, axis=0)]), rcond=1e-6
        )
    basis = np.hstack([fields, interior / scale])
    unknowns = np.arange(basis.shape[1])[None]
    return [Blocks(unknowns, term.project(basis)[None]) for term in part.terms]


def _compute_wall_corrections(
    part: PartMatrices, statics: StaticSolver, viscous_thickness: complex
) -> Array:
    """Compute the viscous layer's change to the flows between the cuts, and into the volume."""
    wall_stiffness, _ = part.walls
    wall_matrix = -viscous_thickness * sum_dense([wall_stiffness], part.numbering.skeleton_size)
    cuts = part.numbering.cuts
    unit_pressures = np.equal.outer(cuts, np.arange(cuts.max())).astype(float)
    lossless, lossy = (
        np.hstack([solver.extend_pressures(unit_pressures), solver.solve(part.masses)])
        for solver in (statics, StaticSolver(statics.interiors, wall_matrix))
    )
    return np.hstack([lossy.real - lossless, lossy.imag])
