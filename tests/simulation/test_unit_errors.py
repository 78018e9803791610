import numpy as np
import pytest

from acoubench import Parameter
from acoubench.simulation.unit_errors import detect_unit_errors


@pytest.mark.parametrize(("low", "high"), [(0, 5), (-3, 1), (-9, -2), (1e-3, 1e3), (2, 2), (0, 0)])
def test_values_within_a_range_are_never_unit_errors(low, high):
    values = low + (high - low) * np.geomspace(1e-9, 1, 50)
    assert not detect_unit_errors(Parameter("p", low, high), values).any()
