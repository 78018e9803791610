"""Resolves the first argument of `design` to a `DesignSource`."""

from dataclasses import replace
from pathlib import Path

from acoubench.datasets.registered import RegisteredDataset
from acoubench.harness import loading, registry
from acoubench.harness.contracts import Response, Structure
from acoubench.harness.errors import InputError
from acoubench.harness.spec import Spec
from acoubench.harness.terminal import format_command
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.records.fitted_model import FittedModel, ModelLike, load_model, resolve_model_path
from acoubench.simulation.selection import SolverLike, StructureLike, register_choice
from acoubench.simulation.simulator import Simulator

from .model_source import open_model_source
from .source import DesignSource

SURROGATE_SUFFIX = ".surrogate.safetensors"


def open_source(
    source: StructureLike | Path | FittedModel,
    solver: SolverLike | None,
    response: str | Response | None,
    model: ModelLike | None,
) -> DesignSource:
    """Open a structure with its shipped surrogate, or a fitted model with its dataset's solver."""
    solver_name = register_choice("solver", solver) if solver else None
    if isinstance(source, FittedModel):
        return open_model_source(source, {}, solver_name, response)
    if isinstance(source, str | Path) and (spec := _parse_model_path(str(source))):
        path = resolve_model_path(spec.name)
        opened = open_model_source(load_model(path, model), spec.options, solver_name, response)
        return replace(opened, model_path=path)
    if model:
        raise InputError(
            f"--model names the code of a fitted model, and {source} is a structure. "
            "To design with a model, give its model.safetensors in place of the structure."
        )
    return _open_structure(
        str(source) if isinstance(source, Path) else source, solver_name, response
    )


def find_shipped_surrogate(simulator: Simulator) -> Path | None:
    """The fitted model beside the recipe of a registered dataset of the same structure."""
    requested = Spec.parse(simulator.structure_name)
    for entry in registry.get_entries("dataset"):
        dataset = RegisteredDataset(entry.name, Path(entry.target))
        if (path := dataset.recipe_path.with_suffix(SURROGATE_SUFFIX)).exists():
            spec = Spec.parse(dataset.recipe.structure)
            if spec.name == requested.name and (
                spec == requested
                or loading.create_entry("structure", str(spec)) == simulator.structure
            ):
                return path
    return None


def _open_structure(
    structure: StructureLike, solver: str | None, response: str | Response | None
) -> DesignSource:
    name = register_choice("structure", structure)
    simulator = Simulator(name, solver, response)
    if simulator.response.is_complex:
        raise InputError(
            f"The response {simulator.response.name} is complex, and a target is real. "
            "Give --response a real one, such as tl or absorption."
        )
    source = DesignSource(
        name=name,
        space=simulator.structure.space,
        grid=parse_frequency_grid(simulator.structure.frequencies),
        response=simulator.response,
        axis=simulator.axis,
        structure=simulator.structure,
        simulator=simulator,
        has_other_physics=solver is not None,
    )
    # An instance has a value for every option, so no default applies to it.
    if not isinstance(structure, Structure):
        source = source.with_as_built_defaults()
    path = source.simulator and find_shipped_surrogate(source.simulator)
    if path and (fitted := load_model(path)).response.name == source.response.name:
        return replace(source, fitted=fitted)
    return source


def _parse_model_path(text: str) -> Spec | None:
    """The path and structure options of `PATH[option=value]`, or None if `text` is a structure."""
    name = text.partition("[")[0]
    if text.lower().endswith(".toml") or name in registry.get_names("structure"):
        return None
    if text.lower().endswith(".nc"):
        command = format_command("acoubench", "run", "quick", "--dataset", text)
        raise InputError(f"{text} is a dataset. Fit models to it first: {command}")
    if Spec(name).file:
        return None
    if Path(text).expanduser().exists():
        return Spec(text)
    path = Path(name).expanduser()
    if not (path.exists() or path.suffix or path.parent.parts):
        return None
    return Spec.parse(text) if text.endswith("]") else Spec(text)
