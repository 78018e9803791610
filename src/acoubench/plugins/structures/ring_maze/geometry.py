"""The dimensions of a ring maze, and the route through its units. Points are x + iy."""

from dataclasses import dataclass
from math import asin, radians

from acoubench.harness.contracts import Design

QUARTER_RING, HALF_RING = radians(45), radians(90)
# For each row: the half-angle α, and the direction φ in even and in odd columns, in degrees.
_ROWS = (
    (QUARTER_RING, (135, 45)),
    (HALF_RING, (0, 180)),
    (HALF_RING, (180, 0)),
    (QUARTER_RING, (315, 225)),
)


@dataclass(frozen=True)
class Unit:
    """A ring with its slit on the ray `direction`, and throats at ±`half_angle` from that."""

    centre: complex
    direction: float
    half_angle: float
    clockwise: bool


@dataclass(frozen=True)
class Maze:
    """The parameters d, R3, tw and lE, in any one unit of length."""

    channel: float
    ring_radius: float
    wall: float
    connector: float

    @classmethod
    def from_design(cls, design: Design) -> "Maze":
        return cls(design["d"], design["R3"], design["tw"], design["lE"])

    @property
    def inner_radius(self) -> float:
        return self.ring_radius - self.channel / 2

    @property
    def outer_radius(self) -> float:
        return self.ring_radius + self.channel / 2

    @property
    def core_radius(self) -> float:
        return self.inner_radius - self.wall

    @property
    def cell(self) -> float:
        """D, the side of the square around a unit."""
        return 2 * (self.outer_radius + self.wall)

    @property
    def length(self) -> float:
        """W, the block's extent along the duct."""
        return 4 * self.cell + 3 * self.connector

    @property
    def height(self) -> float:
        """The block's extent across the duct."""
        return 4 * self.cell

    @property
    def bypass(self) -> float:
        return 3 * self.channel

    @property
    def period(self) -> float:
        """H, the height of the duct."""
        return self.height + self.bypass

    def compute_half_angle(self, radius: float) -> float:
        """Compute the angle between a radial channel's axis and its wall, at `radius`."""
        return asin(self.channel / 2 / radius)

    def list_columns(self) -> list[list[Unit]]:
        """List the units in order from the inlet: up one column and down the next."""
        return [
            [self._make_unit(column, row) for row in ((3, 2, 1, 0) if column % 2 else (0, 1, 2, 3))]
            for column in range(4)
        ]

    def _make_unit(self, column: int, row: int) -> Unit:
        half_angle, directions = _ROWS[row]
        centre = complex(column * (self.cell + self.connector), row * self.cell)
        centre += self.cell / 2 * (1 + 1j)
        return Unit(centre, radians(directions[column % 2]), half_angle, clockwise=row % 2 == 0)
