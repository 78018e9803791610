import numpy as np
import pandas as pd
import pytest
import xarray as xr

from acoubench import InputError, simulate
from acoubench.harness.contracts import FREQUENCY, TL
from acoubench.workflows.design.curves import read_points

POINTS, VALUES = [200.0, 500.0, 900.0], [5.0, 30.0, 10.0]
TABLE = pd.DataFrame({"tl_db": VALUES, "frequency_hz": POINTS})
KILOHERTZ = xr.Variable("frequency", [0.2, 0.5, 0.9], {"units": "kHz"})


@pytest.mark.parametrize(
    "curve",
    [
        (POINTS, VALUES),
        {900: 10, 200: 5, 500: 30},
        TABLE[::-1],
        TABLE.set_index("frequency_hz"),
        TABLE.set_index("frequency_hz")["tl_db"],
        pd.Series(VALUES, POINTS),
        xr.DataArray(VALUES, {"frequency": POINTS}),
        xr.DataArray([VALUES], {"frequency": KILOHERTZ}, ("design", "frequency")),
        xr.Dataset({"x": 1, "tl": ("frequency", VALUES, {"units": "dB"})}, {"frequency": POINTS}),
    ],
    ids=lambda curve: type(curve).__name__,
)
def test_every_form_of_curve_gives_the_same_points(curve):
    np.testing.assert_allclose(read_points(curve, None, TL, FREQUENCY), [POINTS, VALUES])


def test_simulation_as_xarray_is_a_curve():
    simulation = simulate("ring-maze", solver="tmm", frequencies=POINTS)
    points, values = read_points(simulation.to_xarray(), None, TL, FREQUENCY)
    np.testing.assert_allclose([points, values], [POINTS, simulation.tl[0]], rtol=1e-6)


@pytest.mark.parametrize(
    ("curve", "message"),
    [
        (([100, 200], [1, np.nan]), "as many finite values"),
        (([100, 200], [1, 2, 3]), "as many finite values"),
        (([100, 200], [1, 2j]), "all real"),
        ([(200, 5), (300, 7)], "ascending"),
        ({}, "a mapping"),
        (TABLE["tl_db"], "rename_axis"),
        (pd.Series([0.1, 0.5, 0.9], POINTS, name="absorption"), "absorption"),
        (xr.DataArray(VALUES), "with a coordinate"),
        (xr.DataArray([VALUES] * 2, {"frequency": POINTS}, ("design", "frequency")), "one curve"),
        (xr.Dataset({"absorption": ("frequency", VALUES)}), "Unknown variable 'tl'"),
    ],
)
def test_ambiguous_or_invalid_curve_is_rejected(curve, message):
    with pytest.raises(InputError, match=message):
        read_points(curve, None, TL, FREQUENCY)
