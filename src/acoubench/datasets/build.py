"""Build a dataset from a recipe."""

from collections.abc import Mapping
from pathlib import Path

from acoubench.harness import registry
from acoubench.harness.contracts import Response
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.worker import Limits
from acoubench.harness.files import (
    reject_overwriting_inputs,
    validate_output_path,
    write_output_file,
)
from acoubench.simulation.selection import SolverLike, register_choice
from acoubench.simulation.simulator import Simulator

from .dataset import Dataset
from .fingerprint import Fingerprint
from .generation import generate_dataset
from .recipe import Recipe
from .registered import RegisteredDataset, load_dataset
from .sources import (
    DatasetSource,
    get_stored_recipe,
    iterate_input_files,
    load_source_dataset,
    resolve_recipe,
)
from .storage import write_dataset


def build_dataset(
    source: DatasetSource,
    out: str | Path | None = None,
    *,
    size: int | None = None,
    frequencies: str | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    solver: SolverLike | None = None,
    response: str | Response | None = None,
    seed: int | None = None,
    fingerprint: str | Path | None = None,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> Dataset:
    """Build a dataset, in parallel. An interrupted build resumes.

    Designs that the solver failed on are omitted, and listed in the result's `recipe["failed"]`.

    Args:
        source: A dataset's name; a structure, as a name, `FILE.py:Class` or object; a recipe's
            TOML file; or a dataset, as a file or object, to build again from its stored recipe.
        out: The `.nc` file to write. A registered dataset without overrides needs none, and then
            goes to the cache.
        size: With `frequencies`, `bounds`, `solver`, `response` and `seed`, overrides the recipe.
        fingerprint: An `.npz` file for the fingerprint, for a plugin that cannot ship the dataset.
    """
    resources = Resources(jobs, Limits(timeout), scheduler)
    solver_name = None if solver is None else register_choice("solver", solver)
    arguments = {
        "size": size,
        "frequencies": frequencies,
        "bounds": bounds or None,
        "solver": solver_name,
        "response": response.name if isinstance(response, Response) else response,
        "seed": seed,
    }
    overrides = {key: value for key, value in arguments.items() if value is not None}
    recipe, simulator = _resolve_source(source, overrides, solver_name)
    input_files = iterate_input_files(source, simulator.structure_name, simulator.solver_name)
    reject_overwriting_inputs([out, fingerprint], [*input_files, *simulator.solver.files])
    if fingerprint:
        fingerprint = validate_output_path(fingerprint, (".npz",))
    is_registered = isinstance(source, str) and source in registry.get_names("dataset")
    registered = RegisteredDataset.find(str(source)) if is_registered and not overrides else None

    if out is not None:
        out = validate_output_path(out, (".nc",))
        generation = (
            registered.generate(resources)
            if registered
            else generate_dataset(out.stem, recipe, simulator, resources)
        )
        with generation as dataset, write_output_file(out) as temporary:
            write_dataset(dataset, temporary)
        dataset = load_dataset(out)
    elif registered:
        registered.build(resources)
        dataset = load_dataset(registered.name)
    else:
        raise InputError("A dataset of your own needs an output file. Add: --out FILE.nc")
    if fingerprint:
        with write_output_file(Path(fingerprint)) as temporary:
            Fingerprint.from_dataset(dataset).write(temporary)
    return dataset


def _resolve_source(
    source: DatasetSource, overrides: Mapping[str, object], solver_name: str | None
) -> tuple[Recipe, Simulator]:
    if (dataset := load_source_dataset(source)) is None:
        assert not isinstance(source, Dataset)
        recipe = resolve_recipe(source).with_overrides(overrides, source)
        return recipe, Simulator(recipe.structure, recipe.solver, recipe.response)
    stored, source_name = get_stored_recipe(dataset), str(dataset.path or dataset.name)
    recipe = stored.with_overrides(overrides, source_name)
    simulator = Simulator.from_stored(
        stored.structure,
        stored.solver,
        recipe.response,
        source=source_name,
        requested_solver=solver_name,
    )
    return recipe, simulator
