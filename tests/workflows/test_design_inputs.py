import numpy as np
import pandas as pd
import pytest

from acoubench import DesignSpace, InputError, Parameter
from acoubench.workflows.design_inputs import resolve_designs

SPACE = DesignSpace((Parameter("d", 0.8, 1.8), Parameter("length", 20, 400)))
DESIGNS = SPACE.from_unit(np.random.default_rng(0).random((21, 2)))


@pytest.mark.parametrize("factor", [1e-6, 1e-3, 1e-2, 1e2, 1e3])
@pytest.mark.parametrize("index", [0, 1])
def test_column_that_is_off_by_100_or_more_is_rejected(factor, index):
    designs = DESIGNS.copy()
    designs[:, index] *= factor
    expected = f"{SPACE.names[index]} = .* magnitude too {'large' if factor > 1 else 'small'}"
    with pytest.raises(InputError, match=expected):
        resolve_designs(SPACE, None, designs)


@pytest.mark.parametrize("factor", [0, 0.1, 1, 10])
def test_moderate_extrapolation_and_zeros_are_accepted(factor):
    np.testing.assert_array_equal(resolve_designs(SPACE, None, DESIGNS * factor), DESIGNS * factor)


def test_design_supplies_the_columns_that_a_dataframe_lacks():
    frame = pd.DataFrame({"length": [30, 40]})
    assert resolve_designs(SPACE, {"d": 1e-3}, frame).tolist() == [[1e-3, 30], [1e-3, 40]]
    with pytest.raises(InputError, match="length is set to 30"):
        resolve_designs(SPACE, {"d": 1, "length": 30}, frame)


def test_design_may_be_a_series_but_not_a_table():
    assert resolve_designs(SPACE, pd.Series({"length": 30, "d": 1}), None).tolist() == [[1, 30]]
    with pytest.raises(InputError, match="designs="):
        resolve_designs(SPACE, pd.DataFrame({"d": [1, 2]}), None)


def test_empty_table_is_rejected():
    with pytest.raises(InputError, match="no rows"):
        resolve_designs(SPACE, None, pd.DataFrame(columns=["d", "length"]))
