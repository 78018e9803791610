"""Figure files and labels, without pyplot's global state."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from acoubench.harness.contracts import FREQUENCY, Axis, Response, Structure
from acoubench.harness.files import write_output_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")


@contextmanager
def write_figure(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """Yield a figure of `width` by `height` inches, and save it to `path` if the block succeeds."""
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    yield figure
    with write_output_file(path) as temporary:
        figure.savefig(temporary, dpi=150)


def label_axes(axes: "Axes", title: str, response: Response, axis: Axis = FREQUENCY) -> None:
    """Label a plot of `response` over `axis`. No text is parsed as mathtext."""
    axes.set_title(title, parse_math=False)
    axes.set_ylabel(response.plot_label, parse_math=False)
    axes.set_xlabel(axis.plot_label, parse_math=False)
    axes.margins(x=0)
    axes.grid(alpha=0.3)


def add_legend(parent: "Axes | Figure", **options: Any) -> None:
    """Add a frameless legend whose labels are not parsed as mathtext."""
    for text in parent.legend(frameon=False, **options).texts:
        text.set_parse_math(False)


def has_drawing(structure: Structure) -> bool:
    """Whether `structure` overrides `Structure.draw`."""
    return type(structure).draw is not Structure.draw
