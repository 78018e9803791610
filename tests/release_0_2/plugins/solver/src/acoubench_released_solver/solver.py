"""A solver. Try it with: acoubench simulate plate-stack --solver released-solver"""

from dataclasses import dataclass

import numpy as np

import acoubench
from acoubench.plugins.descriptions.layer_stack import LayerStack


@dataclass(frozen=True)
class ReleasedSolver(acoubench.Solver[LayerStack]):
    """The plates as one limp mass m per area: t = 1 / (1 + iωm/2ρc). Fields would be options."""

    def solve(self, description: LayerStack, frequencies: np.ndarray) -> np.ndarray:
        """TL = −20 log10|t| in dB, at each frequency in Hz. A description is in SI units."""
        mass = sum(plate.surface_density for plate in description.plates)
        omega = 2 * np.pi * frequencies
        transmission = 1 / (1 + 1j * omega * mass / (2 * description.air.impedance))
        return -20 * np.log10(np.abs(transmission))
