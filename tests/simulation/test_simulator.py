import numpy as np
import pytest

from acoubench import (
    ABSORPTION,
    TL,
    TRANSMISSION,
    FunctionStructure,
    InputError,
    Parameter,
    ReflectionSolver,
    Solver,
)
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.simulation.simulator import Simulator

MAZE_DESIGN = np.array([[1.3, 5, 1, 2]])
GRID = np.array([100.0, 500.0, 900.0])


def make_simulator(function, **options):
    return Simulator.from_user(FunctionStructure(function, [Parameter("x", 0, 1)], GRID, **options))


@pytest.mark.parametrize(
    ("structure", "solver"),
    [
        ("ring-maze[losses=true]", "fem"),
        ("ring-maze[losses=true]", "tmm"),
        ("plate-stack[layers=2]", "modal"),
        ("plate-stack[layers=2]", "tmm"),
        ("plate-stack[layers=1]", "fem[resolution=0.1]"),
    ],
)
def test_builtin_responses_are_consistent(structure, solver):
    def solve(response):
        simulator = Simulator(structure, solver, response)
        design = np.array([list(simulator.structure.space.default.values())])
        return simulator.solve(design, GRID).spectra

    r, t, absorption = solve("reflection"), solve("transmission"), solve(ABSORPTION)
    assert np.all((r.imag != 0) & (t.imag != 0) & (absorption > 0))
    assert solve(None) == pytest.approx(-20 * np.log10(np.abs(t)))
    assert absorption == pytest.approx(1 - np.abs(r) ** 2 - np.abs(t) ** 2)


def test_solver_with_only_solve_gives_only_tl():
    class Flat(Solver):
        solves = "duct_network"

        def solve(self, description, frequencies):
            return np.full(len(frequencies), 3)

    simulator = Simulator.from_user("ring-maze", Flat)
    assert simulator.response == TL
    assert simulator.solve(MAZE_DESIGN, GRID).spectra.tolist() == [[3, 3, 3]]
    with pytest.raises(InputError, match=r"does not compute the response 'absorption'.* tl\."):
        Simulator.from_user("ring-maze", Flat, "absorption")


def test_subclass_of_a_builtin_solver_may_override_solve():
    class Offset(NetworkTmm):
        def solve(self, description, frequencies):
            return super().solve(description, frequencies) + 1

    offset, plain = (
        Simulator.from_user("ring-maze", solver).solve(MAZE_DESIGN, GRID).spectra
        for solver in (Offset, "tmm")
    )
    assert offset == pytest.approx(plain + 1)


def test_one_port_solver_gives_absorption_and_reflection():
    class Wall(ReflectionSolver):
        solves = "quantities"

        def compute_reflection(self, description, frequencies):
            return np.full(len(frequencies), 0.6j)

    simulator = Simulator.from_user("ring-maze", Wall)
    assert simulator.response == ABSORPTION
    assert simulator.solve(MAZE_DESIGN, GRID).spectra == pytest.approx(0.64)
    reflection = Simulator.from_user("ring-maze", Wall, "reflection").solve(MAZE_DESIGN, GRID)
    assert reflection.spectra == pytest.approx(0.6j)
    with pytest.raises(InputError, match="Choose from: absorption, reflection"):
        Simulator.from_user("ring-maze", Wall, "tl")


def test_complex_values_are_kept_only_for_a_complex_response():
    def compute_transmission(design, frequencies):
        return np.exp(-1j * frequencies / 1000)

    result = make_simulator(compute_transmission, response=TRANSMISSION).solve(
        np.ones((1, 1)), GRID
    )
    assert result.spectra[0] == pytest.approx(compute_transmission(None, GRID))
    with pytest.raises(InputError, match="complex values, but its response 'tl' is real"):
        make_simulator(compute_transmission).solve(np.ones((1, 1)), GRID)


def test_complex_dtype_without_an_imaginary_part_is_real():
    result = make_simulator(lambda design, f: f + 0j).solve(np.ones((1, 1)), GRID)
    assert result.spectra.dtype == float
    assert result.spectra[0].tolist() == GRID.tolist()


