"""Resolves a user's choice of structure, solver and response to objects."""

import dataclasses
import math
from contextlib import suppress
from typing import Any, NamedTuple

from acoubench.harness import loading, registry
from acoubench.harness.contracts import (
    FREQUENCY,
    RESPONSES,
    TL,
    Axis,
    DesignSpace,
    Response,
    Solver,
    Structure,
)
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.harness.hooks import Entry
from acoubench.harness.spec import Spec

StructureLike = str | Structure | type[Structure]
SolverLike = str | Solver[Any] | type[Solver[Any]]

# The description that every structure has, for solvers with their own model of the geometry.
UNIVERSAL_DESCRIPTION = Structure.quantities.__name__


class SelectedSolver(NamedTuple):
    """A solver, and how to call it.

    Attributes:
        description_method: The structure's method that builds its input. None passes the design.
    """

    name: str
    solver: Solver[Any]
    description_method: str | None


def find_solvers(structure: Structure) -> list[Entry]:
    """Find the registered solvers that need no input other than a description of `structure`."""
    return [
        entry
        for entry in registry.get_entries("solver")
        if entry.solves != UNIVERSAL_DESCRIPTION and hasattr(structure, str(entry.solves))
    ]


def register_choice(kind: str, choice: StructureLike | SolverLike) -> str:
    """Allow a structure or solver that the user gave to be loaded, and return its name.

    A frozen dataclass instance is named by its class and options if they recreate it, so that
    `RingMaze(losses=True)` and "ring-maze[losses=true]" are the same structure.
    """
    # An inherited or mutable dataclass may have state that its fields do not show.
    parameters = vars(type(choice)).get("__dataclass_params__")
    if dataclasses.is_dataclass(choice) and parameters and parameters.frozen:
        options = {
            field.name: text.lower() if text in ("True", "False") else text
            for field in dataclasses.fields(choice)
            if field.init and (text := str(getattr(choice, field.name))) != str(field.default)
        }
        with suppress(ValueError):  # an option has no text form, or is an array
            name = str(Spec(loading.register_entry(kind, type(choice)), options))
            if loading.create_entry(kind, name, getattr(choice, "solves", None)) == choice:
                return name
    return loading.register_entry(kind, choice)


def select_structure(structure: str) -> tuple[str, Structure]:
    """Return the name of `structure`, valid in any working directory, and its instance."""
    _validate_user_entry("structure", structure, Structure)
    name = loading.resolve_option_paths("structure", structure)
    instance = loading.create_entry("structure", name)
    _validate_quantity(f"The attribute `axis` of {name}", get_axis(instance), Axis)
    if loading.is_user_entry(name):  # `plugin check` covers an installed structure
        _validate_space(name, instance.space)
    return name, instance


def select_solver(structure_name: str, structure: Structure, solver: str | None) -> SelectedSolver:
    """Create `solver`, or the default solver of `structure` if it is None."""
    name = solver or _get_default_solver(structure_name, structure)
    _validate_user_entry("solver", name, Solver)
    if name.lower().endswith(".toml") or Spec.parse(name).file:
        name = loading.resolve_option_paths("solver", name)
    if name == Spec.parse(structure_name).name:
        name = structure_name
    if name == structure_name and isinstance(structure, Solver):
        return SelectedSolver(name, structure, structure.solves)
    if loading.is_user_entry(name):
        return _select_user_solver(structure_name, structure, name)
    return _select_registered_solver(structure_name, structure, name)


def get_axis(structure: Structure) -> Axis:
    """A plugin may use the name `axis` for something else. Text is left to be rejected."""
    return structure.axis if isinstance(structure.axis, Axis | str) else FREQUENCY


def get_solver_response(solver: Solver[Any]) -> Response:
    """A plugin may use the name `response` for something else. Text is left to be rejected."""
    return solver.response if isinstance(solver.response, Response | str) else TL


def select_response(
    solver_name: str, solver: Solver[Any], response: str | Response | None
) -> Response:
    """Return the response of `solver` with the name of `response`, or its default if None."""
    default = get_solver_response(solver)
    _validate_quantity(f"The attribute `response` of {solver_name}", default, Response)
    if response is None:
        return default
    available = {r.name: r for r in (*solver.responses, default) if isinstance(r, Response)}
    name = response.name if isinstance(response, Response) else response
    if name in available:
        return available[name]
    if name not in RESPONSES:
        raise make_unknown_name_error("response", name, available)
    raise InputError(
        f"The solver {solver_name} does not compute the response {name!r}. "
        f"Choose from: {', '.join(available)}."
    )


