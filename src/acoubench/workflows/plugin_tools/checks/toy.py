"""A small closed-form problem, on which models and tasks are checked."""

from functools import cache

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import make_standard_splits
from acoubench.harness.contracts import (
    Array,
    Design,
    DesignSpace,
    Parameter,
    Problem,
    Solver,
    Structure,
    Training,
)
from acoubench.harness.spec import escape_path

# The bounds and the level are far from 0 and 1, which exposes a model that omits unscaling.
SPACE = DesignSpace(
    (Parameter("length", 80.0, 120.0), Parameter("gap", 2.0, 4.0), Parameter("depth", 20.0, 30.0))
)
BASE_LEVEL_DB = 60.0
FREQUENCIES = np.linspace(100.0, 1000.0, 37)
DESIGN_COUNT = 80
ALLOWANCE_SECONDS = 0.2
SPLIT = "main"


class ToyStructure(Structure, Solver[Design]):
    """The structure and solver of the toy dataset."""

    @property
    def space(self) -> DesignSpace:
        return SPACE

    @property
    def frequencies(self) -> Array:
        return FREQUENCIES.copy()

    def measures(self, design: Design) -> dict[str, float]:
        return {"area_mm2": design["length"] * design["depth"]}

    def solve(self, description: Design, frequencies: Array) -> Array:
        return compute_toy_spectra(SPACE.as_array(description), frequencies)[0]


STRUCTURE_NAME = f"{escape_path(__file__)}:{ToyStructure.__name__}"


def compute_toy_spectra(designs: Array, frequencies: Array = FREQUENCIES) -> Array:
    """Compute one Lorentzian peak in dB, whose centre, width and height are the parameters."""
    centre, width, height = SPACE.to_unit(designs).T[..., None]
    detuning = (frequencies - 300 - 400 * centre) / (80 + 40 * width)
    return BASE_LEVEL_DB + (15 + 10 * height) / (1 + detuning**2)


@cache
def get_toy_dataset() -> Dataset:
    designs = SPACE.from_unit(np.random.default_rng(0).random((DESIGN_COUNT, len(SPACE))))
    spectra, splits = compute_toy_spectra(designs).astype(np.float32), make_standard_splits(designs)
    return Dataset(
        "toy",
        SPACE,
        FREQUENCIES,
        designs,
        spectra,
        splits,
        structure=STRUCTURE_NAME,
        solver=STRUCTURE_NAME,
    )


def create_toy_training(seed: int = 0) -> Training:
    dataset = get_toy_dataset()
    problem = Problem(SPACE, dataset.frequencies.copy(), protocol="quick", seed=seed)
    train, validation = (dataset.samples(SPLIT, part) for part in ("train", "validation"))
    return Training(problem, train, validation, ALLOWANCE_SECONDS)
