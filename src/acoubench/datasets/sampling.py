"""Draw designs for a parametric sweep that runs on another machine."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from acoubench.harness.contracts import Array, Design, DesignSpace
from acoubench.harness.contracts.space import Designs
from acoubench.harness.errors import InputError
from acoubench.harness.files import (
    reject_overwriting_inputs,
    validate_output_path,
    write_output_file,
)
from acoubench.harness.logs import logger
from acoubench.simulation.selection import select_structure
from acoubench.simulation.simulator import get_design_error

from .dataset import Dataset
from .recipe import draw_designs
from .sources import DatasetSource, iterate_input_files, load_source_dataset, resolve_recipe

MAX_DESIGNS = 100_000


def sample_designs(
    source: DatasetSource, out: str | Path, *, size: int, seed: int | None = None
) -> Array:
    """Draw `size` designs, write them as a parameter file, and return them. Nothing is solved.

    Args:
        source: A structure or a recipe, for the designs that `build_dataset` would solve; or a
            dataset file or object, for new designs within its bounds.
    """
    reject_overwriting_inputs([out], iterate_input_files(source))
    out = validate_output_path(out, (".txt",))
    if not 1 <= size <= MAX_DESIGNS:
        raise InputError(f"size must be from 1 to {MAX_DESIGNS:,}, not {size:,}.")
    if seed is not None and seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}.")
    if (dataset := load_source_dataset(source)) is not None:
        reject_overwriting_inputs([out], iterate_input_files(source, dataset.structure))
        space, designs = dataset.space, _draw_additional_designs(dataset, size, seed or 0)
    else:
        assert not isinstance(source, Dataset)
        recipe = resolve_recipe(source)
        reject_overwriting_inputs([out], iterate_input_files(source, recipe.structure))
        recipe = recipe.model_copy(
            update={"size": size, "seed": recipe.seed if seed is None else seed}
        )
        structure = select_structure(recipe.structure)[1]
        space, designs = recipe.get_space(structure), recipe.draw_designs(structure)
    write_parameter_file(space, designs, out)
    return designs


def write_parameter_file(space: DesignSpace, designs: Designs, path: str | Path) -> None:
    """Write `designs` for "Load from File" in COMSOL's Parametric Sweep.

    Each parameter has a line `name "1.5, 2, 2.5" [unit]`, with one value for each design.

    Args:
        designs: Shape (design, parameter). A DataFrame or mapping is aligned by name.
    """
    lines = []
    for parameter, values in zip(space.parameters, space.as_array(designs).T, strict=True):
        if not parameter.name.isidentifier() or re.search(r'["\[\]\n\r]', parameter.unit):
            raise InputError(
                f"A parameter file cannot hold {parameter.name!r} in {parameter.unit!r}. Name "
                "each parameter and unit as the model does, such as wall_2 in mm."
            )
        value_list = ", ".join(f"{value:.12g}" for value in values)
        lines.append(f'{parameter.name} "{value_list}" [{parameter.unit}]\n')
    with write_output_file(Path(path)) as temporary:
        temporary.write_text("".join(lines), encoding="utf-8")


def _draw_additional_designs(dataset: Dataset, size: int, seed: int) -> Array:
    # Imported designs are rounded, so they would not be recognized in the same Sobol sequence.
    seed = int(np.random.SeedSequence([seed, len(dataset)]).generate_state(1)[0])
    existing = list(dataset.space.snap(dataset.designs))
    return draw_designs(dataset.space, size, seed, _get_feasibility_check(dataset), existing)


def _get_feasibility_check(dataset: Dataset) -> Callable[[Design], str | None]:
    """Return the constraints of the dataset's structure, if it has one that may be loaded."""
    if dataset.structure:
        try:
            structure = select_structure(dataset.structure)[1]
        except InputError as error:
            logger.warning(f"The designs are checked only against the bounds. {error}")
        else:
            return partial(get_design_error, structure)
    return lambda design: None
