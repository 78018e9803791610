import numpy as np

from acoubench import DesignSpace, Parameter
from acoubench.workflows.design.neighborhood import DataNeighborhood


def test_inequality_of_all_training_designs_constrains_only_free_parameters():
    space = DesignSpace((Parameter("inner", 0, 1), Parameter("outer", 0, 1)))
    designs = np.sort(np.random.default_rng(0).random((30, 2)), axis=1)
    thinnest = designs[[np.diff(designs).argmin()]]
    free = DataNeighborhood(space, designs, {})
    fixed = DataNeighborhood(space, designs, dict(enumerate(thinnest[0])))
    assert free.contains(designs).all()
    assert not free.contains(thinnest[:, ::-1]).any()
    assert fixed.contains(thinnest[:, ::-1]).all()
