"""The solids from which a structure is built, for CAD. Lengths are in mm."""

from dataclasses import dataclass

from .space import Array


@dataclass(frozen=True)
class Circle:
    """A circle in the xy-plane, by its centre and radius."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Prism:
    """A flat shape, extruded along z.

    Attributes:
        part: A short name. The prisms of one part are drawn together, on a layer of that name.
        outline: A circle, or a simple polygon (point, 2).
        cutouts: Shapes to subtract from `outline`. They may cross its boundary.
    """

    part: str
    outline: Array | Circle
    bottom: float
    top: float
    cutouts: tuple[Array | Circle, ...] = ()
