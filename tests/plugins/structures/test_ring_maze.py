import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path

from acoubench.harness.errors import InputError
from acoubench.plugins.solvers.fem.air import AirFem
from acoubench.plugins.solvers.fem.air.elements import Quadrilaterals, assemble_part
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.plugins.structures.ring_maze import RingMaze

MAZE, LOSSY = RingMaze(), RingMaze(losses=True)
SPACE, GRID = MAZE.space, MAZE.frequencies
CORNERS = SPACE.from_unit(np.array(list(product((0, 1), repeat=4))))
OUTSIDE = {
    "the paper's baseline": (2.5, 7, 2.5, 2.5),
    "short connectors": (1.3, 5, 1, 0.2),
    "long connectors": (1.3, 5, 1, 40),
    "core barely wider than its slit": (2, 3.01, 1, 2),
    "thin walls": (1.3, 5, 0.1, 2),
    "thick walls": (1, 9, 5, 2),
    "narrow channel": (0.3, 6, 1, 2),
}


def solve_fem(row, frequencies=GRID, structure=MAZE, **options):
    return AirFem(**options).solve(structure.air_mesh(SPACE.to_mapping(row)), frequencies)


def solve_tmm(row, frequencies=GRID, structure=MAZE):
    return NetworkTmm().solve(structure.duct_network(SPACE.to_mapping(row)), frequencies)


def compute_mean_error(spectrum, other):
    return np.abs(spectrum - other).mean()


def compute_area(polygon):
    x, y = polygon.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@pytest.fixture(scope="module")
def reference(reference_data):
    designs, table = (
        np.loadtxt(reference_data / f"ring-maze-{name}.csv", delimiter=",", skiprows=1)
        for name in ("designs", "tl")
    )
    assert table[:, 0] == pytest.approx(GRID)
    return list(zip(designs, table[:, 1:].T, strict=True))


def test_default_design_has_the_expected_measures():
    assert SPACE.default == {"d": 1.3, "R3": 5, "tw": 1, "lE": 2}
    assert MAZE.measures(SPACE.default) == pytest.approx(
        {"area_mm2": 59.2 * 13.3, "footprint_mm2": 59.2 * 53.2}
    )


def test_measures_accept_arrays():
    measures = MAZE.measures(dict(zip(SPACE.names, CORNERS.T, strict=True)))
    assert measures["area_mm2"][0] == pytest.approx(44.6 * 10.4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"d": 0}, "d must be"),
        ({"lE": -1}, "lE must be"),
        ({"tw": float("nan")}, "tw must be"),
        ({"R3": float("inf")}, "R3 must be"),
        ({"R3": 2.3}, r"R3 \(2.3 mm\) must exceed d \+ tw"),
    ],
)
def test_infeasible_design_is_rejected(change, message):
    design = SPACE.default | change
    assert len(MAZE.violations(design)) == 1
    for describe in (MAZE.air_mesh, MAZE.duct_network, MAZE.air_outline):
        with pytest.raises(InputError, match=message):
            describe(design)


def test_import_loads_no_slow_library():
    code = f"import sys, {RingMaze.__module__}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "torch", "pandas"} & set(modules)


def test_drawing_is_to_scale():
    axes = Figure().subplots()
    MAZE.draw(SPACE.default, axes)
    assert axes.get_aspect() == 1
    *_, maze = axes.collections[0].get_paths()
    expected = compute_area(MAZE.air_outline(SPACE.default).maze)
    assert compute_area(maze.vertices) == pytest.approx(expected, rel=0.01)


def test_outline_has_air_at_the_cores_and_solid_in_the_walls():
    air = Path(MAZE.air_outline(SPACE.default).maze)
    centres = np.array([(6.65 + 15.3 * i, 6.65 + 13.3 * j) for i in range(4) for j in range(4)])
    assert air.contains_points(centres).all()
    assert air.contains_points([(0.1, 6.65), (59.1, 6.65), (14.3, 46.55), (29.6, 6.65)]).all()
    assert not air.contains_points(centres + np.array([6, 6])).any()


