"""One four-layer, 1,000-frequency spectrum by each solver of the plate stack, on one thread.

    pytest benchmarks/test_plate_stack.py -s --benchmark-timer=time.process_time

Each case prints its mean error against the reference spectrum. Morley elements, with 123,000
unknowns per plate, run only once.
"""

from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from acoubench.plugins.solvers.fem.plate import PlateFem
from acoubench.plugins.solvers.modal import Modal
from acoubench.plugins.solvers.tmm.stack import StackTmm
from acoubench.plugins.structures.plate_stack import PlateStack

DATA = Path(__file__).parents[1] / "tests" / "data"

# The solver, its rounds, and the mean error in dB that it must stay within.
CASES = {
    "modal": (Modal(), 50, 0.02),
    "modal[resolution=0.8]": (Modal(resolution=0.8), 50, 0.1),
    "modal[resolution=2]": (Modal(resolution=2), 3, 0.01),
    "modal[sweep=direct]": (Modal(sweep="direct"), 5, 0.02),
    "tmm": (StackTmm(), 50, 5.0),
    "fem": (PlateFem(), 1, 0.2),
}


@pytest.fixture(autouse=True)
def _limit_threads():
    with threadpool_limits(1):
        yield


@pytest.mark.benchmark(group="plate-stack spectrum")
@pytest.mark.parametrize("name", CASES)
def test_spectrum_time_and_error(benchmark, name):
    solver, rounds, tolerance = CASES[name]
    structure = PlateStack()
    design = np.loadtxt(DATA / "plate-stack-designs.csv", delimiter=",", skiprows=1)[0]
    reference = np.loadtxt(DATA / "plate-stack-tl.csv", delimiter=",", skiprows=1)[:, 1]
    stack = structure.layer_stack(structure.space.to_mapping(design))

    tl = benchmark.pedantic(solver.solve, (stack, structure.frequencies), rounds=rounds)

    benchmark.extra_info["mean_error_db"] = error = np.abs(tl - reference).mean()
    print(f"\n{name}: mean error {error:.3f} dB")
    assert error < tolerance


@pytest.mark.benchmark(group="plate-stack scaling")
@pytest.mark.parametrize("sweep", ["rational", "direct"])
@pytest.mark.parametrize(("layers", "frequency_count"), [(4, 1000), (40, 1000), (4, 10_000)])
def test_time_scales_with_layers_and_frequencies(benchmark, layers, frequency_count, sweep):
    structure = PlateStack(layers=layers)
    unit = np.random.default_rng(0).uniform(0.1, 0.9, len(structure.space))
    stack = structure.layer_stack(structure.space.to_mapping(structure.space.from_unit(unit)))
    frequencies = np.linspace(1, 1000, frequency_count)
    tl = benchmark.pedantic(Modal(sweep=sweep).solve, (stack, frequencies), rounds=2)
    assert np.all(tl > 0)
