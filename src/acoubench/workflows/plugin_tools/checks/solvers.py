"""Checks of solvers, on a structure that has their description."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, get_args

import numpy as np

from acoubench.harness import loading, registry
from acoubench.harness.contracts import (
    ABSORPTION,
    REFLECTION,
    TL,
    TRANSMISSION,
    Array,
    Response,
    Solver,
    Structure,
)
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.simulation.selection import select_response
from acoubench.simulation.simulator import Simulator

from .base import Check, Checks, ContractViolationError, create_instance, require
from .spectra import Trial, check_independence, check_values

# For each response: what is often returned in its place, and the conversion from that.
UNIT_CONVERSIONS: dict[Response, dict[str, Callable[[Array], Array]]] = {
    TL: {
        "−10 log10|t|": lambda values: 2 * values,
        "−20 log10|t|²": lambda values: values / 2,
        "nepers": lambda values: 20 / np.log(10) * values,
        "the amplitude |t|": lambda values: -20 * np.log10(values),
        "the power |t|²": lambda values: -10 * np.log10(values),
    },
    ABSORPTION: {"the power that is not absorbed": lambda values: 1 - values},
    REFLECTION: {"r under exp(−iωt)": np.conj},
    TRANSMISSION: {"t under exp(−iωt)": np.conj},
}
# A conversion explains a difference from the reference if it divides it by more than this.
MIN_ERROR_REDUCTION = 3
NEGLIGIBLE_DIFFERENCE = 1e-6


def check_solver(name: str, solves: str | None = None, structure_name: str | None = None) -> Checks:
    """Check the solver `name`.

    Args:
        solves: The description in its `Entry`. None takes it from the class.
        structure_name: None selects the first installed structure that has the description.
    """
    yield Check("create", "Derive the class from acoubench.Solver.")
    create_solver = partial(create_instance, "solver", name, solves)
    solver = create_solver()
    require(isinstance(solver, Solver), f"It is a {type(solver).__name__}, expected a Solver.")
    if solver.external:
        raise NotApplicableError("It runs another program. Test it with: acoubench simulate")
    select_response(name, solver, None)  # validates the attribute `response`

    yield Check(
        "description",
        "Set `solves` to the name of a structure's method. Name a structure that is not installed "
        "with --structure FILE.py:Class.",
    )
    method = solves or _get_description_method(solver)
    structure_name = structure_name or _find_structure_name(method)
    structure = loading.create_entry("structure", structure_name)
    require(hasattr(structure, method), f"{structure_name} has no method {method}(design).")
    trial = Trial(structure, solver, getattr(structure, method))

    yield Check("shape", f"From solve, return one value of {solver.response.name} per frequency.")
    trial.solve_first_designs()
    yield from check_values(trial)

    yield Check(
        "units",
        "Return TL = −20 log10|t| in dB, absorption = 1 − |r|² − |t|², and the amplitude ratios r "
        "and t under exp(+iωt).",
    )
    _require_reference_units(trial, structure_name)

    yield from check_independence(trial, create_solver)


def _get_description_method(solver: Solver[Any]) -> str:
    """Return `solves`, or else `duct_network` for the base class `Solver[DuctNetwork]`."""
    if solver.solves:
        return solver.solves
    for base in getattr(solver, "__orig_bases__", ()):
        for argument in get_args(base):
            if isinstance(argument, type):
                return re.sub(r"\B([A-Z])", r"_\1", argument.__name__).lower()
    raise ContractViolationError("Its attribute `solves` is None.")


def _find_structure_name(method: str) -> str:
    for name in registry.get_names("structure"):
        with suppress(Exception):  # the check of that structure reports the cause
            structure: Structure = loading.create_entry("structure", name)
            if hasattr(structure, method):
                return name
    raise ContractViolationError(f"No installed structure has a method {method}(design).")


def _require_reference_units(trial: Trial, structure_name: str) -> None:
    """Allow any difference from the default solver that no unit conversion explains."""
    # If the structure has no usable default solver, there is nothing to compare with.
    with suppress(InputError):
        simulator = Simulator(structure_name)
        if simulator.solver.external or simulator.solver == trial.solver:
            return
        reference = Trial(simulator.structure, simulator.solver, simulator.describe, trial.designs)
        for response in UNIT_CONVERSIONS:
            if response in trial.solver.responses and response in simulator.solver.responses:
                spectra = trial.solve_response(response), reference.solve_response(response)
                _require_same_units(*spectra, response, simulator.solver_name)


def _require_same_units(
    spectra: Array, reference: Array, response: Response, reference_name: str
) -> None:
    difference = np.median(np.abs(spectra - reference))
    for quantity, convert in UNIT_CONVERSIONS[response].items():
        with np.errstate(all="ignore"):
            converted_difference = np.median(np.abs(convert(spectra) - reference))
        require(
            difference < NEGLIGIBLE_DIFFERENCE
            or not converted_difference < difference / MIN_ERROR_REDUCTION,
            f"Its {response.column} differs from that of {reference_name} by a median of "
            f"{difference:.3g}, but by {converted_difference:.3g} if it is read as {quantity}.",
        )
