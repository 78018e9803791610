"""The one-dimensional basis whose tensor products make the elements.

Pressure has an r^(2/3) singularity at a wall's corner, to which polynomials converge slowly.
So the basis is polynomial in ξ, where position along a side is a cubic in ξ with a small slope
at both ends. That grades every element towards its corners, and adds no unknowns.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre

from acoubench.harness.contracts import Array


@dataclass(frozen=True)
class Basis:
    """Lagrange functions on graded Gauss–Lobatto nodes in [0, 1].

    Attributes:
        nodes, node_weights: The Lobatto rule, under which the mass matrix is diagonal.
        points, weights: A Gauss rule for the stiffness.
        values, slopes: Of shape (point, function).
    """

    nodes: Array
    node_weights: Array
    points: Array
    weights: Array
    values: Array
    slopes: Array


@cache
def make_graded_basis(order: int) -> Basis:
    end_slope = min(1.0, 8 / order**2)  # stronger grading needs a higher order to be accurate
    highest_polynomial = legendre.Legendre.basis(order)
    lobatto = np.concatenate([[-1], highest_polynomial.deriv().roots().real, [1]])
    gauss, gauss_weights = legendre.leggauss(order + 1)
    cubic = (1 - end_slope) / 2
    position = np.polynomial.Polynomial([1, 1 + cubic, 0, -cubic]) / 2
    stretch = position.deriv()
    lagrange = np.linalg.inv(legendre.legvander(lobatto, order))
    return Basis(
        nodes=position(lobatto),
        node_weights=stretch(lobatto)
        * 2
        / (order * (order + 1) * highest_polynomial(lobatto) ** 2),
        points=position(gauss),
        weights=stretch(gauss) * gauss_weights,
        values=legendre.legval(gauss, lagrange).T,
        slopes=(legendre.legval(gauss, legendre.legder(lagrange)) / stretch(gauss)).T,
    )