def _validate_quantity(subject: str, quantity: object, expected: type[Axis | Response]) -> None:
    if not isinstance(quantity, expected):
        raise InputError(f"{subject} is {quantity!r}, expected an acoubench.{expected.__name__}.")
    if not quantity.name.isidentifier():
        raise InputError(
            f"{subject} has the name {quantity.name!r}, expected letters, digits and underscores. "
            "Give other text as its label."
        )


def _validate_space(structure_name: str, space: DesignSpace) -> None:
    for parameter in space.parameters:
        subject = f"The parameter {parameter.name} of {structure_name}"
        if space.names.count(parameter.name) > 1:
            raise InputError(f"{subject} is declared twice. Give each parameter its own name.")
        if not -math.inf < parameter.low <= parameter.high < math.inf:
            raise InputError(
                f"{subject} has low={parameter.low} and high={parameter.high}, expected finite "
                "bounds with low <= high."
            )


def _validate_user_entry(kind: str, name: str, contract: type) -> None:
    """Reject a file-based or object entry that is neither a subclass nor an instance."""
    if name.lower().endswith(".toml") or not loading.is_user_entry(name):
        return
    target = loading.load_entry(kind, name)
    if not issubclass(target if isinstance(target, type) else type(target), contract):
        raise InputError(
            f"{name} is not a {kind}. Name a subclass of acoubench.{contract.__name__}, or a "
            "variable that holds acoubench.FunctionStructure(function, space, frequencies)."
        )


def _get_default_solver(structure_name: str, structure: Structure) -> str:
    if structure.default_solver:
        return structure.default_solver
    if isinstance(structure, Solver):
        return structure_name
    if not (compatible := find_solvers(structure)):
        raise InputError(
            f"No installed solver takes a description of {structure_name}. Give the structure a "
            "description method, such as duct_network(design), or name a solver as FILE.py:Class."
        )
    return compatible[0].name


def _select_user_solver(structure_name: str, structure: Structure, name: str) -> SelectedSolver:
    solver = loading.create_entry("solver", name)
    if solver.solves is None and not isinstance(solver, Structure):
        raise InputError(
            f"{name} does not declare which description it takes. Set its class attribute "
            '`solves` to the name of a structure\'s method, as in: solves = "duct_network"'
        )
    if solver.solves and not hasattr(structure, solver.solves):
        raise InputError(
            f"The solver {name} does not serve {structure_name}, which has no method "
            f"{solver.solves}(design)."
        )
    if solver.solves is None and isinstance(solver, Structure):
        _validate_same_parameters(name, solver, structure_name, structure)
    return SelectedSolver(name, solver, solver.solves)


def _validate_same_parameters(
    solver_name: str, solver: Structure, structure_name: str, structure: Structure
) -> None:
    """A solver that is also a structure takes designs, in the units of its own parameters."""
    expected, actual = (
        sorted(f"{parameter.name} ({parameter.unit})" for parameter in each.space.parameters)
        for each in (solver, structure)
    )
    if expected != actual:
        raise InputError(
            f"The solver {solver_name} takes the parameters {', '.join(expected)}, but "
            f"{structure_name} has {', '.join(actual)}."
        )


def _select_registered_solver(
    structure_name: str, structure: Structure, name: str
) -> SelectedSolver:
    universal = [e for e in registry.get_entries("solver") if e.solves == UNIVERSAL_DESCRIPTION]
    entries = {entry.name: entry for entry in reversed(find_solvers(structure) + universal)}
    entry_name = Spec.parse(name).name
    if entry_name not in entries:
        registry.find_entry("solver", entry_name)  # raises if the name is unknown
        choices = [structure_name] if isinstance(structure, Solver) else []
        raise InputError(
            f"The solver {entry_name!r} does not serve {structure_name}. "
            f"Choose from: {', '.join(choices + sorted(entries))}."
        )
    solves = entries[entry_name].solves
    name = loading.resolve_option_paths("solver", name, solves)
    return SelectedSolver(name, loading.create_entry("solver", name, solves), solves)
