"""The accuracy figures of docs/ring-maze.md.

OMP_NUM_THREADS=1 pytest benchmarks/test_ring_maze_accuracy.py -s
"""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.stats import qmc

from acoubench.plugins.solvers.fem.air import AirFem
from acoubench.plugins.solvers.tmm.network import NetworkTmm
from acoubench.plugins.structures.ring_maze import RingMaze

SPACE, GRID = RingMaze().space, RingMaze().frequencies
UNIT_DESIGNS = np.vstack([list(product((0, 1), repeat=4)), qmc.Sobol(4, rng=0).random(16)])
DESIGNS = [SPACE.to_mapping(row) for row in SPACE.from_unit(UNIT_DESIGNS)]
CONVERGED = {False: AirFem(order=16), True: AirFem(order=10)}


@cache
def solve_designs(solver, losses):
    maze = RingMaze(losses)
    describe = maze.air_mesh if isinstance(solver, AirFem) else maze.duct_network
    return solver.solve_batch([describe(design) for design in DESIGNS], GRID)


@pytest.mark.parametrize(
    ("solver", "losses", "tolerance"),
    [
        (AirFem(), False, 0.03),
        (AirFem(order=10), False, 0.01),
        (NetworkTmm(), False, 0.4),
        (AirFem(), True, 0.01),
        (NetworkTmm(), True, 0.4),
    ],
    ids=str,
)
def test_mean_error_from_a_converged_solve_is_within_tolerance(solver, losses, tolerance):
    converged = solve_designs(CONVERGED[losses], losses)
    errors = np.abs(solve_designs(solver, losses) - converged).mean(axis=1)
    print(f"\n{solver}, {losses=}: mean {errors.mean():.4f} dB, worst {errors.max():.4f} dB")
    assert errors.mean() < tolerance
