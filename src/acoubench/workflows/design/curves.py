"""A target curve from a file, a pandas or xarray object, a mapping or a pair of arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from acoubench.harness.contracts import FREQUENCY, Array, Axis, Response
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.io.tables.curves import read_curve

LabelledCurve: TypeAlias = pd.DataFrame | pd.Series | xr.Dataset | xr.DataArray
CurveLike: TypeAlias = (
    str | Path | LabelledCurve | Mapping[float, float] | tuple[ArrayLike, ArrayLike]
)


def read_points(
    curve: CurveLike, column: str | None, response: Response, axis: Axis
) -> tuple[Array, Array]:
    """The ascending points of `curve` in the unit of `axis`, and its values."""
    if isinstance(curve, xr.Dataset):
        curve, column = _select_variable(curve, column or response.name), None
    if isinstance(curve, xr.DataArray):
        curve = _to_series(curve)
    if isinstance(curve, pd.Series | pd.DataFrame):
        curve = _to_table(curve, response, axis)
    if isinstance(curve, str | Path | pd.DataFrame):
        return read_curve(curve, column, response.name, axis)
    return _validate_points(curve, axis)


def _select_variable(dataset: xr.Dataset, name: str) -> xr.DataArray:
    if name not in dataset.data_vars:
        raise make_unknown_name_error("variable", name, map(str, dataset.data_vars))
    return dataset[name]


def _to_series(array: xr.DataArray) -> pd.Series:
    """Move each `units` attribute into a name, where `read_curve` converts it."""
    array = array.squeeze()
    if array.ndim != 1 or array.dims[0] not in array.coords:
        raise InputError(
            f"target has the dimensions {dict(array.sizes)}, expected one dimension with a "
            "coordinate. Select one curve with .isel(), or add the coordinate."
        )
    name, index_name = (
        f"{each.name} ({each.attrs['units']})" if each.name and "units" in each.attrs else each.name
        for each in (array, array[array.dims[0]])
    )
    return array.to_series().rename(name).rename_axis(index_name)


def _to_table(curve: pd.Series | pd.DataFrame, response: Response, axis: Axis) -> pd.DataFrame:
    """Make the index a column, unless it is unnamed and integer, as row numbers are."""
    has_labels = curve.index.name is not None or pd.api.types.is_float_dtype(curve.index)
    if isinstance(curve, pd.Series):
        if not has_labels:
            raise InputError(
                f"The index of target is unnamed and integer, and may hold row numbers. If it "
                f"holds the {axis.name}, pass target.rename_axis({axis.column!r})."
            )
        curve = curve.to_frame(curve.name if isinstance(curve.name, str) else response.column)
    if not has_labels or (curve.index.name or axis.column) in curve:
        return curve
    return curve.reset_index(names=curve.index.name or axis.column)


def _validate_points(
    curve: Mapping[float, float] | tuple[ArrayLike, ArrayLike], axis: Axis
) -> tuple[Array, Array]:
    error = InputError(
        f"target must be a file, a pandas or xarray object, a mapping from {axis.name} to value, "
        "or a pair of ascending points and as many finite values, all real."
    )
    try:
        pair = zip(*sorted(curve.items()), strict=True) if isinstance(curve, Mapping) else curve
        points, values = (np.ravel(each).astype(float, casting="same_kind") for each in pair)
    except (TypeError, ValueError):
        raise error from None
    is_finite = points.shape == values.shape and np.isfinite([points, values]).all()
    if not (is_finite and (np.diff(points) > 0).all()):
        raise error
    if axis == FREQUENCY and (points < 0).any():
        raise InputError(f"target has the negative frequency {points[0]:g} Hz.")
    return points, values
