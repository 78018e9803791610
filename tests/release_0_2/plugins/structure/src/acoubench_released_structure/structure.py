"""A structure. Try it with `acoubench simulate released-structure`, then `acoubench run released-structure`."""

from dataclasses import dataclass

import numpy as np

import acoubench
from acoubench.plugins.descriptions.duct_network import Circle, Duct, DuctNetwork

MILLIMETRE = 1e-3
PIPE_RADIUS = 20.0


@dataclass(frozen=True)
class ReleasedStructure(acoubench.Structure):
    """An expansion chamber of some `length` and `radius`, in mm. Fields are options."""

    losses: bool = False

    @property
    def space(self) -> acoubench.DesignSpace:
        return acoubench.DesignSpace(
            (acoubench.Parameter("length", 100, 400), acoubench.Parameter("radius", 30, 80))
        )

    @property
    def frequencies(self) -> np.ndarray:
        return np.arange(20.0, 1201.0, 10.0)

    def violations(self, design: acoubench.Design) -> list[str]:
        return [f"{name} must be above 0 mm." for name, value in design.items() if value <= 0]

    def measures(self, design: acoubench.Design) -> dict[str, float]:
        return {"area_mm2": 2 * design["radius"] * design["length"]}

    def duct_network(self, design: acoubench.Design) -> DuctNetwork:
        """The description that the solver `tmm` understands, in metres."""
        pipe = Circle(PIPE_RADIUS * MILLIMETRE)
        chamber = Duct(design["length"] * MILLIMETRE, Circle(design["radius"] * MILLIMETRE))
        return DuctNetwork(chamber, inlet=pipe, outlet=pipe, losses=self.losses)

    def draw(self, design: acoubench.Design, axes) -> None:
        """A section on matplotlib's axes, for `simulate --plot`, `design` and the site."""
        x = design["length"] * np.array([-0.3, 0, 0, 1, 1, 1.3])
        y = np.repeat([PIPE_RADIUS, design["radius"], PIPE_RADIUS], 2)
        axes.fill([*x, *x[::-1]], [*y, *-y[::-1]], color="#e3f1fb")
        axes.plot(x, y, x, -y, color="#33475b", linewidth=2)
        axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
