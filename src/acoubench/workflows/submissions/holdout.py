"""Test designs that no submitter has seen, and the scores that are credible given theirs."""

from dataclasses import replace

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.recipe import draw_designs
from acoubench.datasets.splits import TEST, UNUSED, get_folds, make_extrapolation_split
from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.simulation.batch import solve_designs
from acoubench.tasks.evaluation import load_verification_simulator

RESAMPLE_COUNT = 4000
FALSE_POSITIVE_RATE = 0.001
# A refit on another machine rounds differently, and training amplifies that.
REFIT_MARGIN = 0.1


def add_fresh_designs(
    dataset: Dataset, split: str, rows: Array, count: int, seed: int, resources: Resources
) -> Dataset:
    """Return `dataset` with `count` newly solved designs. `split` tests those and `rows` only."""
    simulator, space = load_verification_simulator(dataset), dataset.space
    is_extrapolation = split == "extrapolation"  # which tests on half of the designs
    designs = draw_designs(
        space,
        count * (1 + is_extrapolation),
        seed,
        simulator.get_design_error,
        list(dataset.designs),
    )
    if is_extrapolation:
        designs = designs[make_extrapolation_split(space, designs, seed) == TEST]
    columns = [space.names.index(name) for name in simulator.structure.space.names]
    with solve_designs(
        simulator, designs[:, columns], dataset.frequencies, resources, "Solving fresh designs"
    ) as solved:
        indices = solved.solved_indices
        spectra = solved.spectra[indices].astype(np.float32)
    if len(indices) < count / 2:
        error = next(iter(solved.errors.values()))
        raise InputError(f"Most fresh designs of {dataset.name} could not be solved: {error}")

    splits, is_case = {}, np.isin(np.arange(len(dataset)), rows)
    for name in get_folds(split):
        parts = np.where((dataset.splits[name] == TEST) & ~is_case, UNUSED, dataset.splits[name])
        splits[name] = np.append(parts, np.full(len(indices), TEST)).astype(np.int8)
    return replace(
        dataset,
        name=f"{dataset.name}-fresh",
        designs=np.vstack([dataset.designs, designs[indices]]),
        spectra=np.vstack([dataset.spectra, spectra]),
        splits=splits,
        version=None,
        numbers=None,
    )


def compute_least_credible_error(fresh_errors: Array, test_count: int) -> float:
    """Return the least mean error on `test_count` other designs that `fresh_errors` support.

    The difference of the means of n and k errors varies as one mean of m = nk/(n + k) does. The
    result is the bootstrap `FALSE_POSITIVE_RATE` quantile of such means, less `REFIT_MARGIN`.
    Unlike a t-test, it cannot be passed by inflating the variance: a larger error only raises it.
    """
    size = max(1, round(test_count * len(fresh_errors) / (test_count + len(fresh_errors))))
    random = np.random.default_rng(0)
    means = [random.choice(fresh_errors, size).mean() for _ in range(RESAMPLE_COUNT)]
    quantile = float(np.quantile(means, FALSE_POSITIVE_RATE))
    return quantile - REFIT_MARGIN * abs(quantile)
