"""Sampling, variation and selection of unit designs."""

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.optimize import get_unit_steps
from acoubench.workflows.design.region import SearchRegion

MIN_MUTATION_SCALE, MAX_MUTATION_SCALE = 0.03, 0.4  # standard deviations in the unit box
MAX_SAMPLING_ROUNDS = 50  # of rejection sampling


def sample_initial_pool(
    region: SearchRegion, known_designs: Array, size: int, rng: np.random.Generator
) -> Array:
    """Up to `size` manufacturable designs: at most half from `known_designs`, the rest random."""
    known_count = (size + 1) // 2
    # Few training designs may lie near the fixed values, so with a neighborhood all are tested.
    pool = region.to_unit(known_designs if region.neighborhood else known_designs[:known_count])
    pool = pool[region.contains(pool)][:known_count]
    for _ in range(MAX_SAMPLING_ROUNDS):
        if len(pool) >= size:
            break
        samples = region.snap(rng.random((size, len(region.space))))
        pool = np.vstack([pool, samples[region.contains(samples)]])
        if region.neighborhood:  # in many dimensions, a random design is rarely near the data
            break
    return pool[:size]


def mutate_designs(
    region: SearchRegion, parents: Array, count: int, rng: np.random.Generator
) -> Array:
    """Add Gaussian noise with a log-uniform scale to `count` random `parents`."""
    designs = parents[rng.integers(len(parents), size=count)]
    scales = np.exp(rng.uniform(np.log(MIN_MUTATION_SCALE), np.log(MAX_MUTATION_SCALE), (count, 1)))
    return region.snap(designs + scales * rng.normal(size=designs.shape), region.relaxed_space)


def permute_groups(
    region: SearchRegion, parents: Array, count: int, rng: np.random.Generator
) -> Array:
    """Reorder the parameter groups of `count` random `parents`, which no descent can do.

    Each child has two groups swapped, one group from another parent, or all groups reversed.
    """
    space = region.full_space
    groups = np.array([[space.names.index(name) for name in group] for group in space.groups])
    designs, donors = (
        space.to_unit(region.to_full(parents[rng.integers(len(parents), size=count)]))
        for _ in range(2)
    )
    for design, donor, choice in zip(designs, donors, rng.random(count), strict=True):
        pair = rng.choice(groups, 2, replace=False)
        if choice < 0.4:
            design[pair] = design[pair[::-1]]
        elif choice < 0.9:
            design[pair[0]] = donor[pair[rng.integers(2)]]
        else:
            design[groups] = design[groups[::-1]]
    return region.snap(designs[:, region.free_columns], region.relaxed_space)


def enumerate_neighbors(region: SearchRegion, design: Array) -> Array:
    """The designs that differ from `design` by one step in one parameter."""
    steps = np.diag(get_unit_steps(region.space))
    return region.snap(design + np.vstack([steps, -steps]))


def select_distinct(designs: Array, values: Array, count: int, min_distance: float) -> list[int]:
    """The indices of up to `count` finite `values`, lowest first, with `designs` that far apart."""
    values, indices = np.array(values, dtype=float), list[int]()
    while len(indices) < count and np.isfinite(values).any():
        indices.append(int(values.argmin()))
        values[is_near(designs, designs[indices[-1:]], min_distance)] = np.inf
    return indices


def is_near(designs: Array, others: Array, distance: float) -> Array:
    """Whether each design is within a root-mean-square `distance` of one of `others`."""
    squared_distances = np.square(designs[:, None] - others).sum(axis=2)
    return (squared_distances <= distance**2 * designs.shape[1]).any(axis=1)
