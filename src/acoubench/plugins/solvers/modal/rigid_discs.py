"""The doubly symmetric modes of a clamped square plate with rigid discs, without a mesh.

With its edges and rims clamped, a plate stores the energy ½D∫m², where m = ∇²w. Under a load q,
m is the solution of ∇²m = q/D that has the least energy. So take any solution in closed form, and
remove its projection on the harmonic functions that put no net force or moment on a disc. The
products ∫mᵢmⱼ of the residuals are the flexibility matrix: symmetric, and with an error of second
order in that of m.

The loads are the duct's cosines, and a force and moments on each disc. In their coordinates the
mass matrix is diagonal. Lengths are in spans, and points are complex, z = x + iy.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import Disc, Plate

from .duct import evaluate_duct_shapes, list_duct_orders
from .plate_modes import PlateModes
from .quadrature import make_quarter_rule

# Sizes at a resolution of 1.
COSINE_ORDER = 7.7
POLYNOMIAL_COUNT = 9
MIN_MULTIPOLES, MAX_MULTIPOLES = 8, 40
FAN_POINT_COUNT = 10


def compute_rigid_disc_modes(plate: Plate, span: float, resolution: float) -> PlateModes:
    """Compute the modes in vacuum, with shapes in the duct modes up to order 7.7 · resolution."""
    orders = list_duct_orders(COSINE_ORDER * resolution)
    circles = [(complex(abs(d.x), abs(d.y)) / span, d.radius / span) for d in plate.discs]
    # Narrow gaps and short waves each need more terms. The two increases add, and do not multiply.
    multipole_count = _select_multipole_count(plate, span) + round(
        MIN_MULTIPOLES * (resolution - 1)
    )
    fan_point_count = max(round(FAN_POINT_COUNT * resolution), multipole_count, MIN_MULTIPOLES)
    points, weights = make_quarter_rule(circles, fan_point_count)

    harmonics = [_compute_powers(2 * points**2, round(POLYNOMIAL_COUNT * resolution)).real]
    loads = [_evaluate_pressure_moments(orders, points)]
    masses = [plate.surface_density] * len(orders)
    for disc, (centre, radius) in zip(plate.discs, circles, strict=True):
        harmonics.extend(_generate_disc_harmonics(centre, radius, points, multipole_count))
        loads.append(_evaluate_disc_moments(centre, radius, points))
        masses += _compute_disc_masses(disc, span, len(loads[-1]))

    flexibility = _integrate_residual_products(harmonics, loads, 4 * weights)
    return PlateModes.from_flexibility(flexibility, masses, len(orders), plate, span)


def _select_multipole_count(plate: Plate, span: float) -> int:
    """The series of a disc of radius r at a gap g from its neighbour converges as exp(−n√(g/r))."""
    count = MIN_MULTIPOLES
    for disc, gap in zip(plate.discs, plate.compute_gaps(span), strict=True):
        # The centre disc has only even multipoles, so the same count reaches twice the order.
        terms = 3.6 if disc.x or disc.y else 1.8
        count = max(count, math.ceil(terms * math.sqrt(disc.radius / gap)))
    if count > MAX_MULTIPOLES:
        raise InputError(
            f"A gap of {1e3 * min(plate.compute_gaps(span)):.3g} mm beside a disc is too narrow to "
            "resolve. Widen it to a hundredth of the disc's radius."
        )
    return count


def _evaluate_pressure_moments(orders: Array, points: Array) -> Array:
    """Solutions of ∇²m = φ for each duct mode: r²/4 for the uniform one, and otherwise −φ/k²."""
    moments = evaluate_duct_shapes(orders, points)
    moments[0] = np.abs(points) ** 2 / 4
    moments[1:] *= -1 / (2 * np.pi) ** 2 / (orders[1:] ** 2).sum(axis=1, keepdims=True)
    return moments


def _evaluate_disc_moments(centre: complex, radius: float, points: Array) -> Array:
    """ln r/2π for a unit force shared by a disc's images, and its gradient for unit moments."""
    tilts = _evaluate_multipoles(centre, radius, points, 1, 1) / radius if centre else ()
    return np.array([_evaluate_monopole(centre, points), *tilts]) / (2 * np.pi)


def _compute_disc_masses(disc: Disc, span: float, load_count: int) -> list[float]:
    """The inertias per plate area that correspond to a disc's force and moments."""
    inertias = [disc.mass] + [disc.rotary_inertia / span**2] * (load_count - 1)
    return [len(disc.centres) * inertia / span**2 for inertia in inertias]


def _generate_disc_harmonics(
    centre: complex, radius: float, points: Array, max_order: int
) -> Iterator[Array]:
    """Multipoles in a disc, from order 2, and in its reflections in the near edges."""
    if not centre:
        yield _compute_powers((radius / points) ** 2, max_order)[1:].real
        return
    yield _evaluate_multipoles(centre, radius, points, 2, max_order)
    for axis in (1, 1j):
        if position := (centre / axis).real:
            reflection = centre + (1 - 2 * position) * axis
            yield _evaluate_monopole(reflection, points)[None]
            yield _evaluate_multipoles(reflection, radius, points, 1, max_order // 2 + 1)


def _evaluate_monopole(centre: complex, points: Array) -> Array:
    """The doubly symmetric part of ln|z − centre|."""
    offsets = _compute_offsets(centre, points)
    return np.log(np.abs(offsets.prod(axis=0))) / len(offsets)


def _evaluate_multipoles(
    centre: complex, radius: float, points: Array, min_order: int, max_order: int
) -> Array:
    """The doubly symmetric parts of (radius/(z − centre))ⁿ, with angles from the radial ray."""
    base = radius * centre / abs(centre) / _compute_offsets(centre, points)
    series = _compute_powers(base, max_order)[min_order:].sum(axis=1)
    # On a centre line, the imaginary parts are antisymmetric.
    parts = np.vstack([series.real, series.imag]) if centre.real and centre.imag else series.real
    return parts / len(base)


def _compute_offsets(centre: complex, points: Array) -> Array:
    """z − centre for each mirror image of the points that is distinct by symmetry."""
    images = [points, -points]
    if centre.real and centre.imag:
        images += [points.conj(), -points.conj()]
    return np.array(images) - centre


def _compute_powers(base: Array, max_order: int) -> Array:
    """base⁰ … base**max_order along a new first axis, several times faster than `np.power`."""
    result = np.empty((max_order + 1, *base.shape), complex)
    result[0] = 1
    for exponent in range(max_order):
        np.multiply(result[exponent], base, out=result[exponent + 1])
    return result


def _integrate_residual_products(
    basis: list[Array], functions: list[Array], weights: Array
) -> Array:
    """∫fᵢfⱼ for `functions` minus their projections on `basis`. Rows hold point values."""
    rows = np.vstack(basis + functions)
    rows *= np.sqrt(weights)
    products = rows @ rows.T
    size = sum(map(len, basis))
    # The basis is nearly dependent. A ridge term suppresses directions below rounding error.
    gram = products[:size, :size] * (1 + 1e-12 * np.eye(size))
    factor = cholesky(gram, lower=True, check_finite=False)
    projection = solve_triangular(factor, products[:size, size:], lower=True, check_finite=False)
    return products[size:, size:] - projection.T @ projection
