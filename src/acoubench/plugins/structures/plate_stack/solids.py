"""The plate stack as solids in mm, with sound incident on the first plate from +z."""

import numpy as np

from acoubench.harness.contracts import Array, Circle, Prism
from acoubench.plugins.descriptions.layer_stack import LayerStack, Plate

MM = 1e-3
OVERHANG = 4.0  # of the frame, beyond the outer plates


def build_solids(stack: LayerStack, frame: float) -> list[Prism]:
    """Build the free span of each plate, its discs, and the frame. The glass wool is omitted."""
    span, top, prisms = stack.span / MM, 0.0, []
    part_names = (f"plate_{number}" for number in range(1, len(stack.plates) + 1))
    for layer in stack.layers:
        bottom = top - layer.thickness / MM
        if isinstance(layer, Plate):
            part = next(part_names)
            prisms.append(Prism(part, _make_square(span), bottom, top))
            for disc in layer.discs:
                for centre in sorted(disc.centres, key=lambda point: (point.real, point.imag)):
                    circle = Circle(centre.real / MM, centre.imag / MM, disc.radius / MM)
                    prisms.append(Prism(part, circle, top, top + disc.height / MM))
        top = bottom
    if frame:
        outside = _make_square(span + 2 * frame)
        prisms.append(Prism("frame", outside, top - OVERHANG, OVERHANG, (_make_square(span),)))
    return prisms


def _make_square(side: float) -> Array:
    return side / 2 * np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
