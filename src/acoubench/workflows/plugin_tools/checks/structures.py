"""Checks of structures, with the solver of each."""

import re

import numpy as np

from acoubench.harness.contracts import Structure
from acoubench.harness.errors import NotApplicableError
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.simulation.simulator import Simulator, get_design_error

from .base import Check, Checks, create_instance, require
from .spectra import DESIGN_COUNT, Trial, check_independence, check_values, draw_feasible_designs


def check_structure(name: str, solver_name: str | None = None) -> Checks:
    """Check the structure `name`, with `solver_name` or else its default solver."""
    yield Check("create", "Derive the class from acoubench.Structure.")
    structure = create_instance("structure", name)
    require(
        isinstance(structure, Structure),
        f"It is a {type(structure).__name__}, expected a Structure.",
    )
    yield from _check_geometry(structure)

    yield Check(
        "description",
        "Give the structure a description that a solver takes, such as duct_network(design): "
        "`acoubench list solvers` shows each one's. Name a solver that is not installed with "
        "--solver FILE.py:Class.",
    )
    simulator = Simulator(name, solver_name)
    if simulator.solver.external:
        raise NotApplicableError(
            "Its solver runs another program. Test it with: acoubench simulate"
        )
    trial = Trial(simulator.structure, simulator.solver, simulator.describe)

    if simulator.solver is simulator.structure:
        yield Check("shape", f"Return one value of {simulator.solver.response.name} per frequency.")
    else:
        yield Check(
            "units",
            "A design is in its parameters' units, usually mm, but a description is in SI units.",
        )
    trial.solve_first_designs()
    yield from check_values(trial)
    yield from check_independence(trial, lambda: Simulator(name, solver_name).solver)


def _check_geometry(structure: Structure) -> Checks:
    yield Check(
        "space",
        "Return a DesignSpace whose parameters have distinct names, and low ≤ default ≤ high.",
    )
    space = structure.space
    default = space.default
    require(0 < len(default) == len(space), f"The parameter names are {space.names}.")
    for parameter in space.parameters:
        name, low, high = parameter.name, parameter.low, parameter.high
        require(
            -np.inf < low <= default[name] <= high < np.inf,
            f"{name} has low={low:g}, high={high:g} and default={default[name]:g}.",
        )

    yield Check("frequencies", "Return an array of increasing values above 0, in the axis's unit.")
    parse_frequency_grid(structure.frequencies)

    yield Check(
        "feasibility",
        "Choose the default design and the bounds so that `violations` accepts the default, and "
        "at least one design in a hundred.",
    )
    error = get_design_error(structure, default)
    require(not error, f"The default design is infeasible: {error}")
    draw_feasible_designs(structure, DESIGN_COUNT)

    yield Check("measures", "Return finite numbers, each named with its unit, such as area_mm2.")
    for measure, value in structure.measures(default).items():
        is_valid = re.fullmatch(r"\w+_\w+", measure) and np.isfinite(value)
        require(is_valid, f"measures returned {measure}={value}.")

    yield Check("drawing", "In `draw`, use the axes that are passed in, or omit the method.")
    from matplotlib.figure import Figure

    structure.draw(default, Figure().subplots())
