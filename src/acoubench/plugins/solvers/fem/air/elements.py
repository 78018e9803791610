"""The finite-element matrices of one part, for the weak form of ∇²p + k²p = 0."""

from cmath import phase
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air_mesh import Corner, Part

from .basis import make_graded_basis
from .blocks import Blocks
from .numbering import Numbering, number_part


@dataclass(frozen=True)
class Quadrilaterals:
    """A part's geometry. Both arrays have shape (element, 4).

    Attributes:
        corners: x + iy, anticlockwise. Side n runs from corner n to the next.
        turns: The angle through which each side turns, which is 0 if it is straight.
    """

    corners: Array
    turns: Array

    @classmethod
    def from_part(cls, part: Part) -> "Quadrilaterals":
        turns: dict[tuple[Corner, Corner], float] = {}
        for (a, b), centre in part.arcs.items():
            turns[a, b] = phase((part.corners[b] - centre) / (part.corners[a] - centre))
            turns[b, a] = -turns[a, b]
        loops = part.quadrilaterals
        return cls(
            np.array([[part.corners[name] for name in loop] for loop in loops], dtype=complex),
            np.array([[turns.get(s, 0.0) for s in pairwise((*loop, loop[0]))] for loop in loops]),
        )

    @property
    def chords(self) -> Array:
        return self.corners[:, [1, 2, 3, 0]] - self.corners

    @property
    def lengths(self) -> Array:
        return np.abs(self.chords) / np.sinc(self.turns / (2 * np.pi))

    def evaluate_sides(self, t: Array) -> tuple[Array, Array]:
        """Evaluate position and tangent at fractions `t` of each side: (element, 4, fraction)."""
        turns = self.turns[..., None]
        start = self.chords[..., None] * np.exp(-0.5j * turns) / np.sinc(turns / (2 * np.pi))
        half_turned = np.exp(0.5j * turns * t)
        travelled = start * half_turned * (t * np.sinc(turns * t / (2 * np.pi)))
        return self.corners[..., None] + travelled, start * half_turned**2

    def evaluate_tangents(self, t: Array) -> tuple[Array, Array]:
        """∂z/∂u and ∂z/∂v of the Coons patch z(u, v) on the grid t × t: (element, v, u).

        The fractions t must be symmetric about ½.
        """
        position, slope = self.evaluate_sides(t)
        chords = self.chords[..., None]
        bulge = position - self.corners[..., None] - chords * t
        u, v = t, t[:, None]
        along_u = (1 - v) * slope[:, 0, None, :] - v * slope[:, 2, None, ::-1]
        along_v = u * slope[:, 1, :, None] - (1 - u) * slope[:, 3, ::-1, None]
        along_u += bulge[:, 1, :, None] - bulge[:, 3, ::-1, None]
        along_v += bulge[:, 2, None, ::-1] - bulge[:, 0, None, :]
        return along_u, along_v


@dataclass(frozen=True)
class PartMatrices:
    """Integrals over a part's air and along its walls, for basis functions N.

    Attributes:
        stiffness: ∫∇N·∇N dA.
        mass: ∫N·N dA, which is diagonal.
        walls: With losses, ∫(∂N/∂s)·(∂N/∂s) ds and ∫N·N ds.
    """

    numbering: Numbering
    stiffness: Blocks
    mass: Blocks
    walls: tuple[Blocks, ...]

    @property
    def masses(self) -> Array:
        """The diagonal of the mass matrix, as a column."""
        return self.mass.values[:, 0]

    @property
    def terms(self) -> tuple[Blocks, ...]:
        return self.stiffness, self.mass, *self.walls


def assemble_part(part: Part, shapes: Quadrilaterals, order: int, losses: bool) -> PartMatrices:
    basis, numbering = make_graded_basis(order), number_part(part, order)
    weights = np.outer(basis.node_weights, basis.node_weights)
    return PartMatrices(
        numbering,
        stiffness=Blocks(numbering.elements, _assemble_stiffness(shapes, order)),
        mass=Blocks.from_diagonal(
            numbering.elements, _compute_jacobian(*shapes.evaluate_tangents(basis.nodes)) * weights
        ),
        walls=_assemble_walls(shapes, numbering, order) if losses else (),
    )


def _assemble_walls(
    shapes: Quadrilaterals, numbering: Numbering, order: int
) -> tuple[Blocks, Blocks]:
    basis = make_graded_basis(order)
    lengths = shapes.lengths.ravel()[numbering.wall_sides, None, None]
    stiffness = basis.slopes.T @ (basis.weights[:, None] * basis.slopes)
    return (
        Blocks(numbering.walls, stiffness / lengths),
        Blocks(numbering.walls, np.diag(basis.node_weights) * lengths),
    )


def _assemble_stiffness(shapes: Quadrilaterals, order: int) -> Array:
    """∫(|z_v|²·N_u·N_u − z_u·z_v (N_u·N_v + N_v·N_u) + |z_u|²·N_v·N_v)/J du dv.

    Summing over u and v in turn takes order⁵ operations per element, instead of order⁶.
    """
    along_u, along_v = shapes.evaluate_tangents(make_graded_basis(order).points)
    skew = -(along_u.conj() * along_v).real
    metric = np.stack([np.abs(along_v) ** 2, skew, skew, np.abs(along_u) ** 2], axis=1)
    metric /= _compute_jacobian(along_u, along_v)[:, None]
    in_u, in_v = _get_weighted_products(order)
    count, nodes = len(metric), order + 1
    summed = in_v @ (metric @ in_u).reshape(count, -1, nodes**2)
    by_node = summed.reshape(count, nodes, nodes, nodes, nodes).transpose(0, 1, 3, 2, 4)
    return by_node.reshape(count, nodes**2, nodes**2)


@cache
def _get_weighted_products(order: int) -> tuple[Array, Array]:
    """Return the factors in u, (term, point, function pair), and in v, (pair, term and point)."""
    basis = make_graded_basis(order)
    value, slope = basis.values, basis.slopes
    pairs = (slope, slope), (slope, value), (value, slope), (value, value)
    products = np.array([np.einsum("q,qi,qj->qij", basis.weights, *pair) for pair in pairs])
    products = products.reshape(4, len(basis.points), -1)
    return products, np.concatenate(products[::-1]).T


def _compute_jacobian(along_u: Array, along_v: Array) -> Array:
    jacobian = (along_u.conj() * along_v).imag
    if not jacobian.min() > 0:
        index = np.flatnonzero(~(jacobian > 0).all(axis=(1, 2)))[0]
        raise InputError(
            f"Quadrilateral {index} of a part of the air mesh is folded or flat. "
            "Its corners must run anticlockwise, with every angle under 180°."
        )
    return jacobian
