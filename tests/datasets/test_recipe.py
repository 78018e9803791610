from types import SimpleNamespace

import numpy as np
import pytest

import acoubench
from acoubench import DesignSpace, InputError, Parameter
from acoubench.datasets.recipe import Recipe, draw_designs
from acoubench.datasets.registered import RegisteredDataset


@pytest.mark.parametrize(
    ("parameter", "expected_values"),
    [
        (Parameter("p", 1, 10, levels=(1, 2, 10)), [1, 2, 10]),
        (Parameter("p", 1, 10, step=1, levels=(10, 1, 2)), [1, 2, 10]),
        (Parameter("p", 1, 3, step=1), [1, 2, 3]),
        (Parameter("p", 0.81, 1.19, step=0.1), [0.9, 1.0, 1.1]),
    ],
)
def test_levels_and_steps_are_sampled_uniformly(parameter, expected_values):
    space = DesignSpace((parameter, Parameter("q", 0, 1)))
    designs = draw_designs(space, 900, 0, lambda design: None)
    values, counts = np.unique(designs[:, 0], return_counts=True)
    assert values.tolist() == expected_values
    np.testing.assert_allclose(counts, 300, atol=5)


def test_bounds_exclude_the_levels_outside_them():
    structure = SimpleNamespace(space=DesignSpace((Parameter("p", 1, 10, levels=(1, 2, 10)),)))
    (parameter,) = Recipe(structure="s", bounds={"p": (1, 9)}).get_space(structure).parameters
    assert parameter.levels == (1, 2)
    with pytest.raises(InputError, match="No step or level of p"):
        Recipe(structure="s", bounds={"p": (3, 9)}).get_space(structure)


@pytest.mark.parametrize("name", ["ring-maze", "plate-stack-mini"])
def test_recipe_draws_the_designs_and_splits_of_its_shipped_dataset(name):
    registered, dataset = RegisteredDataset.find(name), acoubench.load_dataset(name)
    designs = registered.recipe.draw_designs(registered.simulator.structure)
    np.testing.assert_array_equal(designs, dataset.designs)
    splits = registered.recipe.make_splits(dataset.space, designs, dataset.spectra)
    np.testing.assert_equal(splits, dataset.splits)
