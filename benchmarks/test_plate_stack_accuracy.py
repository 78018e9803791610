"""The errors that docs/plate-stack.md quotes.

pytest benchmarks/test_plate_stack_accuracy.py -s
"""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from acoubench.plugins.solvers.fem.plate import PlateFem
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.tmm.stack import StackTmm
from acoubench.plugins.structures.plate_stack import PlateStack

DATA = Path(__file__).parents[1] / "tests" / "data"
STRUCTURE = PlateStack()
DESIGN_COUNT = 20


@pytest.fixture(autouse=True)
def _limit_threads():
    with threadpool_limits(1):
        yield


def sample_design(region, generator):
    space = STRUCTURE.space
    unit = generator.random(len(space))
    design = space.to_mapping(space.from_unit(unit.round() if region == "corners" else unit))
    for _, _, centre, r1, r2, d1, d2 in space.groups:
        for radius, distance in ((r1, d1), (r2, d2)):
            size = generator.uniform(6.5, 7)
            if region == "edge":
                design |= {"L": 70, radius: size, distance: 33.5 - size}
            elif region == "centre":
                design |= {centre: 13, radius: size, distance: 13.5 + size}
    return design


@cache
def solve_converged(region):
    """Descriptions of feasible designs, with their converged spectra."""
    generator, stacks = np.random.default_rng(0), []
    while len(stacks) < DESIGN_COUNT:
        if not STRUCTURE.violations(design := sample_design(region, generator)):
            stacks.append(STRUCTURE.layer_stack(design))
    return stacks, Modal(resolution=2).solve_batch(stacks, STRUCTURE.frequencies)


def report_errors(solver, stacks, spectra, frequencies=STRUCTURE.frequencies):
    design_errors = np.abs(solver.solve_batch(stacks, frequencies) - spectra).mean(axis=1)
    print(
        f"\n{solver}: mean {design_errors.mean():.3f} dB, worst design {design_errors.max():.3f} dB"
    )
    return design_errors


@pytest.mark.parametrize(
    ("solver", "tolerance"),
    [
        (Modal(resolution=0.8), 0.1),
        (Modal(), 0.02),
        (Modal(resolution=2), 0.01),
        (StackTmm(), 6),
        (PlateFem(resolution=0.25), 2.5),
        (PlateFem(resolution=0.5), 0.7),
    ],
    ids=str,
)
def test_solver_matches_the_reference_spectra(solver, tolerance):
    designs = np.loadtxt(DATA / "plate-stack-designs.csv", delimiter=",", skiprows=1)
    spectra = np.loadtxt(DATA / "plate-stack-tl.csv", delimiter=",", skiprows=1)[:, 1:].T
    stacks = [STRUCTURE.layer_stack(STRUCTURE.space.to_mapping(row)) for row in designs]
    assert report_errors(solver, stacks, spectra).max() < tolerance


@pytest.mark.parametrize("region", ["inside", "corners", "edge", "centre"])
def test_modal_is_converged_across_the_box(region):
    assert report_errors(Modal(), *solve_converged(region)).max() < 0.1


def test_modal_is_converged_at_higher_frequencies():
    stacks, frequencies = solve_converged("inside")[0][:5], np.linspace(1000, 3800, 29)
    spectra = Modal(resolution=2).solve_batch(stacks, frequencies)
    assert report_errors(Modal(), stacks, spectra, frequencies).max() < 0.15
