"""The ring maze as plain polygons, for drawings and CAD."""

from dataclasses import dataclass
from math import ceil, pi, radians

import numpy as np

from acoubench.harness.contracts import Array

from .geometry import HALF_RING, QUARTER_RING, Maze

ARC_STEP = radians(2)


@dataclass(frozen=True)
class Outline:
    """Simple anticlockwise polygons, each of shape (point, 2), with x along the duct.

    Attributes:
        block: The rectangle from which the maze is cut.
        maze: The air inside the block, from its left face to its right.
        bypass: The air above the block, up to the next period.
    """

    block: Array
    maze: Array
    bypass: Array


def air_outline(maze: Maze, arc_step: float = ARC_STEP) -> Outline:
    """Trace the right wall of the channel from inlet to outlet, and the left wall back.

    Arcs are divided into segments of at most `arc_step` radians.
    """
    left, right = [], []
    shapes = {angle: _compute_walls(maze, angle, arc_step) for angle in (QUARTER_RING, HALF_RING)}
    for column in maze.list_columns():
        for unit in column:
            inner, outer = shapes[unit.half_angle]
            walls = (outer.conj(), inner.conj()) if unit.clockwise else (inner, outer)
            transformed = [unit.centre + np.exp(1j * unit.direction) * wall for wall in walls]
            left.append(transformed[0])
            right.append(transformed[1])
    mouth = 1j * (maze.cell - maze.channel) / 2 + np.array([0, maze.length])
    channel = [mouth[:1], *right, mouth[1:], mouth[1:] + 1j * maze.channel]
    channel += [np.concatenate(left)[::-1], mouth[:1] + 1j * maze.channel]
    points = np.concatenate(channel)
    return Outline(
        block=_make_rectangle(maze.length, 0, maze.height),
        maze=np.column_stack([points.real, points.imag]),
        bypass=_make_rectangle(maze.length, maze.height, maze.period),
    )


def _compute_walls(maze: Maze, half_angle: float, arc_step: float) -> tuple[Array, Array]:
    """The inner and outer wall of a unit that points along x, from throat to throat.

    Straight walls need no points of their own: they join the ends of the arcs.
    """
    slit, core = (
        maze.compute_half_angle(maze.inner_radius),
        maze.compute_half_angle(maze.core_radius),
    )
    ring = _make_arc(maze.inner_radius, slit, half_angle + slit, arc_step)
    around_core = _make_arc(maze.core_radius, -core, core - 2 * pi, arc_step)
    end_angle = half_angle - maze.compute_half_angle(maze.outer_radius)
    inner = np.concatenate([ring[::-1].conj(), around_core, ring])
    return inner, _make_arc(maze.outer_radius, -end_angle, end_angle, arc_step)


def _make_arc(radius: float, start: float, end: float, step: float) -> Array:
    return radius * np.exp(1j * np.linspace(start, end, ceil(abs(end - start) / step) + 1))


def _make_rectangle(length: float, bottom: float, top: float) -> Array:
    return np.array([[0, bottom], [length, bottom], [length, top], [0, top]], dtype=float)
