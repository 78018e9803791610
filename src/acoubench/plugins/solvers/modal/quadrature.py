"""Gauss points on a quarter of the unit square, excluding its discs. Points are complex, x + iy."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from acoubench.harness.contracts import Array

Circle = tuple[complex, float]  # centre and radius

# The quarter, as half-planes normal · z ≤ offset.
QUARTER = ((1 + 0j, 0.5), (1j, 0.5), (-1 + 0j, 0.0), (-1j, 0.0))


def make_quarter_rule(circles: Sequence[Circle], order: int) -> tuple[Array, Array]:
    """Make points and weights for integrals over [0, ½]² outside disjoint `circles`.

    Each circle lies in its own convex cell of the power diagram. Each side of a cell is joined to
    the circle by a fan of `order` × `order` points, which are denser where the gap is narrow and
    towards the rim.
    """
    fans = zip(*_generate_fans(circles or [(0j, 0.0)]), strict=True)
    centre, radius, normal, distance, start, end = (np.array(x)[:, None, None] for x in fans)
    nodes, weights = _get_gauss_rule(order)

    # A point of the side is centre + normal · distance · (1 + i sinh s).
    start, end = np.arcsinh(start / distance), np.arcsinh(end / distance)
    s = start + (end - start) * nodes[:, None]
    secant = np.cosh(s)
    depth = distance * secant - radius
    ray = radius + depth * nodes**2
    points = centre + ray * (normal * (1 + 1j * np.sinh(s)) / secant)
    angles = (end - start) / secant * weights[:, None]
    lengths = 2 * depth * nodes * weights
    return points.ravel(), (ray * angles * lengths).ravel()


def _generate_fans(
    circles: Sequence[Circle],
) -> Iterator[tuple[complex, float, complex, float, float, float]]:
    """Yield, for each side of each cell: centre, radius, normal, distance, start and end."""
    for centre, radius in circles:
        sides = [(normal, offset - (centre / normal).real) for normal, offset in QUARTER]
        for other, other_radius in circles:
            if separation := abs(other - centre):
                distance = (separation**2 + radius**2 - other_radius**2) / (2 * separation)
                sides.append(((other - centre) / separation, distance))
        for normal, distance in sides:
            start, end = -1.0, 1.0
            for other_normal, other_distance in sides:
                rotation = other_normal / normal
                clearance = other_distance - distance * rotation.real
                if rotation.imag > 1e-12:
                    end = min(end, clearance / rotation.imag)
                elif rotation.imag < -1e-12:
                    start = max(start, clearance / rotation.imag)
                elif clearance < -1e-12:
                    end = -1.0
            if distance > 0 and end > start + 1e-12:
                yield centre, radius, normal, distance, start, end


@cache
def _get_gauss_rule(count: int) -> tuple[Array, Array]:
    """Return the Gauss–Legendre rule on [0, 1]."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2
