"""`solves` bounds every solver call, as counted in the solvers themselves."""

import pytest

from acoubench import FunctionStructure, InputError, Parameter, design
from acoubench.simulation.simulator import Simulator

pytestmark = pytest.mark.usefixtures("short_global_search")


@pytest.fixture
def solver_calls(monkeypatch):
    """The descriptions that the maze's two solvers receive."""
    calls = []
    for name in ("fem", "tmm"):
        solver_class = type(Simulator("ring-maze", name).solver)

        def solve(self, description, frequencies, original=solver_class.solve):
            calls.append(description)
            return original(self, description, frequencies)

        monkeypatch.setattr(solver_class, "solve", solve)
    return calls


def design_with_every_check(solves):
    return design("ring-maze[losses=false]", solver="tmm", bands=["690-760:20"], solves=solves)


@pytest.mark.parametrize("solves", [1, 2, 5, 13, 80])
def test_solves_bounds_and_reports_every_call(solver_calls, solves):
    result = design_with_every_check(solves)
    assert result.solves == len(solver_calls) <= solves
    assert result.solves > solves / 2
    notes = " ".join(result.notes)
    assert (result.tolerance is None) == ("too few calls for the tolerance study" in notes)
    assert (result.as_built is None) == ("verdict for ring-maze[losses=true]" in notes)
    assert (result.second_opinion is None) == ("verdict of fem" in notes)


@pytest.mark.parametrize("solves", [96, None])
def test_sufficient_budget_runs_and_counts_every_check(solver_calls, solves):
    result = design_with_every_check(solves)
    assert result.solves == len(solver_calls) <= (solves or 3 + 100 + 3 + 24)
    assert result.tolerance.solved_count == 24
    assert None not in (result.as_built, result.second_opinion)
    assert not result.notes


@pytest.mark.parametrize("solves", [7, 40, None])
def test_solves_covers_a_vectorized_solver_whose_batches_fail(solves):
    lengths = []

    def compute_tl(design, frequencies):
        if design["length"] > 300:
            raise InputError("length must be at most 300 mm.")
        return design["length"] * frequencies / 1e4

    class Vectorized(FunctionStructure):
        def solve_batch(self, descriptions, frequencies):
            lengths.extend(description["length"] for description in descriptions)
            return super().solve_batch(descriptions, frequencies)

    structure = Vectorized(compute_tl, [Parameter("length", 100, 400)], range(100, 1001, 100))
    result = design(structure, bands=["500-600:10"], solves=solves)
    assert max(lengths) > 300
    assert result.solves == len(lengths) <= (solves or len(lengths))
