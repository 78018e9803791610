"""Designing the built-in structures. Each claim is checked by solving the design again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench import InputError, design, simulate
from acoubench.simulation.simulator import Simulator
from acoubench.workflows.design.report import cad
from acoubench.workflows.design.report.text import format_findings
from acoubench.workflows.design.search import plan

MAZE = {"d": 1.137, "R3": 5.512, "tw": 0.934, "lE": 2.4}
BAND = "690-760:20"
IDEAL, AS_BUILT = "ring-maze[losses=false]", "ring-maze[losses=true]"


def design_ideal_maze(**options):
    return design(IDEAL, solver="tmm", **options)


def test_maze_is_designed_as_built_by_default(command):
    result = command(f"design ring-maze --band {BAND} --out part")
    summary = json.loads(Path("part/design.json").read_text())
    assert (result.status, summary["met"], summary["structure"]) == (0, True, AS_BUILT)
    margin = simulate(AS_BUILT, summary["parameters"], frequencies="690:760:0.1").tl.min() - 20
    assert margin > 0
    assert "for the structure as built, with losses=true" in result.out
    assert summary["worst_margin"] == pytest.approx(margin, abs=0.01)
    names = "candidates.txt design.dxf design.json design.stl drawing.png spectrum.csv spectrum.png"
    assert sorted(path.name for path in Path("part").iterdir()) == names.split()


def test_ideal_maze_is_recovered_from_its_spectrum_and_checked_as_built(command):
    expected = simulate(IDEAL, MAZE, out="target.csv").tl[0]
    result = command(f"design {IDEAL} --target target.csv --out part")
    assert result.status == 0
    assert "Solved by fem, the target is met" in result.out
    assert f"As built, {AS_BUILT}, it is NOT met" in result.out

    summary = json.loads(Path("part/design.json").read_text())
    parameters = summary["parameters"]
    solved = simulate(IDEAL, parameters)
    assert np.abs(solved.tl[0] - expected).mean() == pytest.approx(summary["mean_error"], abs=1e-4)
    assert summary["mean_error"] < 0.05
    assert summary["area_mm2"] == solved.measures[0]["area_mm2"]
    assert summary["model"]
    assert len(summary["alternatives"]) >= 2
    assert f"{parameters['d']:.10g}" in result.out

    table = pd.read_csv("part/spectrum.csv")[["tl_db", "target_db", "as_built_db"]]
    as_built = simulate(AS_BUILT, parameters).tl[0]
    np.testing.assert_allclose(table.T, [solved.tl[0], expected, as_built], atol=1e-3)
    assert Path("part/candidates.txt").read_text().startswith(f'd "{parameters["d"]:g}, ')


def test_plate_stack_candidates_are_feasible_and_on_their_steps(monkeypatch):
    monkeypatch.setattr(plan, "MODEL_CALLS", 600)
    structure = Simulator("plate-stack").structure
    space = structure.space
    source = space.snap(space.from_unit(np.random.default_rng(1).uniform(0.2, 0.7, len(space))))
    target = simulate("plate-stack", designs=source)
    result = design("plate-stack", (target.frequencies, target.tl[0]), fix={"h_2": 0.3}, solves=60)
    assert result.verdict.relative_error < 2.27
    assert result.solves <= 60
    for candidate in result.candidates:
        row = np.array(list(candidate.parameters.values()))
        np.testing.assert_array_equal(space.snap(row), row)
        assert candidate.parameters["h_2"] == 0.3
        assert not structure.violations(candidate.parameters)


def test_minimized_maze_is_smaller_and_meets_its_band_at_every_frequency():
    best, smallest = (
        design_ideal_maze(bands=[BAND]),
        design_ideal_maze(bands=[BAND], minimize="area"),
    )
    assert best.verdict.margins[0].margin > 4
    assert smallest.measures["area_mm2"] < 0.9 * best.measures["area_mm2"]
    tl = simulate(IDEAL, smallest.parameters, solver="tmm", frequencies="690:760:0.01").tl
    assert 20 <= tl.min() < 20.3
    assert smallest.verdict.margins[0].margin == pytest.approx(tl.min() - 20, abs=0.01)


def test_absorption_band_is_designed_and_reported_without_decibels(command):
    line = "design ring-maze --solver tmm --response absorption --solves 200 --out part"
    result = command(f"{line} --band 690-760:0.2")
    summary = json.loads(Path("part/design.json").read_text())
    assert (result.status, summary["response"], summary["model"]) == (0, "absorption", None)
    assert "dB" not in result.out
    options = {"solver": "tmm", "response": "absorption", "frequencies": "690:760:0.25"}
    absorption = simulate(AS_BUILT, summary["parameters"], **options).dataset.spectra
    assert summary["worst_margin"] == pytest.approx(absorption.min() - 0.2, abs=1e-6)
    assert list(pd.read_csv("part/spectrum.csv")) == ["frequency_hz", "absorption", "target"]

    result = command(f"{line} --band 690-760:1.03 --solves 4")
    assert result.status == 1
    assert "absorption cannot be above 1." in result.out


def test_structure_without_a_surrogate_is_searched_on_the_solver_reproducibly():
    structure, options = "plate-stack[layers=1]", {"solver": "tmm", "solves": 300}
    first, second = (design(structure, bands=["250-300:12"], **options) for _ in range(2))
    assert first.model is None
    assert first.verdict.met
    assert first.candidates == second.candidates


def test_surrogate_does_not_guide_beyond_its_grid():
    result = design_ideal_maze(bands=["1800-1850:10"], solves=200)
    assert result.model is None
    assert result.verdict.met


def test_unmet_target_exits_with_1_and_writes_the_closest_design(command, monkeypatch):
    monkeypatch.setattr(cad, "PACKAGES", ("no_such_package",))
    result = command(f"design ring-maze --solver tmm --band {BAND} --band 101.5-150:60 --out part")
    summary = json.loads(Path("part/design.json").read_text())
    assert (result.status, summary["met"]) == (1, False)
    assert f"closest design found. It falls {-summary['worst_margin']:.2f} dB short" in result.out
    assert "pip install '.[cad]'" in result.err
    levels = pd.read_csv("part/spectrum.csv", index_col="frequency_hz")["target_db"]
    np.testing.assert_array_equal(levels[[100, 101.5]], [np.nan, 60])


def test_default_solver_gives_a_second_opinion_on_a_low_fidelity_one(command):
    fixed = {"L": 85.7, "h_1": 0.31, "hm_1": 0.5, "R_1": 7, "r1_1": 3, "r2_1": 3}
    fixed |= {"d1_1": 24.6, "d2_1": 24.4}
    options = " ".join(f"--fix {name}={value}" for name, value in fixed.items())
    result = command(f"design plate-stack[layers=1] --solver tmm --band 250-300:12 {options}")
    margin = simulate("plate-stack[layers=1]", fixed, frequencies="250:300:1").tl.min() - 12
    assert "Solved by tmm, the target is met" in result.out
    assert f"modal, the default solver, it is NOT met: worst margin {margin:.2f} dB" in result.out


def test_design_that_is_solvable_only_at_the_target_keeps_its_checks():
    result = design_ideal_maze(bands=["100-150:3"], fix=MAZE | {"R3": 40})
    assert "Cannot compute the spectrum outside the target" in result.notes[1]
    assert result.frequencies[[0, -1]].tolist() == [100, 150]
    assert result.spectrum.min() - 3 == pytest.approx(-result.verdict.error)
    assert result.as_built
    assert result.tolerance


def test_narrow_miss_is_not_printed_as_zero():
    level = simulate(IDEAL, MAZE, solver="tmm", frequencies=[700]).tl.item() + 0.002
    lines = format_findings(design_ideal_maze(bands=[(700, 700, level)], fix=MAZE))
    assert "NOT met: worst margin -0.002 dB" in lines[0]
    assert "falls 0.002 dB short" in lines[1]


def test_zero_target_in_kilohertz_gets_a_note_and_no_relative_error():
    result = design_ideal_maze(target={0.3: 0, 0.7: 0}, fix=MAZE)
    assert "If you meant kHz" in result.notes[0]
    assert result.verdict.relative_error is None
    assert "relative" not in format_findings(result)[0]


def test_tolerance_study_and_as_built_verdict_match_direct_solves():
    def compute_margin(structure=IDEAL, **changes):
        solved = simulate(structure, MAZE | changes, solver="tmm", frequencies="400:450:0.25")
        return solved.tl.min() - 15

    result = design_ideal_maze(bands=["400-450:15"], fix=MAZE)
    assert result.parameters == MAZE
    assert -result.as_built.verdict.error == pytest.approx(compute_margin(AS_BUILT))
    expected = min(compute_margin(d=MAZE["d"] + change) for change in (-0.05, 0.05))
    assert -result.tolerance.errors["d"] == pytest.approx(expected)
    assert result.tolerance.solved_count == 8 + 16
    assert result.tolerance.worst.error >= max(result.tolerance.errors.values())


def test_fixed_value_may_lie_outside_the_training_range():
    result = design_ideal_maze(bands=[BAND], fix={"lE": 5}, solves=100)
    assert result.parameters["lE"] == 5
    assert "lE = 5 is outside 1 to 3" in result.notes[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ring-maze", "Give either --target"),
        (f"ring-mase --band {BAND}", "Did you mean ring-maze"),
        (f"runs/model.safetensors --band {BAND}", "no fitted model"),
        (f"mine.py:Maze --band {BAND}", "no file"),
        (f"mine.nc --band {BAND}", "Fit models to it first"),
        (f"ring-maze --band {BAND} --fix r3=5", "Did you mean R3"),
        (f"ring-maze --band {BAND} --fix R3=1", "must exceed d + tw"),
        (f"ring-maze --band {BAND} --fix d=inf", "finite"),
        (f"ring-maze --band {BAND} --minimize mass", "Choose from: area"),
        (f"ring-maze --band {BAND} --model mlp", "is a structure"),
        (f"ring-maze --band {BAND} --solves 0", "--solves must be"),
        (f"ring-maze --band {BAND} --within 1", "apply to --target"),
        (f"ring-maze --band {BAND} --response reflection", "is complex"),
        ("ring-maze --band 690-760:-20", "a number above 0"),
        ("ring-maze --band 690-760:1e300", "within ±1000 dB"),
        ("ring-maze --band 50000-60000:20 --solves 5", "rejected every design"),
        (f"plate-stack --band {BAND} --fix h_1=0.333", "The nearest is 0.33"),
    ],
)
def test_invalid_request_exits_with_2_and_writes_nothing(command, line, message):
    result = command(f"design {line} --out part")
    assert result.status == 2
    assert message in result.err
    assert not Path("part").exists()


@pytest.mark.parametrize("fix", [{"d": None}, {"d": [1, 2]}, [1, 2]])
def test_fix_must_map_names_to_numbers(fix):
    with pytest.raises(InputError, match=r"^fix must map each parameter name to one real number"):
        design("ring-maze", bands=[BAND], fix=fix)
