"""The global search: an evolutionary algorithm with a Gauss–Newton descent in each generation."""

from collections.abc import Callable

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace

from .problem import STEPS_PER_JACOBIAN, SearchProblem
from .variation import is_near, mutate_designs, permute_groups, sample_initial_pool, select_distinct

POPULATION_WEIGHTS = (8, 4, 3, 2, 2, 2, 2, 2, 2, 2, 1)  # the relative size of each generation
JACOBIAN_COUNT = 2  # for each design in each generation
POOL_FRACTION = 0.1  # of the budget
MIN_POOL_SIZE = 100
OFFSPRING_FRACTION = 0.15  # of a generation's calls, spent on selecting its offspring
INITIAL_TEMPERATURE, FINAL_TEMPERATURE = 0.03, 0.003
MIN_DISTANCE = 0.06


def run_global_search(
    problem: SearchProblem,
    space: DesignSpace,
    known_designs: Array,
    budget: int,
    rng: np.random.Generator,
    report_progress: Callable[[float], None],
) -> Array:
    """The unit designs that about `budget` calls find, last generation first, each best first.

    Args:
        space: The region's `space` or its `relaxed_space`.
        known_designs: Full designs for the initial pool.
    """
    region = problem.function.region
    pool_size = max(round(POOL_FRACTION * budget), min(budget // 3, MIN_POOL_SIZE), 1)
    pool = sample_initial_pool(region, known_designs, pool_size, rng)
    calls_per_descent = JACOBIAN_COUNT * (len(region.space) + STEPS_PER_JACOBIAN) + 1
    descent_count = (1 - OFFSPRING_FRACTION) * (budget - len(pool)) / calls_per_descent
    sizes = [round(descent_count * w / sum(POPULATION_WEIGHTS)) for w in POPULATION_WEIGHTS]
    sizes = [size for size in sizes if size] or [1, 1]
    temperatures = np.geomspace(INITIAL_TEMPERATURE, FINAL_TEMPERATURE, len(sizes))

    designs = archive = problem.select_best(pool, sizes[0], INITIAL_TEMPERATURE, 2 * MIN_DISTANCE)
    for generation, temperature in enumerate(temperatures):
        if not len(designs):
            break
        optimizer = problem.run_descent(space, designs, temperature, JACOBIAN_COUNT)
        values = optimizer.objective(optimizer.spectra)
        archive = np.vstack([optimizer.designs[np.argsort(values, kind="stable")], archive])
        report_progress(sum(sizes[: generation + 1]) / sum(sizes))
        if generation + 1 < len(sizes):
            size = sizes[generation + 1]
            # Early descents have not converged, and offspring would only displace them.
            has_offspring = 2 <= generation < len(sizes) - 2
            parent_count = (size + 1) // 2 if has_offspring else size
            indices = select_distinct(optimizer.designs, values, parent_count, MIN_DISTANCE)
            parents = optimizer.designs[indices]
            trial_count = round(OFFSPRING_FRACTION * size * calls_per_descent)
            offspring = _create_offspring(
                problem, parents, size - len(parents), trial_count, temperature, rng
            )
            designs = np.vstack([parents, offspring])
    return archive


def _create_offspring(
    problem: SearchProblem,
    parents: Array,
    count: int,
    trial_count: int,
    temperature: float,
    rng: np.random.Generator,
) -> Array:
    """The best `count` of `trial_count` variations of `parents`."""
    if not (count and len(parents)):
        return parents[:0]
    region = problem.function.region
    vary = permute_groups if len(region.full_space.groups) > 1 else mutate_designs
    trials = vary(region, parents, trial_count, rng)
    trials = trials[~is_near(trials, parents, MIN_DISTANCE)]
    return problem.select_best(trials, count, temperature, MIN_DISTANCE)
