import re
import runpy
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from acoubench import build_leaderboard, new_plugin
from acoubench.harness import loading
from acoubench.workflows.leaderboard import drawings

MAZE_PARAMETERS = ["d", "R3", "tw", "lE"]
MAZE_DESIGN = [1.3, 5, 1, 2]


@pytest.fixture
def add_and_draw(add_summary, results, tmp_path, monkeypatch):
    """Add an entry with these designs as its examples. Returns all designs that are drawn."""
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path / "cache"))

    def add_and_draw(structure, *designs, model="a", error=1, **subject):
        curves = {"truth": [1, 2], "predicted": [1, 2]}
        examples = [{"kind": "best", "row": 0, "design": design} | curves for design in designs]
        data = {"structure": structure, "parameters": MAZE_PARAMETERS, "frequencies": [1, 2]}
        add_summary(model, error, result={"examples": examples, "data": data}, **subject)
        keys = drawings.draw_designs(build_leaderboard(results).tables)
        return [[value for _, value in key.values] for key in keys]

    return add_and_draw


def replace_maze_drawing(monkeypatch, draw):
    maze_class = loading.load_entry("structure", "ring-maze")
    monkeypatch.setattr(maze_class, "draw", lambda self, design, axes: draw(axes))


def parse_polygons(drawing):
    root = ElementTree.fromstring(f"<svg>{drawing.svg}</svg>")
    paths = (re.findall(r"-?[\d.]+", path.get("d")) for path in root.iter("path"))
    return [np.array(numbers, float).reshape(-1, 2) for numbers in paths]


def compute_area(polygon):
    x, y = polygon.T
    return abs(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def test_maze_channel_is_drawn_to_scale():
    maze = loading.create_entry("structure", "ring-maze")
    drawing = drawings.draw_design(maze, maze.space.default)
    channel = max(parse_polygons(drawing), key=len)
    expected = compute_area(maze.air_outline(maze.space.default).maze)
    assert compute_area(channel) / drawing.scale**2 == pytest.approx(expected, rel=0.005)
    assert drawing.unit == "mm"
    left, top, width, height = drawing.box
    assert ((left, top) <= channel).all()
    assert (channel <= (left + width, top + height)).all()


def test_plate_stack_discs_are_drawn_to_scale():
    stack = loading.create_entry("structure", "plate-stack")
    drawing = drawings.draw_design(stack, stack.space.default)
    areas = [compute_area(polygon) for polygon in parse_polygons(drawing) if len(polygon) > 30]
    radii = np.sqrt(np.sort(areas) / np.pi) / drawing.scale
    assert radii == pytest.approx([5] * 16 + [10] * 4, rel=0.015)


def test_structure_template_is_drawn(tmp_path):
    new_plugin("chamber", kind="structure", out=tmp_path)
    chamber = runpy.run_path(str(next(tmp_path.rglob("structure.py"))))["ChamberStructure"]()
    *_, width, height = drawings.draw_design(chamber, {"length": 100, "radius": 40}).box
    assert width / height == pytest.approx(2, rel=0.01)


def test_design_is_drawn_once_and_infeasible_design_never(add_and_draw):
    add_and_draw("ring-maze[losses=true]", MAZE_DESIGN, model="other")
    assert add_and_draw("ring-maze[losses=true]", [1.3, 2, 1, 2], MAZE_DESIGN) == [MAZE_DESIGN]


def test_cached_design_is_not_drawn_again(add_and_draw, monkeypatch):
    add_and_draw("ring-maze", MAZE_DESIGN)
    replace_maze_drawing(monkeypatch, lambda axes: pytest.fail("draw was called."))
    assert add_and_draw("ring-maze", MAZE_DESIGN, model="other") == [MAZE_DESIGN]


def test_leaders_of_all_tables_are_drawn_first(add_and_draw, monkeypatch):
    monkeypatch.setattr(drawings, "MAX_DRAWING_COUNT", 2)
    best, second, other_leader = ([width, 5, 1, 2] for width in (1, 1.1, 1.2))
    add_and_draw("ring-maze", second, model="second", error=2)
    add_and_draw("ring-maze", other_leader, split="other")
    assert add_and_draw("ring-maze", best) == [best, other_leader]


@pytest.mark.parametrize(
    "name", [None, "unknown", "ring-maze[", "ring-maze[colour=red]", "os:abort"]
)
def test_only_installed_structures_are_drawn(add_and_draw, name):
    assert add_and_draw(name, MAZE_DESIGN) == []


def test_summary_cannot_name_a_file(add_and_draw, tmp_path, monkeypatch):
    (source := tmp_path / "source.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    add_and_draw(f"{source}:Structure", MAZE_DESIGN)
    assert not (tmp_path / "ran").exists()
    monkeypatch.setattr(loading, "create_entry", lambda *name: pytest.fail(f"Created {name}."))
    assert add_and_draw(f"ring-maze[config={source}]", MAZE_DESIGN) == []


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes: axes.imshow([[0, 1]]),
        lambda axes: axes.plot([0, 1], [0, 1], "o--", color="tab:blue"),
        lambda axes: axes.bar([0, 1], [2, 3], hatch="/"),
    ],
)
def test_draw_may_call_any_axes_method(add_and_draw, monkeypatch, draw):
    replace_maze_drawing(monkeypatch, draw)
    assert add_and_draw("ring-maze", MAZE_DESIGN) == [MAZE_DESIGN]


@pytest.mark.parametrize("draw", [lambda axes: 1 / 0, lambda axes: print("nothing")])
def test_failed_or_empty_drawing_is_omitted(add_and_draw, monkeypatch, capsys, draw):
    replace_maze_drawing(monkeypatch, draw)
    assert add_and_draw("ring-maze", MAZE_DESIGN) == []
    assert not capsys.readouterr().out


def test_drawing_does_not_depend_on_the_matplotlib_settings(add_and_draw, results):
    with matplotlib.rc_context({"savefig.bbox": "tight", "text.color": "red"}):
        add_and_draw("ring-maze", MAZE_DESIGN)
    ((key, cached),) = drawings.draw_designs(build_leaderboard(results).tables).items()
    maze = loading.create_entry("structure", "ring-maze")
    assert cached == drawings.draw_design(maze, dict(key.values))