@pytest.mark.parametrize(
    ("value", "message"),
    [(1.0, r"shape \(1,\), expected \(1, 3\)"), (None, "shape"), (["a", "b", "c"], "numbers")],
)
def test_malformed_solver_output_is_rejected(value, message):
    with pytest.raises(InputError, match=message):
        make_simulator(lambda design, f: value).solve(np.ones((1, 1)), GRID)


def test_each_design_is_solved_once_and_failures_are_reported_by_index():
    calls = []

    def compute(design, frequencies):
        calls.append(x := design["x"])
        if x == 1:
            raise InputError("x must not be 1.")
        return frequencies * 0 + (np.inf if x == 3 else 1 / (x - 2))

    simulator = make_simulator(compute, violations=lambda d: ["x > 4."] if d["x"] > 4 else [])
    result = simulator.solve(np.array([[0, 1, 2, 3, 4, 5, np.nan]]).T, GRID)
    assert calls == [0, 1, 2, 3, 4]
    assert result.solved_indices.tolist() == [0, 4]
    assert result.spectra[[0, 4], 0].tolist() == [-0.5, 0.5]
    assert np.isnan(result.spectra[list(result.errors)]).all()
    expected = ["must not be 1", "ZeroDivisionError", "not finite", "x > 4", "finite number"]
    assert all(text in error for text, error in zip(expected, result.errors.values(), strict=True))


def test_failed_vectorized_batch_is_retried_design_by_design():
    batch_sizes = []

    class Vectorized(NetworkTmm):
        def solve_batch(self, descriptions, frequencies):
            batch_sizes.append(len(descriptions))
            return super().solve_batch(descriptions, frequencies)

    designs = np.array([[1.3, 5, 1, 2], [1.3, 500, 1, 2]])
    result = Simulator.from_user("ring-maze", Vectorized).solve(designs, GRID)
    assert batch_sizes == [2, 1, 1]
    assert list(result.errors) == [1]


def test_solver_cannot_modify_the_grid():
    def compute_omega(design, frequencies):
        frequencies *= 2 * np.pi
        return frequencies

    grid = GRID.copy()
    spectra = make_simulator(compute_omega).solve(np.ones((2, 1)), grid).spectra
    assert spectra == pytest.approx(np.tile(2 * np.pi * GRID, (2, 1)))
    assert grid.tolist() == GRID.tolist()


def test_structure_options_keep_the_solver_and_response():
    simulator = Simulator("ring-maze", "tmm", "absorption")
    lossy = simulator.with_structure_options(simulator.structure.as_built)
    assert (lossy.structure_name, lossy.solver_name) == ("ring-maze[losses=true]", "tmm")
    assert lossy.response == ABSORPTION
    assert lossy.with_structure_options({}) is lossy


@pytest.mark.parametrize(
    ("structure", "solver"), [("{}:Pipe", "tmm"), ("ring-maze", "{}:Length"), ("{}:film", None)]
)
def test_stored_name_does_not_execute_a_file(user_file, structure, solver):
    with pytest.raises(InputError, match="did not name"):
        Simulator.from_stored(
            structure.format(user_file), solver and solver.format(user_file), source="The dataset"
        )
    assert not user_file.with_name("executed").exists()


def test_stored_name_loads_when_the_user_names_it_again(user_file):
    name = f"{user_file}:film"
    simulator = Simulator.from_stored(name, name, source="", requested_solver="user.py:film")
    assert simulator.solver is simulator.structure


def test_stored_external_solver_needs_the_users_consent(monkeypatch):
    monkeypatch.setattr(NetworkTmm, "external", True)
    with pytest.raises(InputError, match=r"a\.nc names a solver that runs .* add: --solver tmm"):
        Simulator.from_stored("ring-maze", "tmm", source="a.nc")
    for consent in ({"requested_solver": "tmm"}, {"allow_external": True}):
        simulator = Simulator.from_stored("ring-maze", "tmm", source="a.nc", **consent)
        with pytest.raises(TypeError, match="must run in a worker"):
            simulator.solve(MAZE_DESIGN, GRID)


@pytest.mark.usefixtures("user_file")
def test_title_omits_directories_digests_and_a_structures_own_solver():
    simulator = Simulator.from_user("user.py:Pipe[losses=true]")
    assert simulator.title == "user.py:Pipe[losses=true], solved by tmm"
    assert Simulator.from_user("user.py:film").title == "user.py:film"
    assert make_simulator(np.add).title == "add"
