"""The `modal` solver."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from acoubench.harness.contracts import Array, ScatteringSolver
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.layer_stack import LayerStack, Plate

from .bands import solve_in_bands
from .cascade import compute_cascade_scattering
from .coupling import (
    CoupledStack,
    list_near_field_orders,
    solve_scattering,
    solve_transmission_loss,
)
from .duct import list_duct_orders
from .plate_modes import PlateModes
from .point_masses import compute_point_mass_modes
from .rigid_discs import COSINE_ORDER, compute_rigid_disc_modes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LISTED_MODE_COUNT = 6
MAX_RESOLUTION = 3.0
MAX_REFINED_RESOLUTION = 4.2  # After refinement for short waves. It bounds time and memory.


@dataclass(frozen=True)
class Modal(ScatteringSolver[LayerStack]):
    """Plate modes, coupled through the plane wave and the evanescent modes of the duct.

    Attributes:
        resolution: Scales the length of every series, from 0.5 to 3. At 2 it is converged.
        sweep: Interpolate between few frequencies by a rational function, or solve at each.
        discs: Rigid discs, or the paper's published model: point masses, and no near field.
        incidence: The angle from the normal in degrees, for point masses only.
    """

    solves = "layer_stack"

    resolution: float = 1.0
    sweep: Literal["rational", "direct"] = "rational"
    discs: Literal["rigid", "points"] = "rigid"
    incidence: float = 0.0

    def __post_init__(self) -> None:
        if not 0.5 <= self.resolution <= MAX_RESOLUTION:
            raise InputError(
                f"resolution must be from 0.5 to {MAX_RESOLUTION:g}, not {self.resolution}."
            )
        if not 0 <= self.incidence <= 89:
            raise InputError(f"incidence must be from 0 to 89 degrees, not {self.incidence}.")
        if self.incidence and self.discs == "rigid":
            raise InputError(
                "Rigid discs are solved in a duct, at normal incidence. For oblique incidence, "
                "add discs=points."
            )

    def scattering(self, description: LayerStack, frequencies: Array) -> Array:
        """Compute S, with phases at the outer faces of the first and last layers."""
        if self.discs == "rigid":
            return solve_scattering(self._couple_plates, description, frequencies)

        def solve_band(band: Array, refinement: float) -> Array:
            modes = self._compute_modes(description, self._refine_resolution(refinement))
            return compute_cascade_scattering(description, modes, band, np.radians(self.incidence))

        return solve_in_bands(solve_band, description, frequencies)

    def solve(self, description: LayerStack, frequencies: Array) -> Array:
        if self.discs == "rigid":
            return solve_transmission_loss(self._couple_plates, description, frequencies)
        return super().solve(description, frequencies)

    def eigenfrequencies(self, description: LayerStack) -> list[Array]:
        """Compute each plate's six lowest doubly symmetric eigenfrequencies in vacuum, in Hz."""
        modes = self._compute_modes(description, self.resolution)
        return [plate.omega[:LISTED_MODE_COUNT] / (2 * np.pi) for plate in modes]

    def draw_modes(self, description: LayerStack, figure: "Figure") -> None:
        """Plot the shapes of those modes, in one row for each plate, and resize `figure`."""
        from .drawing import draw_modes  # matplotlib is slow to import

        orders = list_duct_orders(COSINE_ORDER * self.resolution)
        modes = self._compute_modes(description, self.resolution)
        draw_modes(description, modes, orders, LISTED_MODE_COUNT, figure)

    def _refine_resolution(self, refinement: float) -> float:
        return min(self.resolution * refinement, MAX_REFINED_RESOLUTION)

    def _compute_modes(self, stack: LayerStack, resolution: float) -> list[PlateModes]:
        @cache
        def compute_plate_modes(plate: Plate) -> PlateModes:
            if self.discs == "rigid":
                return compute_rigid_disc_modes(plate, stack.span, resolution)
            orders = list_duct_orders(COSINE_ORDER * resolution)
            return compute_point_mass_modes(plate, stack.span, orders)

        return [compute_plate_modes(plate) for plate in stack.plates]

    def _couple_plates(self, stack: LayerStack, refinement: float) -> CoupledStack:
        resolution = self._refine_resolution(refinement)
        modes = self._compute_modes(stack, resolution)
        orders = list_near_field_orders(stack, resolution)
        return CoupledStack(stack, modes, orders, interpolate=self.sweep == "rational")
