"""The ring maze: 16 ring units in series, beside a straight bypass."""

from dataclasses import dataclass
from math import isfinite
from typing import TYPE_CHECKING

import numpy as np

from acoubench.harness.contracts import Array, Design, DesignSpace, Parameter, Prism, Structure
from acoubench.harness.errors import InputError
from acoubench.plugins.descriptions.air_mesh import AirMesh
from acoubench.plugins.descriptions.duct_network import DuctNetwork

from .drawing import draw
from .geometry import Maze
from .mesh import build_air_mesh
from .network import build_duct_network
from .outline import Outline, air_outline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SPACE = DesignSpace(
    (
        Parameter("d", 0.8, 1.8, default=1.3),
        Parameter("R3", 4.0, 6.0, default=5.0),
        Parameter("tw", 0.8, 1.2, default=1.0),
        Parameter("lE", 1.0, 3.0, default=2.0),
    )
)
MILLIMETRE = 1e-3
DEPTH = 20.0  # mm, for CAD only: the model is two-dimensional


@dataclass(frozen=True)
class RingMaze(Structure):
    """A two-dimensional ventilated barrier.

    Its parameters are the channel width `d`, ring radius `R3`, wall thickness `tw` and connector
    length `lE`, in mm.

    Attributes:
        losses: Whether the walls have viscous and thermal boundary layers.
    """

    losses: bool = False

    @property
    def space(self) -> DesignSpace:
        return SPACE

    @property
    def frequencies(self) -> Array:
        return np.arange(100.0, 1701.0, 5.0)

    @property
    def default_solver(self) -> str:
        return "fem"

    @property
    def as_built(self) -> dict[str, str]:
        return {} if self.losses else {"losses": "true"}

    def violations(self, design: Design) -> list[str]:
        violations = [
            f"{name} must be a length above 0 mm, not {design[name]:g}."
            for name in SPACE.names
            if not (isfinite(design[name]) and design[name] > 0)
        ]
        min_radius = design["d"] + design["tw"]
        if not violations and design["R3"] <= min_radius * (1 + 1e-12):
            violations.append(
                f"R3 ({design['R3']:g} mm) must exceed d + tw ({min_radius:g} mm), "
                "or the core is no wider than its slit."
            )
        return violations

    def measures(self, design: Design) -> dict[str, float]:
        """The area of one row of units, as the paper counts it, and of all four rows."""
        maze = Maze.from_design(design)
        return {"area_mm2": maze.length * maze.cell, "footprint_mm2": maze.length * maze.height}

    def duct_network(self, design: Design) -> DuctNetwork:
        return build_duct_network(self._make_maze(design, MILLIMETRE), self.losses)

    def air_mesh(self, design: Design) -> AirMesh:
        return build_air_mesh(self._make_maze(design, MILLIMETRE), self.losses)

    def air_outline(self, design: Design) -> Outline:
        """Build polygons in mm. The solid is the block minus the maze."""
        return air_outline(self._make_maze(design))

    def solids(self, design: Design) -> list[Prism]:
        """The walls on either side of the channel, without a floor or a lid."""
        outline = self.air_outline(design)
        return [Prism("walls", outline.block, 0, DEPTH, (outline.maze,))]

    def draw(self, design: Design, axes: "Axes") -> None:
        draw(self._make_maze(design), axes)

    def _make_maze(self, design: Design, scale: float = 1.0) -> Maze:
        if violations := self.violations(design):
            raise InputError(" ".join(violations))
        return Maze.from_design({name: float(design[name]) * scale for name in SPACE.names})
