"""The paper's published model: discs as rings of point masses, without stiffness.

The plate moves in the series Σ αₘₙ(1 − cos 2πmx)(1 − cos 2πny), with x and y from a corner.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.layer_stack import Plate

from .plate_modes import PlateModes

TERM_COUNT = 40
CENTRE_POINT_COUNT, SIDE_POINT_COUNT = 80, 40


def compute_point_mass_modes(plate: Plate, span: float, orders: Array) -> PlateModes:
    """Compute the modes in vacuum, with shapes in the duct modes `orders`."""
    # Expand each 1 − cos 2πmx in the normalized cosines about the centre.
    numbers = np.arange(1, TERM_COUNT + 1)
    series = np.column_stack([np.ones(TERM_COUNT), np.diag(-((-1.0) ** numbers) / np.sqrt(2))])
    wavenumbers = 2 * np.pi * np.arange(TERM_COUNT + 1)
    value, slope, curvature = (series * wavenumbers**power @ series.T for power in (0, 2, 4))
    stiffness = np.kron(curvature, value) + 2 * np.kron(slope, slope) + np.kron(value, curvature)

    loads = [np.kron(series[:, p], series[:, q]) for p, q in orders]
    masses = [plate.surface_density] * len(orders)
    for disc in plate.discs:
        count = SIDE_POINT_COUNT if disc.x or disc.y else CENTRE_POINT_COUNT
        rim = complex(disc.x, disc.y) + disc.radius * np.exp(2j * np.pi * np.arange(count) / count)
        for point in rim / span + (0.5 + 0.5j):
            loads.append(np.kron(*1 - np.cos(np.outer([point.real, point.imag], wavenumbers[1:]))))
        masses += [len(disc.centres) * disc.mass / count / span**2] * count

    root = solve_triangular(cholesky(stiffness, lower=True), np.transpose(loads), lower=True)
    return PlateModes.from_flexibility(root.T @ root, masses, len(orders), plate, span)
