import numpy as np
import pytest

import acoubench
from acoubench.harness.contracts import Goal
from acoubench.plugins.tasks.compact.goals import (
    compute_fractions_above,
    create_goals,
    has_peak_in_bands,
    make_gaussian_target,
)
from acoubench.plugins.tasks.compact.settings import GoalSettings

CORNERS = """
import numpy as np
from acoubench.harness.contracts import CompactModel

class Corners(CompactModel):
    def fit(self, training, aids):
        self.space = training.problem.space

    def shrink(self, goals, area):
        return np.array([[self.space.high, self.space.low]] * len(goals))
"""


@pytest.fixture(scope="module")
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(60))


def run_compact_table(maze, directory, keys, code=CORNERS):
    (directory / "corners.py").write_text(code)
    suite = f"task = 'compact'\ndataset = '{maze.path}'\nmodels = ['corners.py:Corners']\n{keys}"
    (directory / "suite.toml").write_text(suite)
    return acoubench.run(directory / "suite.toml", out=directory / "out", jobs=1)


def test_band_is_met_by_a_peak_and_not_by_a_high_slope(maze):
    bands = ((400, 600), (1000, 1200))
    goal = Goal("two", bands, 20, make_gaussian_target(maze.frequencies, bands, 20))
    assert goal.spectrum[np.isin(maze.frequencies, [400, 500, 600])].tolist() == [20, 30, 20]
    spectrum = np.interp(maze.frequencies, [450, 500, 550, 900, 1700], [0, 25, 0, 21, 40])
    assert has_peak_in_bands(maze, goal, spectrum).tolist() == [True, False]
    assert compute_fractions_above(maze, goal, spectrum).tolist() == [0.2, 1]


def test_goals_from_test_designs_are_met_by_those_designs(maze):
    goals = create_goals(maze, GoalSettings(cases=[], threshold=20, reachable=4, split="main"))
    assert len(goals) == 4
    for goal in goals:
        assert has_peak_in_bands(maze, goal, goal.spectrum).all()
        assert (compute_fractions_above(maze, goal, goal.spectrum) == 1).all()


def test_run_reports_areas_references_and_unreachable_cases(maze, tmp_path):
    keys = """
        cases = [{ name = "Too low", bands = [[100, 160]] }]
        reachable = 1
        references = { fixed = { d = 2.5, R3 = 7, tw = 2.5, lE = 2.5 } }
    """
    (row,) = run_compact_table(maze, tmp_path, keys).rows
    assert row.subject["track"] == "Too low (100–160), 1 reachable cases"
    stated, reachable_case, fixed = row.result["details"]
    assert stated["verdict"].startswith("out of reach")
    assert not reachable_case["verdict"].startswith("out of reach")
    largest, smallest = (4 * 16.2 + 9) * 16.2, (4 * 10.4 + 3) * 10.4  # the paper's Eq. 28
    assert (stated["area_before_mm2"], stated["area_after_mm2"]) == (1195.6, 463.8)
    assert row.result["scores"]["area_reduction"] == pytest.approx(100 * (1 - smallest / largest))
    assert (fixed["design"], fixed["area_after_mm2"]) == ("fixed", pytest.approx(2010, abs=0.5))

    case = row.result["examples"][0]
    assert case["goal"] == {"name": "Too low", "bands": [[100, 160]], "threshold": 20}
    assert case["proposed"] == maze.space.low.tolist()
    error = np.abs(np.subtract(case["predicted"], case["truth"])).mean()
    assert error == pytest.approx(row.result["errors"][0], rel=1e-3)


@pytest.mark.parametrize("corner", ["high", "low"])
def test_infeasible_design_saves_no_area(maze, tmp_path, corner):
    code = CORNERS.replace(f"self.space.{corner}", f"np.nan * self.space.{corner}")
    (row,) = run_compact_table(maze, tmp_path, "reachable = 1", code).rows
    assert row.result["scores"]["area_reduction"] == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "no goals"),
        ("cases = [{ name = 'x', bands = [[760, 690]] }]", "lower edge first"),
        ("reachable = 1\nreferences = { fixed = { d = 1 } }", "a value for d, R3, tw, lE"),
    ],
)
def test_invalid_goals_are_rejected(maze, tmp_path, keys, message):
    suite = tmp_path / "suite.toml"
    suite.write_text(f"task = 'compact'\ndataset = '{maze.path}'\nmodels = ['compact']\n{keys}")
    with pytest.raises(acoubench.InputError, match=message):
        acoubench.run(suite, out=tmp_path / "out")
