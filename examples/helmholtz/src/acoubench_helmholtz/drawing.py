"""A section of the silencer, drawn to scale."""

from typing import TYPE_CHECKING

import numpy as np

from acoubench import Design

if TYPE_CHECKING:
    from matplotlib.axes import Axes

AIR_COLOR, WALL_COLOR, ARROW_COLOR = "#e3f1fb", "#33475b", "#d9622b"


def draw_section(design: Design, pipe_radius: float, axes: "Axes") -> None:
    neck, cavity = design["neck_radius"], design["cavity_radius"]
    cavity_bottom = pipe_radius + design["neck_length"]
    end, cavity_top = 2.5 * cavity, cavity_bottom + design["cavity_depth"]
    x = np.array([end, neck, neck, cavity, cavity])
    y = np.array([pipe_radius, pipe_radius, cavity_bottom, cavity_bottom, cavity_top])
    x, y = np.concatenate([-x, x[::-1]]), np.concatenate([y, y[::-1]])

    axes.fill([*x, end, -end], [*y, -pipe_radius, -pipe_radius], color=AIR_COLOR, linewidth=0)
    axes.plot(x, y, [-end, end], [-pipe_radius, -pipe_radius], color=WALL_COLOR, linewidth=2)
    arrow = {"arrowstyle": "-|>", "color": ARROW_COLOR, "linewidth": 1.8}
    axes.annotate("", xy=(-0.5 * end, 0), xytext=(-0.95 * end, 0), arrowprops=arrow)
    axes.set(aspect="equal", xlabel="x (mm)", ylabel="y (mm)")
