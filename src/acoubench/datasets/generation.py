"""Generate a dataset by solving the designs of a recipe."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from acoubench.harness.contracts import ABSORPTION
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.terminal import format_command
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.simulation.simulator import Simulator

from .dataset import Dataset, check_size
from .fingerprint import Fingerprint
from .layout import check_response_name
from .recipe import Recipe

MIN_SOLVED_DESIGNS = 3
# Less absorption than this in a whole dataset is only the rounding error of the solver.
LOSSLESS_ABSORPTION = 1e-6


@contextmanager
def generate_dataset(
    name: str,
    recipe: Recipe,
    simulator: Simulator,
    resources: Resources,
    expected: Fingerprint | None = None,
) -> Iterator[Dataset]:
    """Yield the dataset. Solved designs stay in the cache until the block succeeds.

    Args:
        expected: The fingerprint of a registered dataset, which the result must match. It supplies
            the designs and splits, because samplers differ between library versions.
    """
    from acoubench.simulation.batch import solve_designs  # 0.2 s, which no worker needs

    structure, response = simulator.structure, simulator.response
    if response.is_complex:
        real_names = [each.name for each in simulator.solver.responses if not each.is_complex]
        raise InputError(
            f"The response {response.name!r} is complex, and a dataset holds one real response."
            + (f" Choose from: {', '.join(real_names)}." if real_names else "")
        )
    check_response_name(response.name)
    space = recipe.get_space(structure)
    frequencies = parse_frequency_grid(recipe.frequencies or structure.frequencies)
    check_size(recipe.size, len(frequencies), name)
    designs = expected.designs if expected else recipe.draw_designs(structure)

    with solve_designs(simulator, designs, frequencies, resources, f"Building {name}") as solved:
        indices = solved.solved_indices
        if solved.errors and (expected or len(indices) < MIN_SOLVED_DESIGNS):
            index, error = next(iter(solved.errors.items()))
            raise InputError(
                f"Cannot build {name}: {len(solved.errors):,} of {len(designs):,} designs failed. "
                f"Design {index + 1}: {error}"
            )
        designs, spectra = designs[indices], solved.spectra.astype(np.float32)[indices]
        if response == ABSORPTION and spectra.max() < LOSSLESS_ABSORPTION:
            raise _make_lossless_error(simulator)
        provenance = recipe.model_dump(mode="json") | {
            "structure": simulator.structure_name,
            "solver": recipe.solver and simulator.solver_name,
            "solver_version": simulator.solver.version,
            "response": response.name,
            "tolerances": recipe.tolerances.model_dump(mode="json", exclude_none=True),
        }
        provenance |= simulator.get_declarations()
        if solved.errors:
            provenance["failed"] = {str(index + 1): error for index, error in solved.errors.items()}
        dataset = Dataset(
            name,
            space,
            frequencies,
            designs,
            spectra,
            expected.splits if expected else recipe.make_splits(space, designs, spectra),
            response=response.name,
            unit=response.unit,
            structure=simulator.structure_name,
            solver=simulator.solver_name,
            recipe=provenance,
            label_error=recipe.label_error,
            allowance=recipe.allowance,
            numbers=indices + 1,
            axis=simulator.axis,
        )
        if expected and (mismatch := expected.find_mismatch(dataset)):
            raise InputError(
                f"This build is not {name}: {mismatch}. Install the acoubench release and the "
                "solver that the dataset was published with."
            )
        yield replace(dataset, tolerances=recipe.get_tolerances(dataset))


def _make_lossless_error(simulator: Simulator) -> InputError:
    message = f"{simulator.structure_name} is lossless: the absorption of every design is 0."
    if options := simulator.structure.as_built:
        name = simulator.with_structure_options(options).structure_name
        message += f" Use the structure {format_command(name)}."
    return InputError(message)
