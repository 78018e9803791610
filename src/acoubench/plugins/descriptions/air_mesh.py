"""Two-dimensional air between rigid walls, in metres. Returned by `air_mesh(design)`.

The air is divided into parts, and each part into a few quadrilaterals with straight or circular
sides. They are coarse: a solver puts a high-order element on each. Put a corner of the mesh at
every corner of the walls, and keep the aspect ratio of the quadrilaterals there near 1.
A part that repeats is described, and solved, once.

An expansion chamber, 40 mm wide and 200 mm long, in a duct of 10 mm:

    chamber = grid(
        x=(-0.03, 0, 0.2, 0.23),
        y=(0, 0.01, 0.04),
        solid={(0, 1), (2, 1)},
        ports=(Port(((0, 1), (0, 0)), lead=0.03), Port(((3, 0), (3, 1)), lead=0.03)),
    )
    AirMesh((Piece(chamber),))
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product

from .air import Air

Corner = Hashable
Path = tuple[Corner, ...]


@dataclass(frozen=True)
class Port:
    """A straight cut across a uniform duct of infinite length.

    Attributes:
        path: The corners along the cut.
        lead: The length of uniform duct that the mesh has before the cut, in which the near field
            decays. Give at least the duct's width if it is periodic, or else twice that.
    """

    path: Path
    lead: float


@dataclass(frozen=True, eq=False)
class Part:
    """Quadrilaterals that meet side to side. A free side is a wall, unless an opening or a port.

    Attributes:
        corners: The position x + iy of each named corner.
        quadrilaterals: Four corners each, anticlockwise.
        arcs: The centre of each side that is a circular arc, of less than half a turn.
        openings: Where other parts join: paths that run anticlockwise around this part. Openings
            and ports share no corner.
        periodic: For each corner on a periodic boundary, the same corner one period away.
    """

    corners: Mapping[Corner, complex]
    quadrilaterals: tuple[Path, ...]
    arcs: Mapping[tuple[Corner, Corner], complex] = field(default_factory=dict)
    openings: tuple[Path, ...] = ()
    ports: tuple[Port, ...] = ()
    periodic: Mapping[Corner, Corner] = field(default_factory=dict)

    def compute_width(self, path: Path) -> float:
        """The length of an opening or a port."""
        return sum(abs(self.corners[b] - self.corners[a]) for a, b in pairwise(path))

    def compute_cutoff_wavelength(self, port: Port) -> float:
        """The wavelength below which higher modes propagate in the duct of `port`."""
        first, last = (self.periodic.get(end, end) for end in (port.path[0], port.path[-1]))
        return self.compute_width(port.path) * (1 if first == last else 2)


@dataclass(frozen=True)
class Piece:
    """One instance of a part. Its position follows from its joints.

    Attributes:
        joints: A name for each opening. The two openings that share a name are joined, and must
            have the same subdivision.
        mirrored: Whether this is the part's mirror image.
    """

    part: Part
    joints: tuple[Hashable, ...] = ()
    mirrored: bool = False


@dataclass(frozen=True)
class AirMesh:
    """Joined pieces that have two ports in total: first the inlet, then the outlet.

    Attributes:
        losses: Whether the walls have viscous and thermal boundary layers.
    """

    pieces: tuple[Piece, ...]
    losses: bool = False
    air: Air = Air()  # noqa: RUF009

    @property
    def parts(self) -> list[Part]:
        return list(dict.fromkeys(piece.part for piece in self.pieces))

    @property
    def ports(self) -> list[tuple[Part, Port]]:
        return [(piece.part, port) for piece in self.pieces for port in piece.part.ports]


def grid(
    x: Sequence[float],
    y: Sequence[float],
    *,
    solid: Collection[tuple[int, int]] = (),
    openings: tuple[Path, ...] = (),
    ports: tuple[Port, ...] = (),
    periodic: bool = False,
) -> Part:
    """Build rectangles between ascending grid lines. The corner (i, j) is at (x[i], y[j]).

    Args:
        solid: Rectangles to omit, each named by its lower left corner.
        periodic: Whether the top and bottom lines are identified. It needs three rows or more.
    """
    columns, rows = len(x) - 1, len(y) - 1
    return Part(
        corners={(i, j): complex(x[i], y[j]) for i in range(columns + 1) for j in range(rows + 1)},
        quadrilaterals=tuple(
            ((i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1))
            for i, j in product(range(columns), range(rows))
            if (i, j) not in solid
        ),
        openings=openings,
        ports=ports,
        periodic={(i, rows): (i, 0) for i in range(columns + 1)} if periodic else {},
    )
