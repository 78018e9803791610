"""A Helmholtz resonator on the side of an infinite pipe."""

from dataclasses import dataclass
from math import pi
from typing import TYPE_CHECKING

import numpy as np

from acoubench import Array, Design, DesignSpace, Parameter, Structure
from acoubench.plugins.descriptions.duct_network import Branch, Circle, Duct, DuctNetwork, Inertance

from .drawing import draw_section

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MILLIMETRE = 1e-3
PIPE_RADIUS = 25.0
# Rayleigh's end correction of a flanged pipe, in radii.
END_CORRECTION = 8 / (3 * pi)


@dataclass(frozen=True)
class Silencer(Structure):
    """A round neck that opens into a closed, round cavity. Lengths are in mm.

    Attributes:
        losses: Whether the walls have viscous and thermal boundary layers.
    """

    losses: bool = True

    @property
    def space(self) -> DesignSpace:
        return DesignSpace(
            (
                Parameter("neck_radius", 6, 14),
                Parameter("neck_length", 10, 30),
                Parameter("cavity_radius", 20, 35),
                Parameter("cavity_depth", 30, 70),
            )
        )

    @property
    def frequencies(self) -> Array:
        return np.arange(100.0, 1501.0, 10.0)

    def violations(self, design: Design) -> list[str]:
        violations = [f"{name} must be above 0 mm." for name, value in design.items() if value <= 0]
        if design["neck_radius"] >= min(design["cavity_radius"], PIPE_RADIUS):
            violations.append(f"neck_radius must be below cavity_radius, and {PIPE_RADIUS:g} mm.")
        return violations

    def measures(self, design: Design) -> dict[str, float]:
        """Compute the area of the resonator's bounding box in the section."""
        height = design["neck_length"] + design["cavity_depth"]
        return {"area_mm2": 2 * design["cavity_radius"] * height}

    def duct_network(self, design: Design) -> DuctNetwork:
        metres = {name: value * MILLIMETRE for name, value in design.items()}
        pipe, neck = Circle(PIPE_RADIUS * MILLIMETRE), Circle(metres["neck_radius"])
        end_correction = Inertance(END_CORRECTION * neck.radius, neck)
        cavity = Duct(metres["cavity_depth"], Circle(metres["cavity_radius"]))
        resonator = Branch(
            end_correction, Duct(metres["neck_length"], neck), end_correction, cavity
        )
        return DuctNetwork(resonator, inlet=pipe, outlet=pipe, losses=self.losses)

    def draw(self, design: Design, axes: "Axes") -> None:
        draw_section(design, PIPE_RADIUS, axes)
