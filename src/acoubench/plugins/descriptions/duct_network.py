"""A network of ducts that carry plane waves, in metres. Returned by `duct_network(design)`.

A pipe with a Helmholtz resonator on its side:

    pipe, neck = Circle(radius=0.025), Circle(radius=0.005)
    resonator = Branch(Duct(0.02, neck), Inertance(0.008, neck), Cavity(volume=1e-4))
    DuctNetwork(Series(Duct(0.1, pipe), resonator, Duct(0.1, pipe)), inlet=pipe, outlet=pipe)

An element object that occurs several times is evaluated once.
"""

from dataclasses import dataclass
from math import pi

from .air import Air


@dataclass(frozen=True)
class Circle:
    """The cross-section of a round pipe."""

    radius: float

    @property
    def area(self) -> float:
        return pi * self.radius**2

    @property
    def cutoff_wavelength(self) -> float:
        """The wavelength below which higher modes propagate."""
        return 2 * pi * self.radius / 1.8412


@dataclass(frozen=True)
class Slit:
    """The cross-section between two parallel walls.

    Attributes:
        depth: Its extent along the walls. Leave it at 1 in a two-dimensional model, where areas
            and volumes are per metre of depth.
        periodic: For an inlet or outlet that is one period of an infinite array.
    """

    width: float
    depth: float = 1.0
    periodic: bool = False

    @property
    def area(self) -> float:
        return self.width * self.depth

    @property
    def cutoff_wavelength(self) -> float:
        """The wavelength below which higher modes propagate across the width."""
        return self.width if self.periodic else 2 * self.width


Section = Circle | Slit


@dataclass(frozen=True)
class Duct:
    """A length of uniform duct."""

    length: float
    section: Section


@dataclass(frozen=True)
class Inertance:
    """An end correction: the moving mass of a length of duct, without its volume.

    The length is negative at a bend, where the flow is shorter than the centre line.
    """

    length: float
    section: Section


@dataclass(frozen=True)
class Cavity:
    """A volume at uniform pressure. With losses, its walls conduct heat."""

    volume: float
    wall_area: float = 0.0


@dataclass(frozen=True, init=False)
class _Group:
    elements: tuple["Element", ...]

    def __init__(self, first: "Element", *others: "Element") -> None:
        object.__setattr__(self, "elements", (first, *others))


class Series(_Group):
    """Elements one after another, from the inlet side."""


class Branch(_Group):
    """A side branch: elements in series from the junction, closed by a rigid wall."""


class Parallel(_Group):
    """Paths that share the pressure at each of their two ends."""


Element = Duct | Inertance | Cavity | Series | Branch | Parallel


@dataclass(frozen=True)
class DuctNetwork:
    """A path between an inlet duct and an outlet duct, both infinite and lossless.

    Attributes:
        losses: Whether the walls of the path have viscous and thermal boundary layers.
    """

    path: Element
    inlet: Section
    outlet: Section
    losses: bool = False
    air: Air = Air()  # noqa: RUF009
