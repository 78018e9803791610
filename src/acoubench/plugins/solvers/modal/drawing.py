"""Plots of plate modes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from acoubench.harness.contracts import Array
from acoubench.plugins.descriptions.layer_stack import LayerStack

from .duct import evaluate_duct_shapes
from .plate_modes import PlateModes

PANEL_INCHES = 1.6


def draw_modes(
    stack: LayerStack, modes: Sequence[PlateModes], orders: Array, count: int, figure: Figure
) -> None:
    """Draw a row of `count` panels for each plate, each scaled to its largest displacement."""
    figure.set_size_inches(PANEL_INCHES * count + 1.2, (PANEL_INCHES + 0.2) * len(modes) + 0.1)
    figure.set_layout_engine("constrained")
    panels = figure.subplots(len(modes), count, squeeze=False)
    axis = np.linspace(-0.5, 0.5, 81)
    cosines = evaluate_duct_shapes(orders, axis + 1j * axis[:, None])
    for number, (row, plate, plate_modes) in enumerate(
        zip(panels, stack.plates, modes, strict=True), 1
    ):
        row[0].set_ylabel(f"Plate {number}")
        for panel, omega, amplitudes in zip(
            row, plate_modes.omega, plate_modes.shapes.T, strict=False
        ):
            shape = np.tensordot(amplitudes, cosines, 1)
            shape /= shape.flat[np.abs(shape).argmax()]
            image = panel.imshow(shape, "RdBu_r", vmin=-1, vmax=1, interpolation="bilinear")
            image.set_extent((-0.5, 0.5, -0.5, 0.5))
            for disc in plate.discs:
                for centre in disc.centres:
                    position = (centre.real / stack.span, centre.imag / stack.span)
                    panel.add_patch(Circle(position, disc.radius / stack.span, fill=False, lw=0.7))
            panel.set(xticks=[], yticks=[])
            panel.set_title(f"{omega / (2 * np.pi):.1f} Hz", fontsize="medium")
    colorbar = figure.colorbar(image, ax=panels, ticks=[-1, 0, 1], aspect=15 * len(modes), pad=0.02)
    colorbar.set_label("Displacement")
