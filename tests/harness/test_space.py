from collections import namedtuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xarray as xr

from acoubench import DesignSpace, InputError, Parameter

SPACE = DesignSpace(
    (
        Parameter("free", 1, 2),
        Parameter("stepped", 0.25, 0.45, step=0.01),
        Parameter("discrete", 1, 8, levels=(1, 2, 8)),
        Parameter("constant", 3, 3),
    )
)
DESIGNS = np.array([[1.5, 0.3, 2, 3], [1.25, 0.4, 8, 3]])
REVERSED_FRAME = pd.DataFrame(DESIGNS, columns=SPACE.names).iloc[:, ::-1]
REVERSED_ARRAY = xr.DataArray(REVERSED_FRAME, dims=("design", "parameter"))


def test_snap_returns_the_nearest_manufacturable_design():
    snapped = SPACE.snap(np.array([[2.5, 0.3349, 4.9, 0], [1.234, 9, 5.1, 7]]))
    assert snapped.tolist() == [[2, 0.33, 2, 3], [1.234, 0.45, 8, 3]]


def test_unit_coordinates_round_trip_with_a_constant_parameter():
    designs = SPACE.from_unit(np.random.default_rng(0).random((50, 4)))
    np.testing.assert_allclose(SPACE.from_unit(SPACE.to_unit(designs)), designs)
    np.testing.assert_array_equal(SPACE.snap(SPACE.snap(designs)), SPACE.snap(designs))


TABLES = {
    "array": DESIGNS,
    "nested lists": DESIGNS.tolist(),
    "unlabelled DataFrame": pd.DataFrame(DESIGNS),
    "unlabelled DataArray": xr.DataArray(DESIGNS),
    "DataFrame": REVERSED_FRAME,
    "DataFrame with other columns": REVERSED_FRAME.assign(note="text", tl=1),
    "DataFrame indexed by parameters": REVERSED_FRAME.set_index(["stepped", "free"]),
    "DataFrame of nullable dtypes": REVERSED_FRAME.convert_dtypes(),
    "mapping of columns": REVERSED_FRAME.to_dict("list"),
    "mapping with a scalar": REVERSED_FRAME.to_dict("list") | {"constant": 3},
    "list of mappings": REVERSED_FRAME.to_dict("records"),
    "list of Series": [row for _, row in REVERSED_FRAME.iterrows()],
    "list of named tuples": list(REVERSED_FRAME.itertuples()),
    "structured array": REVERSED_FRAME.to_records(),
    "list of records": list(REVERSED_FRAME.to_records()),
    "Arrow table": pa.Table.from_pandas(REVERSED_FRAME),
    "DataArray": REVERSED_ARRAY,
    "transposed DataArray": REVERSED_ARRAY.T,
    "DataArray with named designs": REVERSED_ARRAY.assign_coords(design=["first", "second"]),
    "Dataset with x": xr.Dataset({"x": REVERSED_ARRAY}),
    "Dataset with a variable per parameter": REVERSED_FRAME.to_xarray(),
}


@pytest.mark.parametrize("kind", TABLES)
def test_as_array_aligns_a_table_by_name(kind):
    array = SPACE.as_array(TABLES[kind])
    np.testing.assert_array_equal(array, DESIGNS, strict=True)
    assert not np.shares_memory(array, DESIGNS)


@pytest.mark.parametrize(
    "design",
    [
        DESIGNS[0],
        pd.Series(DESIGNS[0]),
        REVERSED_FRAME.iloc[0],
        REVERSED_FRAME.iloc[0].to_dict(),
        REVERSED_FRAME.to_records()[0],
        REVERSED_ARRAY[0],
        namedtuple("Row", REVERSED_FRAME.columns)(*REVERSED_FRAME.iloc[0]),
    ],
    ids=lambda design: type(design).__name__,
)
def test_as_array_returns_one_row_for_one_design(design):
    np.testing.assert_array_equal(SPACE.as_array(design), DESIGNS[:1], strict=True)


def test_as_array_expands_an_xarray_grid():
    grid = xr.Dataset(coords={"stepped": [0.3, 0.4], "free": [1, 2], "discrete": 8, "constant": 3})
    assert SPACE.as_array(grid)[:, :2].tolist() == [[1, 0.3], [1, 0.4], [2, 0.3], [2, 0.4]]


def test_as_array_takes_missing_columns_from_defaults():
    defaults = {"constant": 3, "free": 9}
    np.testing.assert_array_equal(SPACE.as_array(REVERSED_FRAME.iloc[:, 1:], defaults), DESIGNS)
    assert SPACE.as_array(REVERSED_FRAME.free, SPACE.default)[:, 0].tolist() == [1.5, 1.25]


@pytest.mark.parametrize(
    ("designs", "message"),
    [
        (REVERSED_FRAME.rename(columns={"free": "Free"}), "no column for free.*stepped, Free"),
        (REVERSED_FRAME.T.rename(columns=str), "no column for free, stepped"),
        (REVERSED_ARRAY.assign_coords(parameter=list("abcd")), "no column for free"),
        (pd.concat([REVERSED_FRAME, REVERSED_FRAME.free], axis=1), "several columns named free"),
        (REVERSED_FRAME.assign(free="wide"), "column free .* real numbers"),
        (REVERSED_FRAME.assign(free=1j), "column free .* complex128"),
        (REVERSED_FRAME.to_dict("list") | {"free": [1]}, r"free \(1,\), stepped \(2,\)"),
        (DESIGNS.T, r"shape \(4, 2\), expected \(N, 4\)"),
        ([[1, 2, 3, 4], [1, 2]], "real numbers"),
    ],
)
def test_as_array_rejects_data_that_does_not_match_the_space(designs, message):
    with pytest.raises(InputError, match=message):
        SPACE.as_array(designs)


@pytest.mark.parametrize("method", [SPACE.to_unit, SPACE.from_unit, SPACE.snap, SPACE.contains])
def test_space_methods_align_a_dataframe_by_name(method):
    np.testing.assert_array_equal(method(REVERSED_FRAME), method(DESIGNS))


def test_contains_checks_bounds_and_levels_and_tolerates_float32_rounding():
    on_bounds = np.float32([2, 0.45, 8, 3]).astype(float)
    designs = np.array([on_bounds, [2.001, 0.3, 2, 3], [1, 0.3, 4, 3], [np.nan, 0.3, 2, 3]])
    assert SPACE.contains(designs).tolist() == [True, False, False, False]
    assert [SPACE.describe_range_violations(design) for design in designs[:3]] == [
        [],
        ["free = 2.001 is outside 1 to 2"],
        ["discrete = 4 is none of 1, 2, 8"],
    ]


@pytest.mark.parametrize(
    "make_designs",
    [
        lambda unit: REVERSED_ARRAY.assign_attrs(units=unit),
        lambda unit: xr.Dataset({"x": REVERSED_ARRAY.assign_attrs(units=unit)}),
        lambda unit: xr.Dataset(
            {"x": REVERSED_ARRAY, "parameter_units": ("parameter", ["mm", "mm", "mm", unit])}
        ),
        lambda unit: REVERSED_FRAME.to_xarray().assign(
            free=lambda data: data.free.assign_attrs(units=unit)
        ),
    ],
)
def test_as_array_rejects_xarray_data_that_states_another_unit(make_designs):
    np.testing.assert_array_equal(SPACE.as_array(make_designs("mm")), DESIGNS)
    with pytest.raises(InputError, match="free in 'cm', expected 'mm'"):
        SPACE.as_array(make_designs("cm"))
