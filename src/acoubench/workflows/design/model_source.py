"""A fitted model as the source of `design`, with the solver that checks its designs."""

from collections.abc import Mapping
from dataclasses import replace

from acoubench.harness import loading, registry
from acoubench.harness.contracts import DesignSpace, Response, Structure
from acoubench.harness.errors import InputError
from acoubench.harness.spec import Spec
from acoubench.records.fitted_model import FittedModel
from acoubench.simulation.selection import select_structure
from acoubench.simulation.simulator import Simulator

from .source import DesignSource, add_options


def open_model_source(
    fitted: FittedModel,
    options: Mapping[str, str],
    solver: str | None,
    response: str | Response | None,
) -> DesignSource:
    """Pair `fitted` with `solver`, or else with the solver of its dataset if that can be loaded.

    Args:
        options: Those that the user gave for the structure of the model's dataset.
    """
    metadata = fitted.metadata
    requested = response.name if isinstance(response, Response) else response
    if requested not in (None, metadata.response):
        raise InputError(f"The model predicts {metadata.response}. Omit --response {requested}.")
    if options and not metadata.structure:
        raise InputError(
            f"{metadata.dataset} was imported, so it has no structure to set options of."
        )
    structure_name = metadata.structure and add_options(metadata.structure, options)
    source = DesignSource(
        name=structure_name or metadata.dataset,
        space=fitted.problem.space,
        grid=fitted.problem.frequencies,
        response=fitted.response,
        axis=fitted.axis,
        fitted=fitted,
    )
    if solver:
        simulator = _create_requested_simulator(fitted, structure_name, solver)
        source = _attach_simulator(source, fitted, simulator)
        space = _copy_units_and_steps(source.space, simulator)
        return replace(source, space=space, has_other_physics=True)
    if not structure_name:
        return source
    try:
        simulator = Simulator.from_stored(
            structure_name, metadata.solver, metadata.response, source="The model's file"
        )
    except InputError as error:
        if options:  # which only the solver can apply
            raise
        structure = _load_structure_if_available(structure_name)
        return replace(
            source,
            structure=structure,
            omitted_options=structure.as_built if structure else metadata.as_built,
            notes=(f"The dataset's solver was not used. {error}",),
        )
    source = _attach_simulator(source, fitted, simulator)
    return replace(source, has_other_physics=source.name != metadata.structure)


def _load_structure_if_available(name: str) -> Structure | None:
    try:
        return select_structure(name)[1]
    except InputError:
        return None


def _attach_simulator(
    source: DesignSource, fitted: FittedModel, simulator: Simulator
) -> DesignSource:
    _validate_compatibility(fitted, simulator)
    return replace(
        source, response=simulator.response, structure=simulator.structure, simulator=simulator
    ).with_as_built_defaults()


def _create_requested_simulator(
    fitted: FittedModel, structure_name: str | None, solver: str
) -> Simulator:
    """A `solver` that is a structure too, as a function or a COMSOL model is, needs no other."""
    if solver.lower().endswith(".toml"):
        solver = loading.resolve_option_paths("solver", solver)
    spec, response = Spec.parse(solver), fitted.metadata.response
    if loading.is_user_entry(solver):
        is_structure = isinstance(loading.create_entry("solver", solver), Structure)
    else:
        registry.find_entry("solver", spec.name)  # raises if the name is unknown
        is_structure = spec.name in registry.get_names("structure")
    if structure_name:
        stored_name = Spec.parse(structure_name).name
        is_replaced = stored_name not in registry.get_names("structure") or (
            stored_name == spec.name and spec.options
        )
        if not (is_structure and is_replaced):
            return Simulator(structure_name, solver, response)
    if not is_structure:
        raise InputError(
            f"{fitted.metadata.dataset} was imported, so {solver} does not know its geometry. Give "
            "--solver a COMSOL model's TOML file or a FunctionStructure, or omit it."
        )
    return Simulator(solver, solver, response)


def _validate_compatibility(fitted: FittedModel, simulator: Simulator) -> None:
    """The model and the simulator must agree on parameters, response unit and axis."""
    model_units = {p.name: p.unit for p in fitted.problem.space.parameters}
    solver_units = {p.name: p.unit for p in simulator.structure.space.parameters}
    if model_units.keys() != solver_units.keys() or any(
        unit not in ("", solver_units[name]) for name, unit in model_units.items()
    ):
        model_text, solver_text = (
            ", ".join(f"{name} [{unit}]" for name, unit in units.items())
            for units in (model_units, solver_units)
        )
        raise InputError(
            f"The model's parameters are {model_text}, but those of {simulator.structure_name} "
            f"are {solver_text}. Give them the same names and units."
        )
    model_text, solver_text = (
        f"{each.response.name} [{each.response.unit or 1}] over {each.axis.name} [{each.axis.unit}]"
        for each in (fitted, simulator)
    )
    if model_text != solver_text or simulator.response.is_complex:
        kind = "the complex " if simulator.response.is_complex else ""
        raise InputError(
            f"The model predicts {model_text}, but {simulator.solver_name} computes "
            f"{kind}{solver_text}."
        )


def _copy_units_and_steps(space: DesignSpace, simulator: Simulator) -> DesignSpace:
    """Imported data often lack the units and steps that the simulator declares."""
    declared = {parameter.name: parameter for parameter in simulator.structure.space.parameters}
    parameters = (
        replace(p, unit=declared[p.name].unit, step=declared[p.name].step or p.step)
        for p in space.parameters
    )
    return replace(space, parameters=tuple(parameters))
