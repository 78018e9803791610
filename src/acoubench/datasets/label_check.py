"""Compare stored labels with what a solver gives for the same designs."""

import time

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.simulation.simulator import Simulator

from .base import BaseDataset
from .display import format_quantity

DECIBEL_LABEL_TOLERANCE = 0.01
# A fraction of the spectra's standard deviation. For a typical TL dataset it is about 0.01 dB.
RELATIVE_LABEL_TOLERANCE = 1e-3

RANDOM_CHECK_SECONDS = 5.0
RANDOM_CHECK_BATCH_SIZE = 32


class LabelMismatchError(InputError):
    """A solver does not reproduce the labels of a dataset."""


def compute_label_tolerance(spectra: Array, unit: str) -> float:
    """Return the mean absolute difference within which two spectra count as the same labels.

    It allows for rounding between machines. It bounds a spectrum's mean, because a single value
    beside a zero of the transmission may move far more.
    """
    if unit == "dB":
        return DECIBEL_LABEL_TOLERANCE
    # The lower limit covers the float32 rounding of nearly constant spectra.
    scale = max(spectra.std(dtype=float), 1e-3 * np.abs(spectra).max(), np.finfo("f4").tiny)
    return float(f"{RELATIVE_LABEL_TOLERANCE * scale:.2g}")


def select_spread_indices(design_count: int, sample_size: int) -> Array:
    """Return at most `sample_size` evenly spaced indices, from the first design to the last."""
    return np.linspace(0, design_count - 1, min(sample_size, design_count)).astype(int)


def check_labels(dataset: BaseDataset, simulator: Simulator, indices: Array) -> float:
    """Solve the designs at `indices` again, and return the largest mean absolute difference.

    Raises:
        LabelMismatchError: A design fails, or differs by more than `compute_label_tolerance`.
    """
    from acoubench.simulation.batch import solve_designs  # 0.2 s, which no worker needs

    solver, numbers = simulator.solver_name, dataset.design_numbers[indices]
    actual, expected = (
        ", ".join(f"{parameter.name} ({parameter.unit})" for parameter in space.parameters)
        for space in (dataset.space, simulator.structure.space)
    )
    if actual != expected:
        raise LabelMismatchError(
            f"{dataset.name} has the parameters {actual}, but "
            f"{simulator.structure_name} has {expected}."
        )
    designs, title = dataset.designs[indices], "Solving again"
    with solve_designs(simulator, designs, dataset.frequencies, Resources(), title) as solved:
        differences = np.abs(solved.spectra - dataset.spectra[indices]).mean(axis=1)
    for index, error in solved.errors.items():
        raise LabelMismatchError(
            f"Design {numbers[index]} of {dataset.name} cannot be solved: {error}"
        )
    tolerance = compute_label_tolerance(solved.spectra, simulator.response.unit)
    if not differences.max() <= tolerance:
        raise LabelMismatchError(
            f"Design {numbers[differences.argmax()]} of {dataset.name} differs from {solver} by "
            f"{format_quantity(differences.max(), dataset.unit)}, "
            f"past the tolerance of {tolerance:g}."
        )
    return float(differences.max())


def check_random_labels(dataset: BaseDataset, simulator: Simulator) -> None:
    """Apply `check_labels` to designs in random order, until all are checked or time runs out.

    The order is seeded by the content, so an edit cannot know which designs will be checked.
    """
    order = np.random.default_rng(int(dataset.content_hash, 16)).permutation(len(dataset))
    deadline = time.monotonic() + RANDOM_CHECK_SECONDS
    for start in range(0, len(dataset), RANDOM_CHECK_BATCH_SIZE):
        check_labels(dataset, simulator, order[start : start + RANDOM_CHECK_BATCH_SIZE])
        if time.monotonic() > deadline:
            break
