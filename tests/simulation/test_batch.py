import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from acoubench import FunctionStructure, Parameter
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.worker import Limits
from acoubench.simulation.batch import compute_spectra, solve_designs
from acoubench.simulation.simulator import Simulator

GRID = np.array([400.0, 800.0])
MAZE_DESIGNS = np.array([[1.3, 5, 1, 2], [1.3, 1, 1, 2], [1, 4, 1, 1]])
# A limit forces the use of workers.
WORKERS = Resources(1, Limits(timeout=120))

SOLVER_CODE = """
import os
from pathlib import Path

import acoubench

TABLE = Path(__file__).with_name("table.txt")


class Lookup(acoubench.Solver):
    solves = "quantities"
    files = (TABLE,)

    def solve(self, description, frequencies):
        return [os.getpid(), 0]


class External(Lookup):
    external = True
"""


def solve_in_workers(simulator, designs):
    with solve_designs(simulator, designs, GRID, WORKERS, "Solving") as result:
        return result


@pytest.fixture
def solver_file(tmp_path):
    (tmp_path / "table.txt").write_text("1", encoding="utf-8")
    (path := tmp_path / "lookup.py").write_text(SOLVER_CODE, encoding="utf-8")
    return path


def test_workers_return_the_requested_complex_response():
    simulator = Simulator("ring-maze[losses=true]", "tmm", "reflection")
    expected = simulator.solve(MAZE_DESIGNS, GRID)
    result = solve_in_workers(simulator, MAZE_DESIGNS)
    assert result.spectra.dtype == complex
    assert result.spectra == pytest.approx(expected.spectra, nan_ok=True)
    assert result.errors == expected.errors
    assert list(result.errors) == [1]


@pytest.mark.usefixtures("user_file")
def test_workers_load_a_file_based_structure_and_solver():
    simulator = Simulator.from_user("user.py:Pipe", "user.py:Length")
    assert solve_in_workers(simulator, np.array([[250.0]])).spectra.tolist() == [[0.25, 0.25]]


def test_workers_run_a_function_that_has_no_file():
    structure = FunctionStructure(
        lambda design, frequencies: [design["x"], os.getpid()], [Parameter("x", 0, 1)], GRID
    )
    ((x, pid),) = solve_in_workers(Simulator.from_user(structure), np.array([[0.5]])).spectra
    assert x == 0.5
    assert pid != os.getpid()


def test_compute_spectra_uses_a_worker_only_for_an_external_solver(solver_file):
    local_pid, external_pid = (
        compute_spectra(
            Simulator.from_user("ring-maze", f"{solver_file}:{name}"), MAZE_DESIGNS[:1], GRID
        ).spectra[0, 0]
        for name in ("Lookup", "External")
    )
    assert local_pid == os.getpid() != external_pid


def test_interrupted_work_is_reused_until_the_solver_version_or_files_change(solver_file):
    simulator = Simulator.from_user("ring-maze", f"{solver_file}:Lookup")

    def get_solving_pid():
        with (
            suppress(KeyboardInterrupt),
            solve_designs(simulator, MAZE_DESIGNS[:1], GRID, WORKERS, "Solving") as result,
        ):
            raise KeyboardInterrupt
        return result.spectra[0, 0]

    first = get_solving_pid()
    assert get_solving_pid() == first
    Path(simulator.solver.files[0]).write_text("2", encoding="utf-8")
    after_edit = get_solving_pid()
    simulator.solver.version = 2
    assert len({first, after_edit, get_solving_pid()}) == 3
