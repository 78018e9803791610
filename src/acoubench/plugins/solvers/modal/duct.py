"""The doubly symmetric modes of a square duct, and their propagation through layers of fluid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.air import Air
from acoubench.plugins.descriptions.layer_stack import Fluid, Porous
from acoubench.plugins.solvers.porous import (
    compute_equivalent_bulk_modulus,
    compute_equivalent_density,
)

# A small loss selects the outgoing wave, and keeps a gap of exactly half a wavelength regular.
AIR_LOSS = 1 + 1e-9j


@cache
def list_duct_orders(max_order: float) -> Array:
    """List the orders (p, q) with √(p² + q²) ≤ `max_order`, in shape (mode, 2).

    They are ascending, so a shorter list is a prefix of a longer one.
    """
    indices = range(int(max_order) + 1)
    orders = sorted((p * p + q * q, p, q) for p in indices for q in indices)
    return np.array([(p, q) for square, p, q in orders if square <= max_order**2])


def evaluate_duct_shapes(orders: Array, points: Array) -> Array:
    """Evaluate cos 2πpx · cos 2πqy, scaled to a mean square of 1, in shape (mode, point).

    The points are x + iy, in spans from the centre.
    """
    cosines = np.cos(2 * np.pi * np.stack([points.real, points.imag]))
    waves = np.sqrt(2) * np.moveaxis(chebvander(cosines, orders.max()), -1, 0)  # cos nθ = Tₙ(cos θ)
    waves[0] = 1
    shapes = waves[orders[:, 0], 0]
    shapes *= waves[orders[:, 1], 1]
    return shapes


@dataclass(frozen=True)
class TransferMatrix:
    """decay · (p, w) in front = [[a, b], [c, d]] · (p, w) behind, for pressure and displacement.

    Factoring out the decay prevents evanescent waves from overflowing.
    """

    a: Array | float = 1.0
    b: Array | float = 0.0
    c: Array | float = 0.0
    d: Array | float = 1.0
    decay: Array | float = 1.0

    def __matmul__(self, other: "TransferMatrix") -> "TransferMatrix":
        return TransferMatrix(
            self.a * other.a + self.b * other.c,
            self.a * other.b + self.b * other.d,
            self.c * other.a + self.d * other.c,
            self.c * other.b + self.d * other.d,
            self.decay * other.decay,
        )

    def compute_scattering(self, stiffness: Array) -> Array:
        """Compute S (..., 2, 2) between half-spaces whose waves have p = stiffness · w."""
        a, b, c, d = self.a, self.b / stiffness, self.c * stiffness, self.d
        through = np.broadcast_to(2 * self.decay, b.shape)
        scattering = np.array([[a + b - c - d, through], [through, d + b - c - a]])
        return np.moveaxis(scattering / (a + b + c + d), (0, 1), (-2, -1))

    def compute_wall_reflection(self, stiffness: Array) -> Array:
        """Compute r with a rigid wall behind, for incident waves that have p = stiffness · w."""
        return (self.a - self.c * stiffness) / (self.a + self.c * stiffness)


@dataclass(frozen=True)
class Waves:
    """Waves exp(iωt − γz) with γ² = transverse² − k², in arrays of shape (frequency, mode)."""

    air: Air
    omega: Array
    transverse: Array

    def compute_medium(self, layer: Fluid | None = None) -> tuple[Array, Array]:
        """Compute γ and the wave stiffness p/w = −ρω²/γ in `layer`, or in free air if None."""
        if isinstance(layer, Porous):
            density = compute_equivalent_density(layer, self.air, self.omega)
            modulus = compute_equivalent_bulk_modulus(layer, self.air, self.omega)
        else:
            density = np.asarray(self.air.density)
            modulus = np.asarray(self.air.bulk_modulus * AIR_LOSS)
        inertia = density * self.omega**2
        gamma = np.sqrt(self.transverse**2 - inertia / modulus)
        return gamma, -inertia / gamma

    def compute_transfer(self, layers: Sequence[Fluid]) -> TransferMatrix:
        """Multiply each layer's [[cosh γd, s·sinh γd], [sinh γd / s, cosh γd]], for stiffness s."""
        total = TransferMatrix()
        for layer in layers:
            gamma, stiffness = self.compute_medium(layer)
            decay = np.exp(-gamma * layer.thickness)
            cosh, sinh = (1 + decay**2) / 2, (1 - decay**2) / 2
            total @= TransferMatrix(cosh, stiffness * sinh, sinh / stiffness, cosh, decay)
        return total

    def compute_radiation(self, layers: Sequence[Fluid]) -> tuple[Array, Array]:
        """Compute p/w on a plate that radiates through `layers` into free air, and behind them."""
        _, stiffness = self.compute_medium()
        transfer = self.compute_transfer(layers)
        displacement = transfer.c * stiffness + transfer.d
        surface_pressure = transfer.a * stiffness + transfer.b
        return surface_pressure / displacement, stiffness * transfer.decay / displacement
