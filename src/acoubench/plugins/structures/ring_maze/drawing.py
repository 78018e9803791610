"""A ring maze drawn to scale."""

from math import radians
from typing import TYPE_CHECKING

import numpy as np

from .geometry import Maze
from .outline import air_outline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ARC_STEP = radians(8)
SOLID, AIR, INK, SOUND = "#33475b", "#e3f1fb", "#1d2935", "#d9622b"


def draw(maze: Maze, axes: "Axes") -> None:
    """Draw one period of the duct in mm, with sound incident from the left."""
    from matplotlib.collections import PolyCollection

    outline = air_outline(maze, ARC_STEP)
    margin = 0.2 * maze.period
    left, right = -margin, maze.length + margin
    duct = np.array([(left, 0), (right, 0), (right, maze.period), (left, maze.period)])
    # `Axes.fill` is ten times slower, as it visits each segment in Python to find the limits.
    polygons = [duct, outline.block, outline.maze]
    axes.add_collection(PolyCollection(polygons, facecolors=[AIR, SOLID, AIR], linewidths=0))
    for y in (0, maze.period):
        axes.plot([left, right], [y, y], color=INK, linewidth=0.8, linestyle="--")
    axes.plot([0, maze.length], [maze.period, maze.period], color=SOLID, linewidth=2.5)

    arrow = {"arrowstyle": "-|>", "color": SOUND, "linewidth": 1.8, "mutation_scale": 14}
    for start in (left, maze.length):
        tail, head = ((start + fraction * margin, maze.period / 2) for fraction in (0.15, 0.85))
        axes.annotate("", xy=head, xytext=tail, arrowprops=arrow)
    middle = maze.length / 2, maze.height + maze.bypass / 2
    axes.text(*middle, "bypass", color=INK, fontsize=8, ha="center", va="center_baseline")

    padding = 0.02 * maze.period
    axes.set(xlim=(left, right), ylim=(-padding, maze.period + padding), aspect="equal")
    axes.set(xlabel="x (mm)", ylabel="y (mm)", frame_on=False)
