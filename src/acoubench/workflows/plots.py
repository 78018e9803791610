"""The plot of `simulate` and `predict`."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acoubench.harness.contracts import Array, Response, Structure
from acoubench.io.plots import add_legend, has_drawing, label_axes, write_figure

from .spectra import DesignSpectra

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CURVES = 200
MAX_LEGEND_ENTRIES = 10


def plot_spectra(
    result: DesignSpectra,
    title: str,
    path: Path,
    *,
    structure: Structure | None = None,
    extrapolated: Array | None = None,
) -> None:
    """Plot the spectra of `result`: a complex response as its magnitude and phase.

    Args:
        structure: Draws a single design beside its spectrum.
        extrapolated: A mask of the designs to draw dashed, as outside the training range.
    """
    if len(result) != 1 or (structure and not has_drawing(structure)):
        structure = None
    if len(result) > MAX_CURVES:
        title += f" (the first {MAX_CURVES} of {len(result):,} designs)"
    is_dashed = np.zeros(len(result), bool) if extrapolated is None else extrapolated
    panels = _make_panels(result.response, result.spectra[:MAX_CURVES])
    with write_figure(path, 12 if structure else 8, 2.5 + 2 * len(panels)) as figure:
        grid = figure.add_gridspec(len(panels), 2 if structure else 1)
        for index, (response, values) in enumerate(panels):
            axes = figure.add_subplot(grid[index, 0])
            _draw_curves(axes, result, values, is_dashed)
            label_axes(axes, "" if index else title, response, result.axis)
            if index == 0 and axes.get_legend_handles_labels()[0]:
                add_legend(axes)
        if structure:
            design = result.space.to_mapping(result.designs[0])
            structure.draw(design, figure.add_subplot(grid[:, 1]))


def _make_panels(response: Response, spectra: Array) -> list[tuple[Response, Array]]:
    if not response.is_complex:
        return [(response, spectra)]
    magnitude = Response(f"magnitude of {response.name}", response.unit)
    phase = Response(f"phase of {response.name}", "degrees")
    return [(magnitude, np.abs(spectra)), (phase, np.angle(spectra, deg=True))]


def _draw_curves(axes: "Axes", result: DesignSpectra, values: Array, is_dashed: Array) -> None:
    """Draw a few curves with a color and a label each, and many in one color per line style."""
    lines = axes.plot(result.frequencies, values.T, marker="o" if values.shape[1] == 1 else "")
    for index, (line, name) in enumerate(zip(lines, result.column_names, strict=False)):
        suffix = ", outside the training range" if is_dashed[index] else ""
        line.set_linestyle("--" if is_dashed[index] else "-")
        if len(result) > MAX_LEGEND_ENTRIES:
            line.set(linewidth=0.5, alpha=0.4, color="C0")
            if is_dashed[index]:
                label = "Outside the training range" if index == is_dashed.argmax() else ""
                line.set(alpha=1, color="C3", zorder=3, label=label)
        elif suffix or not result.is_single_design:
            line.set_label(name + suffix)
