"""The `tmm` solver of layer stacks."""

from dataclasses import dataclass

from acoubench.harness.contracts import Array, ScatteringSolver
from acoubench.plugins.descriptions.layer_stack import LayerStack
from acoubench.plugins.solvers.modal.bands import solve_in_bands
from acoubench.plugins.solvers.modal.cascade import compute_cascade_scattering
from acoubench.plugins.solvers.modal.rigid_discs import compute_rigid_disc_modes

# Omitting the near field causes a far larger error than coarse plate modes do.
RESOLUTION = 0.75


@dataclass(frozen=True)
class StackTmm(ScatteringSolver[LayerStack]):
    """A plane-wave cascade, in which each plate is the impedance of its mean displacement.

    It is exact for porous layers and air. Between plates it omits the near field, whose loss in a
    porous layer lowers the peaks.
    """

    solves = "layer_stack"

    def scattering(self, description: LayerStack, frequencies: Array) -> Array:
        """Compute S, with phases at the outer faces of the first and last layers."""

        def solve_band(band: Array, refinement: float) -> Array:
            modes = [
                compute_rigid_disc_modes(plate, description.span, RESOLUTION * refinement)
                for plate in description.plates
            ]
            return compute_cascade_scattering(description, modes, band)

        return solve_in_bands(solve_band, description, frequencies)
