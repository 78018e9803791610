"""The contract of a structure."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from .response import FREQUENCY, Axis
from .solid import Prism
from .space import Array, Design, DesignSpace

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Structure(ABC):
    """A parametrized family of designs. The keyword arguments of its constructor are its options.

    It depends on no solver. It has description methods that take a design, such as
    `duct_network(design)`, and works with every solver that `solves` one of them. A class that
    derives from both `Structure` and `Solver` is its own default solver.

    Attributes:
        axis: The variable, and the unit, of `frequencies`.
    """

    axis: Axis = FREQUENCY

    @property
    @abstractmethod
    def space(self) -> DesignSpace:
        """The parameters, with their sampling bounds and default design."""

    @property
    @abstractmethod
    def frequencies(self) -> Array:
        """The default grid, in Hz unless `axis` has another unit."""

    @property
    def default_solver(self) -> str | None:
        """The solver to use when none is named. None selects the first compatible one."""
        return None

    @property
    def default_response(self) -> str | None:
        """The name of the response to use when none is named. None selects the solver's."""
        return None

    @property
    def as_built(self) -> dict[str, str]:
        """The options that add the effects of a real part that this model omits, such as losses."""
        return {}

    def violations(self, design: Design) -> list[str]:
        """List the constraints that `design` violates, each as a sentence naming its parameters."""
        return []

    def measures(self, design: Design) -> dict[str, float]:
        """Compute the costs of `design`. Each name ends in its unit, as in `area_mm2`."""
        return {}

    def quantities(self, design: Design) -> dict[str, tuple[float, str]]:
        """Return each parameter's value and unit, for a solver with its own model of the geometry.

        Every structure has this description, so such a solver is used only when it is named.
        """
        return {p.name: (design[p.name], p.unit) for p in self.space.parameters}

    def solids(self, design: Design) -> list[Prism]:
        """Build the solids for DXF and STL files. Prisms may touch, but share no vertex."""
        return []

    def draw(self, design: Design, axes: "Axes") -> None:
        """Draw `design` to scale on matplotlib `axes`, for plots and the leaderboard's site.

        The default leaves the axes empty.
        """
        return
