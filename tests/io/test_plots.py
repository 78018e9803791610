import pytest

from acoubench import Axis, Response
from acoubench.io.plots import add_legend, label_axes, write_figure

INVALID_MATHTEXT = r"$\unknown{$"


def test_labels_are_not_parsed_as_mathtext(tmp_path):
    response, axis = Response("r", INVALID_MATHTEXT), Axis("x", INVALID_MATHTEXT)
    with write_figure(tmp_path / "plot.svg", 4, 3) as figure:
        axes = figure.add_subplot()
        axes.plot([1, 2], label=INVALID_MATHTEXT)
        label_axes(axes, INVALID_MATHTEXT, response, axis)
        add_legend(axes)
    assert (tmp_path / "plot.svg").read_text(encoding="utf-8").count(INVALID_MATHTEXT) == 4


def test_no_file_is_written_if_drawing_fails(tmp_path):
    with pytest.raises(RuntimeError), write_figure(tmp_path / "plot.png", 4, 3):
        raise RuntimeError
    assert not list(tmp_path.iterdir())
