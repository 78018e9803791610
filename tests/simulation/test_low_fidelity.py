import numpy as np
import pytest

from acoubench import InputError, NotApplicableError
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.simulation.low_fidelity import LowFidelitySolver
from acoubench.simulation.simulator import Simulator

NAMES = "ring-maze[losses=true]", "tmm"
GRID, DESIGNS = np.array([400.0, 800.0]), np.array([[1.3, 5, 1, 2], [1, 4, 1, 1]])


def test_low_fidelity_solver_gives_the_requested_response_and_counts_designs():
    solver = LowFidelitySolver(*NAMES, GRID, "absorption")
    expected = Simulator(*NAMES, "absorption").solve(DESIGNS, GRID).spectra
    assert solver(DESIGNS) == pytest.approx(expected)
    assert solver.calls == 2


def test_infeasible_design_makes_the_model_not_applicable():
    with pytest.raises(NotApplicableError, match="tmm rejects a design: R3"):
        LowFidelitySolver(*NAMES, GRID)(np.array([[1.3, 1, 1, 2]]))


def test_external_solver_is_rejected(monkeypatch):
    monkeypatch.setattr(NetworkTmm, "external", True)
    with pytest.raises(InputError, match="runs another program"):
        LowFidelitySolver(*NAMES, GRID)
