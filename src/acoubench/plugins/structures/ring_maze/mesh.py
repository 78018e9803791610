"""The air of a ring maze as five parts.

Within the sampling box a design only moves their corners, so spectra vary smoothly with it.
"""

from cmath import rect
from itertools import pairwise
from math import pi, sqrt

from acoubench.plugins.descriptions.air_mesh import AirMesh, Corner, Part, Path, Piece, Port, grid

from .geometry import HALF_RING, QUARTER_RING, Maze


def build_air_mesh(maze: Maze, losses: bool) -> AirMesh:
    """Join the units and connectors in a chain, beside the bypass, between two periodic ducts."""
    units = {angle: _build_unit(maze, angle) for angle in (QUARTER_RING, HALF_RING)}
    connector = _build_straight(maze.connector, maze.channel)
    chain: list[tuple[Part, bool]] = []
    for column in maze.list_columns():
        chain += [(connector, False)] if chain else []
        chain += [(units[unit.half_angle], unit.clockwise) for unit in column]
    duct = _build_duct(maze)
    pieces = (
        Piece(duct, (0, "bypass inlet")),
        *(Piece(part, (n, n + 1), mirrored) for n, (part, mirrored) in enumerate(chain)),
        Piece(_build_straight(maze.length, maze.bypass), ("bypass inlet", "bypass outlet")),
        Piece(duct, (len(chain), "bypass outlet"), mirrored=True),
    )
    return AirMesh(pieces, losses)


def _compute_end_length(length: float, width: float) -> float:
    """The length of a strip's end element: about `width`, but under a third of `length`."""
    return 1 / (1 / width + 3 / length)


def _build_straight(length: float, width: float) -> Part:
    end = _compute_end_length(length, 1.5 * width)
    x = 0, end, length / 2, length - end, length
    return grid(x, (0, width), openings=(((0, 1), (0, 0)), ((4, 0), (4, 1))))


def _build_duct(maze: Maze) -> Part:
    """One period of the inlet duct, from the bottom of the bypass below to that of its own."""
    lead = maze.period
    low, high = (maze.cell - maze.channel) / 2, (maze.cell + maze.channel) / 2
    near = _compute_end_length(lead, 1.25 * maze.channel)
    x = -lead, -sqrt(near * lead), -near, 0
    below, above = low - _compute_end_length(2 * low, 2 * maze.channel), high + 1.25 * near
    y = -maze.bypass, 0, below, low, high, above, maze.height - 2 * near, maze.height
    port = Port(tuple((0, j) for j in range(len(y))), lead)
    openings = ((3, 3), (3, 4)), ((3, 0), (3, 1))
    return grid(x, y, openings=openings, ports=(port,), periodic=True)


def _build_unit(maze: Maze, half_angle: float) -> Part:
    """A unit with its slit along x. The corner (name, −1) is the mirror image of (name, 1)."""
    upper = _compute_core_corners(maze) | _compute_ring_corners(maze, half_angle)
    inner, outer = ([f"{wall} {n}" for n in range(5)] for wall in ("inner", "outer"))
    ring = [(inner[n], outer[n], outer[n + 1], inner[n + 1]) for n in range(4)]
    near = _subdivide_passage(maze, upper, "outer 3", "throat near")
    far = _subdivide_passage(maze, upper, "outer 4", "throat far")
    throat = [(near[n], near[n + 1], far[n + 1], far[n]) for n in range(len(near) - 1)]
    core_side = "mouth", "rim", "hub back", "hub front"
    # Along the axis: the back of the core, its hub, its mouth, the slit, and the junction.
    axis = (
        "rim",
        "hub back",
        "hub front",
        *_subdivide_passage(maze, upper, "mouth", "inner 0"),
        "outer 0",
    )

    quadrilaterals: list[Path] = [((a, -1), (b, -1), (b, 1), (a, 1)) for a, b in pairwise(axis)]
    arcs: list[tuple[Corner, Corner]] = [((name, -1), (name, 1)) for name in ("rim", "outer 0")]
    for side in (1, -1):
        for names in (core_side, *ring, *throat):
            quadrilaterals.append(tuple((name, side) for name in names[::side]))
        for a, b in (("mouth", "rim"), *pairwise(inner), *pairwise(outer[:4])):
            arcs.append(((a, side), (b, side)))
    corners: dict[Corner, complex] = {}
    for name, point in upper.items():
        corners[name, 1], corners[name, -1] = point, point.conjugate()
    return Part(
        corners,
        tuple(quadrilaterals),
        arcs=dict.fromkeys(arcs, 0j),
        openings=(
            (("throat far", -1), ("throat near", -1)),
            (("throat near", 1), ("throat far", 1)),
        ),
    )


def _subdivide_passage(maze: Maze, corners: dict[str, complex], start: str, end: str) -> list[str]:
    """List the corners along a passage through a wall. Add two to `corners` if tw/d ≥ 1.6."""
    if maze.wall < 1.6 * maze.channel:
        return [start, end]
    step = (corners[end] - corners[start]) * _compute_end_length(1, 2 * maze.channel / maze.wall)
    added = {f"after {start}": corners[start] + step, f"before {end}": corners[end] - step}
    corners.update(added)
    return [start, *added, end]


def _compute_core_corners(maze: Maze) -> dict[str, complex]:
    """An O-grid: a hub in the middle, and four quadrilaterals between it and the wall."""
    radius, slit = maze.core_radius, maze.compute_half_angle(maze.core_radius)
    mouth, rim = rect(radius, slit), rect(radius, (pi + slit) / 2)
    middle = (mouth.real - radius) / 2
    front = rect(radius, slit + 0.1 * (pi - slit))
    return {
        "mouth": mouth,
        "rim": rim,
        "hub front": middle + 0.6 * (front - middle),
        "hub back": middle + 0.5 * (rim - middle),
    }


def _compute_ring_corners(maze: Maze, half_angle: float) -> dict[str, complex]:
    """Five cuts across the ring, from beside the slit to the throat's far wall, and the throat."""
    slit, throat = (
        maze.compute_half_angle(maze.inner_radius),
        maze.compute_half_angle(maze.outer_radius),
    )
    span = half_angle - 2 * throat
    end = _compute_end_length(span, 4 * throat)
    corners = {}
    for n, turn in enumerate((0, end, span - end, span, half_angle)):
        corners[f"inner {n}"] = rect(maze.inner_radius, slit + turn)
        corners[f"outer {n}"] = rect(maze.outer_radius, throat + turn)
    exit_far = complex(maze.cell, maze.channel) / 2
    corners["throat far"] = exit_far * rect(1, half_angle)
    corners["throat near"] = exit_far.conjugate() * rect(1, half_angle)
    return corners
