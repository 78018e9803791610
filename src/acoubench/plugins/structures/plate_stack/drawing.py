"""A drawing of the plate stack, to scale and in mm: a section, and the face of each plate."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.layer_stack import LayerStack, Plate, Porous

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FRAME, STEEL = "#2f3b47", "#8794a1"
PLATE, FACE = "#1f77b4", "#d6e7f5"
WOOL = "#f3d98b"
MM = 1e-3
UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(36) / 36)


class _Polygon(NamedTuple):
    """A filled outline, whose vertices are x + iy in mm."""

    vertices: Array
    face_colour: str
    edge_colour: str = "none"
    line_width: float = 0.0


def draw_stack(stack: LayerStack, frame: float, axes: "Axes") -> None:
    """Draw the section on the left, with sound from the top, and the faces in a grid next to it."""
    from matplotlib.collections import PolyCollection

    span = stack.span / MM
    pitch = 1.2 * (span + 2 * frame)
    column_count = math.ceil(math.sqrt(len(stack.plates)))
    font_size = min(9.0, 18 / column_count)
    polygons = list(_iterate_section(stack, 0.15 * span, frame))
    for index, plate in enumerate(stack.plates):
        row, column = divmod(index, column_count)
        x, y = pitch * (column + 1.15), -pitch * row
        polygons += _iterate_face(plate, complex(x, y), span, frame)
        axes.text(x, y + 0.44 * pitch, f"Plate {index + 1}", ha="center", size=font_size)
    vertices, face_colours, edge_colours, line_widths = zip(*polygons, strict=True)
    # One collection is several times faster than a call of `Axes.fill` for each polygon.
    collection = PolyCollection(
        [np.column_stack([points.real, points.imag]) for points in vertices],
        facecolors=face_colours,
        edgecolors=edge_colours,
        linewidths=line_widths,
    )
    axes.add_collection(collection)
    _annotate_section(axes, stack, 0.15 * span, frame, font_size)
    axes.autoscale_view()
    axes.set(aspect="equal")
    axes.set_axis_off()


def _iterate_face(plate: Plate, centre: complex, span: float, frame: float) -> Iterator[_Polygon]:
    for side, colour in ((span + 2 * frame, FRAME), (span, FACE)):
        yield _Polygon(_make_rectangle(centre - 0.5j * side, side, side), colour, FRAME, 0.4)
    for disc in plate.discs:
        for offset in disc.centres:
            yield _Polygon(centre + (offset + disc.radius * UNIT_CIRCLE) / MM, STEEL, FRAME, 0.6)


def _iterate_section(stack: LayerStack, top: float, frame: float) -> Iterator[_Polygon]:
    """Yield the cut along the x-axis. Discs are on the incident side of their plate."""
    span = stack.span / MM
    y, plates = top, []
    for layer in stack.layers:
        y -= (thickness := layer.thickness / MM)
        if isinstance(layer, Porous):
            yield _Polygon(_make_rectangle(1j * y, span, thickness), WOOL)
        elif isinstance(layer, Plate):
            plates.append(_Polygon(_make_rectangle(1j * y, span, thickness), PLATE, PLATE, 0.5))
            for disc in layer.discs:
                for x in (centre.real / MM for centre in disc.centres if not centre.imag):
                    size = 2 * disc.radius / MM, disc.height / MM
                    yield _Polygon(_make_rectangle(complex(x, y + thickness), *size), STEEL)
    yield from plates  # on top and outlined, as they are too thin to be visible otherwise
    for x in (-(span + frame) / 2, (span + frame) / 2):
        yield _Polygon(_make_rectangle(complex(x, y - 4), frame, top - y + 8), FRAME)


def _annotate_section(
    axes: "Axes", stack: LayerStack, top: float, frame: float, font_size: float
) -> None:
    side = stack.span / MM + 2 * frame
    depth = sum(layer.thickness for layer in stack.layers) / MM
    arrow = {"arrowstyle": "-|>", "color": FRAME}
    axes.annotate("", (0, top + 5), (0, 0.5 * side), arrowprops=arrow)
    axes.text(0, 0.528 * side, "Sound", ha="center", size=font_size)
    y = top - depth - 0.12 * side
    dimension = {"arrowstyle": "<->", "color": FRAME, "shrinkA": 0, "shrinkB": 0, "lw": 0.8}
    axes.annotate("", (-side / 2, y), (side / 2, y), arrowprops=dimension)
    caption = f"L = {side:.4g} mm\n{depth:.4g} mm deep\nCut at y = 0"
    axes.text(0, y - 0.04 * side, caption, ha="center", va="top", size=font_size, linespacing=1.5)
    axes.update_datalim([(0, y - 0.35 * side), (0, 0.6 * side)])


def _make_rectangle(base_centre: complex, width: float, height: float) -> Array:
    corners = [-width / 2, width / 2, width / 2 + 1j * height, -width / 2 + 1j * height]
    return base_centre + np.array(corners)
