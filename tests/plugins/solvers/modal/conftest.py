import numpy as np
import pytest

from acoubench.plugins.structures.plate_stack import PlateStack


@pytest.fixture
def make_example_stack():
    """Builds the paper's 80 mm example, with parameter `changes` and structure `options`."""

    def make_stack(changes=None, **options):
        structure = PlateStack(**options)
        return structure.layer_stack(structure.space.default | (changes or {}))

    return make_stack


@pytest.fixture
def make_random_stack():
    """Builds a feasible design from the interior of the sampling box, or from a `corner`."""

    def make_stack(seed, corner=False, **options):
        structure, generator = PlateStack(**options), np.random.default_rng(seed)
        while True:
            unit = generator.random(len(structure.space))
            row = structure.space.from_unit(unit.round() if corner else unit)
            if not structure.violations(design := structure.space.to_mapping(row)):
                return structure.layer_stack(design)

    return make_stack
