"""One plane wave through a stack, with no near field: a product of 2 × 2 transfer matrices."""

from collections.abc import Sequence

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.layer_stack import LayerStack

from .duct import TransferMatrix, Waves, list_duct_orders
from .plate_modes import PlateModes

TRACE_ORDER = 3  # An oblique wave's trace on a plate is expanded in duct modes up to this order.


def compute_cascade_scattering(
    stack: LayerStack, modes: Sequence[PlateModes], frequencies: Array, angle: float = 0.0
) -> Array:
    """Compute S of shape (frequency, 2, 2), at `angle` radians from the normal in the xz-plane.

    A plate is the matrix [[1, 1/H], [0, 1]], where H = Σ φₙ²/(ωₙ²(1 + iη) − ω²) and φₙ is the mean
    of mode n weighted by the wave's trace.
    """
    omega = 2 * np.pi * frequencies[:, None]
    waves = Waves(stack.air, omega, omega * np.sin(angle) / stack.air.sound_speed)
    p, q = list_duct_orders(TRACE_ORDER if angle else 0).T
    cycles = waves.transverse * stack.span / (2 * np.pi)
    trace = (q == 0) * (np.sinc(cycles - p) + np.sinc(cycles + p)) / np.where(p, np.sqrt(2), 2)

    front, *others = stack.fluids
    total = waves.compute_transfer(front)
    for plate, fluids in zip(modes, others, strict=True):
        weights = (trace @ plate.shapes[: len(p)]) ** 2
        receptance = np.sum(weights * plate.compute_responses(omega), axis=1, keepdims=True)
        total = total @ TransferMatrix(b=1 / receptance) @ waves.compute_transfer(fluids)
    _, stiffness = waves.compute_medium()
    return total.compute_scattering(stiffness)[:, 0]
