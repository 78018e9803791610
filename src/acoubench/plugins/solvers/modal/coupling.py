"""Couples plates with known modes through the plane wave and the evanescent modes of the duct."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from acoubench.harness.contracts import Array, compute_transmission_loss
from acoubench.plugins.descriptions.layer_stack import LayerStack

from .bands import solve_in_bands
from .cascade import compute_cascade_scattering
from .duct import Waves, list_duct_orders
from .plate_modes import PlateModes
from .sweep import run_rational_sweep

BLOCK_ENTRY_COUNT = 2**15  # Matrix entries per solve, which bounds memory and fits in cache.
PLATES_PER_FACTOR = 8


def list_near_field_orders(stack: LayerStack, resolution: float) -> Array:
    """List the duct modes of the near field. A thin gap between plates needs more of them."""
    gaps = (sum(layer.thickness for layer in gap) for gap in stack.fluids[1:-1])
    has_thin_gap = min(gaps, default=np.inf) < stack.span / 20
    return list_duct_orders(resolution * (7.0 if has_thin_gap else 4.2))


@dataclass(frozen=True)
class CoupledStack:
    """A layer stack with the modes of its plates.

    Attributes:
        orders: The duct modes of the near field.
        interpolate: Whether to solve at few frequencies, and interpolate the others.
    """

    stack: LayerStack
    modes: Sequence[PlateModes]
    orders: Array
    interpolate: bool = False

    def compute_transmission(self, frequencies: Array) -> Array:
        """Compute only S₁₀ at ascending `frequencies`, which takes under half the time of S."""
        return self._sweep(frequencies, with_reflection=False)[:, 0]

    def compute_scattering(self, frequencies: Array) -> Array:
        """Compute S of shape (frequency, 2, 2), by one sweep for each side of incidence."""
        stack = replace(self.stack, layers=self.stack.layers[::-1])
        reverse = replace(self, stack=stack, modes=self.modes[::-1])
        from_inlet = self._sweep(frequencies, with_reflection=True)
        from_outlet = reverse._sweep(frequencies, with_reflection=True)
        return np.stack([from_inlet, from_outlet[:, ::-1]], axis=-1)

    def _sweep(self, frequencies: Array, with_reflection: bool) -> Array:
        """Compute the columns (r, t), or only t, for sound from the inlet.

        The number of resonances grows with the number of plates, but losses confine each to a few
        plates. So t is interpolated as a product, whose factors each need few samples.
        """
        first_column = 0 if with_reflection else 1
        if not self.modes:
            return compute_cascade_scattering(self.stack, [], frequencies)[:, first_column:, 0]
        transverse = 2 * np.pi / self.stack.span * np.hypot(*self.orders.T)
        block_size = max(1, BLOCK_ENTRY_COUNT // len(self.orders) ** 2)

        def solve_directly(samples: Array) -> Array:
            omegas = np.split(
                2 * np.pi * samples[:, None], range(block_size, len(samples), block_size)
            )
            blocks = (Waves(self.stack.air, omega, transverse) for omega in omegas)
            columns = [_eliminate_plates(self.stack, self.modes, waves) for waves in blocks]
            return np.concatenate(columns)[:, first_column:]

        factor_count = 1 + (len(self.modes) - 1) // PLATES_PER_FACTOR
        if self.interpolate:
            values = run_rational_sweep(solve_directly, frequencies, factor_count + with_reflection)
        else:
            values = solve_directly(frequencies)
        return np.column_stack([values[:, :-factor_count], values[:, -factor_count:].prod(axis=1)])


# Computes the modes of a stack, with the resolution scaled by a refinement.
CouplePlates = Callable[[LayerStack, float], CoupledStack]


def solve_scattering(couple_plates: CouplePlates, stack: LayerStack, frequencies: Array) -> Array:
    """Compute S of shape (frequency, 2, 2), at any valid `frequencies`."""

    def solve_band(band: Array, refinement: float) -> Array:
        return couple_plates(stack, refinement).compute_scattering(band)

    return solve_in_bands(solve_band, stack, frequencies)


def solve_transmission_loss(
    couple_plates: CouplePlates, stack: LayerStack, frequencies: Array
) -> Array:
    """Compute TL in dB, without the cost of the other entries of S."""

    def solve_band(band: Array, refinement: float) -> Array:
        return couple_plates(stack, refinement).compute_transmission(band)

    return compute_transmission_loss(solve_in_bands(solve_band, stack, frequencies))


def _eliminate_plates(stack: LayerStack, modes: Sequence[PlateModes], waves: Waves) -> Array:
    """Compute r and then the factors of t, as columns, at a block of frequencies.

    Plate i moves by wᵢ = Hᵢ(p in front − p behind), H being its receptance. The fluid between two
    plates relates each duct mode's pressures to the displacements on both sides, so the system is
    block tridiagonal. It is eliminated from the back, at a cost linear in the number of plates.
    """
    front, *gaps, back = map(tuple, stack.fluids)
    get_transfer, get_radiation = cache(waves.compute_transfer), cache(waves.compute_radiation)
    order_count = len(waves.transverse)
    # One allocation for all plates, since each new one causes page faults.
    back_pressure, next_displacement, receptance, system = np.zeros(
        (4, len(waves.omega), order_count, order_count), complex
    )

    def solve_displacement(plate: PlateModes, column_count: int) -> Array:
        """Solve w = H(p − back_pressure · w), for a unit p in each of the first duct modes."""
        np.matmul(plate.compute_receptance(waves.omega, out=receptance), back_pressure, out=system)
        _add_diagonal(system, 1)
        return np.linalg.solve(system, receptance[..., :column_count])

    # `back_pressure`, `next_displacement` and `transmitted` are per unit displacement of the
    # current plate.
    surface_pressure, radiated_pressure = get_radiation(back)
    _add_diagonal(back_pressure, surface_pressure)
    transmitted = radiated_pressure[:, :1, None] * np.eye(1, order_count)
    factors = []
    for count, (plate, layers) in enumerate(zip(modes[:0:-1], gaps[::-1], strict=True), 1):
        gap = get_transfer(layers)
        self_front, mutual, self_back = (np.asarray(x / gap.c) for x in (gap.a, gap.decay, gap.d))
        _add_diagonal(back_pressure, self_back)
        np.multiply(solve_displacement(plate, order_count), mutual[:, None], out=next_displacement)
        transmitted = transmitted @ next_displacement
        if count % PLATES_PER_FACTOR == 0:
            factors.append(np.where(transmitted[:, 0, 0], transmitted[:, 0, 0], 1))
            transmitted /= factors[-1][:, None, None]
        np.multiply(-mutual[..., None], next_displacement, out=back_pressure)
        _add_diagonal(back_pressure, self_front)

    # By reciprocity, the incident wave's load on the first plate follows from its radiation.
    surface_pressure, radiated_pressure = get_radiation(front[::-1])
    _add_diagonal(back_pressure, surface_pressure)
    radiated, stiffness = radiated_pressure[:, 0], waves.compute_medium()[1][:, 0]
    blocked_pressure = 2 * radiated / stiffness
    displacement = solve_displacement(modes[0], 1)
    last_factor = (transmitted @ displacement)[:, 0, 0] * blocked_pressure
    # r is the reflection from an immobile first plate, plus the wave that its motion radiates.
    blocked_reflection = get_transfer(front).compute_wall_reflection(stiffness[:, None])[:, 0]
    reflection = blocked_reflection - radiated * displacement[:, 0, 0] * blocked_pressure
    return np.column_stack([reflection, *factors, last_factor])


def _add_diagonal(matrices: Array, diagonal: Array | float) -> None:
    """Add `diagonal` to the diagonal of each matrix, in place."""
    np.einsum("fii->fi", matrices)[...] += diagonal
