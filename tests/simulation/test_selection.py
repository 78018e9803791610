from dataclasses import dataclass

import numpy as np
import pytest

import acoubench
from acoubench import ABSORPTION, Axis, InputError
from acoubench.harness.contracts import Solver
from acoubench.plugins.solvers.fem.plate import PlateFem
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.plugins.structures.plate_stack import PlateStack
from acoubench.plugins.structures.ring_maze import RingMaze
from acoubench.simulation.simulator import Simulator

DESIGN, GRID = np.array([[200.0]]), np.array([400.0, 800.0])


def test_file_based_structure_gets_the_builtin_solver(user_file):
    simulator = Simulator.from_user("user.py:Pipe", response="transmission")
    assert (simulator.structure_name, simulator.solver_name) == (f"{user_file}:Pipe", "tmm")
    expected = np.exp(-2j * np.pi * GRID * 0.2 / 343.2)
    assert simulator.solve(DESIGN, GRID).spectra[0] == pytest.approx(expected)


def test_file_based_solver_takes_the_description_that_it_declares(user_file):
    simulator = Simulator.from_user("user.py:Pipe[losses=true]", "user.py:Length")
    assert simulator.solver_name == f"{user_file}:Length"
    assert simulator.solve(DESIGN, GRID).spectra.tolist() == [[0.2, 0.2]]


@pytest.mark.parametrize("solver", [None, "user.py:film"])
def test_function_is_its_own_solver_with_its_response_and_axis(user_file, solver):
    simulator = Simulator.from_user("user.py:film", solver)
    assert simulator.solver_name == simulator.structure_name
    assert (simulator.response.column, simulator.axis.column) == ("reflectance", "wavelength_nm")
    assert simulator.solve(DESIGN, GRID).spectra.tolist() == [[0.5, 0.25]]


def test_function_solves_another_structure_with_the_same_parameters(user_file):
    simulator = Simulator.from_user("user.py:Pipe", "user.py:film")
    assert simulator.solve(DESIGN, GRID).spectra.tolist() == [[0.5, 0.25]]


@pytest.mark.parametrize(
    ("structure", "solver", "names"),
    [
        (RingMaze, NetworkTmm, ("ring-maze", "tmm")),
        (RingMaze(losses=True), NetworkTmm(), ("ring-maze[losses=true]", "tmm")),
        (PlateStack(layers=2), Modal(0.8), ("plate-stack[layers=2]", "modal[resolution=0.8]")),
        (PlateStack(frame=1.0), Modal(sweep="rational"), ("plate-stack", "modal")),
    ],
)
def test_installed_classes_and_instances_get_their_registered_names(structure, solver, names):
    simulator = Simulator.from_user(structure, solver)
    assert (simulator.structure_name, simulator.solver_name) == names


def test_instance_whose_options_have_no_text_form_is_used_as_it_is():
    @dataclass(frozen=True)
    class Weighted(NetworkTmm):
        weights: np.ndarray

    solver = Weighted(np.arange(3))
    assert Simulator.from_user("ring-maze", solver).solver is solver


def test_mutable_instance_keeps_state_outside_its_fields():
    class Scaled(NetworkTmm):
        pass

    solver = Scaled()
    solver.scale = 2
    assert Simulator.from_user("ring-maze", solver).solver is solver


def test_structure_may_choose_the_default_response():
    class Liner(PlateStack):
        default_response = "absorption"

    assert Simulator.from_user(Liner).response == ABSORPTION
    assert Simulator.from_user(Liner, response="tl").response.name == "tl"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("user.py:Length",), "is not a structure"),
        (("user.py:compute_reflectance",), "FunctionStructure"),
        (("ring-maze", "user.py:Pipe"), "is not a solver"),
        (("ring-maze", "user.py:compute_reflectance"), "is not a solver"),
        (("ring-maze", "user.py:Undeclared"), "attribute `solves`"),
        (("plate-stack", "user.py:Length"), r"no method duct_network\(design\)"),
        (("ring-maze", "user.py:film"), r"takes the parameters length \(mm\)"),
        (("user.py:film", "tmm"), "does not serve .*Choose from: .*user.py:film"),
        (("ring-maze", "modal"), "does not serve ring-maze"),
        (("ring-maze", PlateFem), "PlateFem does not serve ring-maze"),
        (("ring-maze", None, "absorbtion"), "Did you mean absorption"),
        (("user.py:film", None, "tl"), "Choose from: reflectance"),
        ((np.sin,), "FunctionStructure"),
    ],
)
@pytest.mark.usefixtures("user_file")
def test_invalid_choice_is_rejected_with_its_cause(arguments, message):
    with pytest.raises(InputError, match=message):
        Simulator.from_user(*arguments)


def test_unrelated_attributes_named_response_and_axis_are_ignored():
    class Maze(RingMaze):
        axis = 2

    class Flat(Solver):
        solves = "duct_network"

        def response(self, frequencies):
            return np.full(len(frequencies), 3.0)

        def solve(self, description, frequencies):
            return self.response(frequencies)

    result = acoubench.simulate(Maze, solver=Flat, frequencies=[100, 200])
    assert result.tl.tolist() == [[3, 3]]


def test_response_attribute_must_be_a_response():
    class Mislabelled(NetworkTmm):
        response = "absorption"

    with pytest.raises(InputError, match=r"is 'absorption', expected an acoubench\.Response"):
        Simulator.from_user("ring-maze", Mislabelled)


@pytest.mark.parametrize(
    ("value", "message"),
    [("wavelength", r"expected an acoubench\.Axis"), (Axis("wave length", "nm"), "underscores")],
)
def test_axis_attribute_must_be_an_axis_named_by_an_identifier(value, message):
    class Mislabelled(RingMaze):
        axis = value

    with pytest.raises(InputError, match=message):
        Simulator.from_user(Mislabelled)