def test_mesh_area_equals_outline_area():
    rng = np.random.default_rng(0)
    for wall, clearance, connector in 10 ** rng.uniform(-3, 1.5, (60, 3)):
        design = SPACE.to_mapping(np.array([1, 1 + wall + clearance, wall, connector]))
        mesh, outline = MAZE.air_mesh(design), MAZE.air_outline(design)
        areas = {
            part: assemble_part(part, Quadrilaterals.from_part(part), 8, False).masses.sum() * 1e6
            for part in mesh.parts
        }
        meshed = sum(areas[piece.part] for piece in mesh.pieces if not piece.part.ports)
        assert meshed == pytest.approx(
            compute_area(outline.maze) + compute_area(outline.bypass), rel=5e-4
        )


def test_fem_matches_the_reference_spectra(reference):
    errors = [compute_mean_error(solve_fem(design), spectrum) for design, spectrum in reference]
    assert max(errors) < 0.1
    assert np.mean(errors) < 0.03


def test_fem_converges_to_the_reference(reference):
    design, spectrum = reference[4]
    errors = [
        compute_mean_error(solve_fem(design, order=order), spectrum) for order in (5, 6, 8, 10)
    ]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < 0.005


@pytest.mark.parametrize("design", CORNERS, ids=str)
def test_fem_is_unitary_symmetric_and_converged_at_the_corners_of_the_box(design):
    scattering = AirFem().scattering(MAZE.air_mesh(SPACE.to_mapping(design)), GRID)
    assert np.abs(scattering.conj().mT @ scattering - np.eye(2)).max() < 1e-8
    assert np.abs(scattering[:, 0, 0] - scattering[:, 1, 1]).max() < 1e-6  # mirror symmetry
    assert compute_mean_error(solve_fem(design), solve_fem(design, order=11)) < 0.06


@pytest.mark.parametrize("design", OUTSIDE.values(), ids=OUTSIDE)
def test_solvers_are_accurate_outside_the_box(design):
    assert not MAZE.violations(SPACE.to_mapping(design))
    assert compute_mean_error(solve_fem(design), solve_fem(design, order=12)) < 0.1
    assert np.median(np.abs(solve_fem(design) - solve_tmm(design))) < 1


@pytest.mark.parametrize(("structure", "tolerance"), [(MAZE, 2e-3), (LOSSY, 0.02)])
@pytest.mark.parametrize("max_frequency", [1700, 4000])
def test_reduced_sweeps_match_the_direct_sweep(structure, tolerance, max_frequency):
    frequencies = np.linspace(100, max_frequency, 161)
    reduced = solve_fem(CORNERS[7], frequencies, structure, order=5)
    direct = solve_fem(CORNERS[7], frequencies[::20], structure, order=5, sweep="direct")
    assert compute_mean_error(reduced[::20], direct) < tolerance


@pytest.mark.parametrize(("structure", "tolerance"), [(MAZE, 1e-3), (LOSSY, 0.02)])
def test_result_at_a_frequency_does_not_depend_on_the_grid(structure, tolerance):
    design = CORNERS[9]
    expected = solve_fem(design, GRID, structure)
    assert (
        compute_mean_error(
            solve_fem(design, np.linspace(100, 1700, 3201), structure)[::10], expected
        )
        < tolerance
    )
    assert compute_mean_error(solve_fem(design, GRID[::-1], structure)[::-1], expected) < tolerance
    for n in (0, 150, 320):
        assert (
            compute_mean_error(solve_fem(design, GRID[[n, n]], structure), expected[n]) < tolerance
        )


@pytest.mark.parametrize(("solve", "limit"), [(solve_fem, 5020), (solve_tmm, 6010)])
def test_frequencies_with_cross_modes_are_rejected(solve, limit):
    with pytest.raises(InputError, match=f"no longer plane.* {limit} Hz"):
        solve((1.3, 5, 1, 2), np.array([100.0, 7000.0]))


@pytest.mark.parametrize("structure", [MAZE, LOSSY])
def test_tmm_agrees_with_fem(structure):
    designs = SPACE.from_unit(np.random.default_rng(1).random((8, 4)))
    errors = [
        compute_mean_error(solve_tmm(x, GRID, structure), solve_fem(x, GRID, structure))
        for x in designs
    ]
    assert np.mean(errors) < 0.4


@pytest.mark.parametrize("solve", [solve_fem, solve_tmm])
def test_losses_damp_a_transmission_zero_and_lower_its_frequency(solve, reference):
    band = np.arange(900.0, 1100.0, 5.0)
    tl = solve(reference[0][0], band, LOSSY)
    assert band[tl.argmax()] == pytest.approx(960, abs=5)
    assert tl.max() == pytest.approx(23, abs=0.6)
