"""Check a dataset's hash, identity, splits and labels."""

import numpy as np

from acoubench.harness import registry
from acoubench.harness.errors import InputError
from acoubench.simulation.selection import SolverLike
from acoubench.simulation.simulator import Simulator

from .base import PREDICTED_BY
from .dataset import Dataset
from .display import format_quantity
from .label_check import LabelMismatchError, check_labels, select_spread_indices
from .registered import DatasetReference, RegisteredDataset, load_dataset
from .splits import find_leaking_splits, group_repeats


def verify_dataset(
    reference: DatasetReference, sample: int = 8, solver: SolverLike | None = None
) -> list[str]:
    """Check the hash and the splits, and solve `sample` evenly spaced designs again.

    Args:
        solver: Replaces the stored solver. A Python file or another program that the dataset names
            is run only if it is named here too.

    Returns:
        One line for each check.

    Raises:
        InputError: At the first check that fails.
    """
    dataset = load_dataset(reference)
    source_name = str(dataset.path or dataset.name)
    findings = []
    if dataset.path:
        findings.append(f"The content matches its hash, {dataset.content_hash[:16]}.")
    if dataset.version:
        findings.append(f"It is {dataset.name}, version {dataset.version}.")
    elif dataset.name in registry.get_names("dataset"):
        mismatch = RegisteredDataset.find(dataset.name).find_mismatch(dataset)
        findings.append(f"It has no version of the registered {dataset.name}: {mismatch}.")
    if not np.isfinite(dataset.spectra).all():
        raise InputError(f"{source_name} has NaN or infinite spectra. Build or import it again.")
    groups = group_repeats(dataset.designs, dataset.spectra)
    if leaking := find_leaking_splits(groups, dataset.splits):
        raise InputError(
            f"{source_name} has repeats of a design in more than one part of the split "
            f"{', '.join(leaking)}. Build or import it again."
        )
    if dataset.splits:
        findings.append(f"No design lies in two parts of a split ({len(dataset.splits)} checked).")
    if PREDICTED_BY in dataset.recipe:
        findings.append("It holds predictions, so no design was solved again.")
    elif dataset.structure is None:
        findings.append("It names no solver, so no design was solved again.")
    elif sample > 0:
        findings.append(_verify_labels(dataset, dataset.structure, solver, sample))
    return findings


def _verify_labels(
    dataset: Dataset, structure: str, solver: SolverLike | None, sample_size: int
) -> str:
    try:
        simulator = Simulator.from_stored(
            structure,
            dataset.solver,
            dataset.response,
            source=dataset.name,
            requested_solver=solver,
        )
    except InputError as error:
        if solver:
            raise
        return f"No design was solved again. {error}"
    indices = select_spread_indices(len(dataset), sample_size)
    try:
        difference = check_labels(dataset, simulator, indices)
    except LabelMismatchError as error:
        is_own_solver = simulator.solver_name == dataset.solver
        advice = "Build it again" if is_own_solver else f"Its solver is {dataset.solver}"
        raise InputError(f"{error} {advice}.") from None
    return (
        f"{len(indices)} designs solved again with {simulator.solver_name} agree within "
        f"{format_quantity(float(f'{difference:.1g}'), dataset.unit)} mean error."
    )
