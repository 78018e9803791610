"""Extraction of named columns from labelled containers of designs."""

import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from acoubench.harness.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

Columns = list[tuple[Hashable, Any]]


@runtime_checkable
class _PandasConvertible(Protocol):
    """A table of another library, such as polars or pyarrow."""

    def to_pandas(self) -> Any: ...


def get_named_columns(designs: Any, names: Sequence[str]) -> Columns | None:
    """Return the (label, values) pairs of `designs`, or None if it has no column labels.

    Args:
        names: The parameter names, which identify the relevant part of an xarray object.
    """
    # Importing pandas or xarray is slow, and their objects exist only if they are imported already.
    pandas, xarray = sys.modules.get("pandas"), sys.modules.get("xarray")
    if xarray and isinstance(designs, xarray.Dataset):
        return _get_dataset_columns(designs, names)
    if xarray and isinstance(designs, xarray.DataArray):
        return _get_data_array_columns(designs, names)
    if pandas and isinstance(designs, pandas.DataFrame):
        return _get_dataframe_columns(designs, names)
    if pandas and isinstance(designs, pandas.Series):
        if designs.name in names and not designs.index.isin(names).any():
            return [(designs.name, designs)]
        return list(designs.items()) if _has_text_label(designs.index) else None
    if isinstance(designs, Mapping):
        return list(designs.items())
    if isinstance(designs, np.ndarray | np.void) and designs.dtype.names:
        return [(name, designs[name]) for name in designs.dtype.names]
    if isinstance(designs, tuple) and (fields := getattr(designs, "_fields", None)):
        return list(zip(fields, designs, strict=True))
    if isinstance(designs, _PandasConvertible):
        return get_named_columns(designs.to_pandas(), names)
    return None


def get_stated_units(designs: Any, names: Sequence[str]) -> dict[str, str]:
    """Return the unit that an xarray object states for each of `names`, if it states one."""
    xarray = sys.modules.get("xarray")
    if not (xarray and isinstance(designs, xarray.Dataset | xarray.DataArray)):
        return {}
    if isinstance(designs, xarray.Dataset):
        if "parameter_units" in designs and "parameter" in designs.indexes:
            return dict(designs["parameter_units"].to_series().astype(str))
        if not _has_design_matrix(designs):
            variables = {name: designs[name] for name in names if name in designs.variables}
            return {name: str(each.attrs.get("units", "")) for name, each in variables.items()}
        designs = designs["x"]
    unit = str(designs.attrs.get("units", ""))
    # A dataset's `x` refers to `parameter_units` if its columns differ in unit.
    return {} if "parameter_units" in unit else dict.fromkeys(names, unit)


def _has_design_matrix(dataset: "xr.Dataset") -> bool:
    return "x" in dataset and "parameter" in dataset["x"].dims


def _has_text_label(labels: Iterable[Hashable]) -> bool:
    """Whether `labels` holds anything but the integer positions that pandas assigns by default."""
    return any(not isinstance(label, int | np.integer) for label in labels)


def _get_dataframe_columns(frame: "pd.DataFrame", names: Sequence[str]) -> Columns | None:
    index_levels = [name for name in frame.index.names if name in names and name not in frame]
    if not index_levels and not _has_text_label(frame.columns):
        return None
    return [*frame.items(), *((name, frame.index.get_level_values(name)) for name in index_levels)]


def _get_data_array_columns(array: "xr.DataArray", names: Sequence[str]) -> Columns | None:
    """Split `array` along the coordinate that holds the most parameter names."""
    labelled = [c for c in array.coords.values() if c.ndim == 1 and c.dtype.kind in "OTU"]
    if not labelled:
        return None
    coordinate = max(labelled, key=lambda c: sum(label in names for label in c.values.tolist()))
    values = array.transpose(coordinate.dims[0], ...).values
    return [
        (label, column.ravel())
        for label, column in zip(coordinate.values.tolist(), values, strict=True)
    ]


def _get_dataset_columns(dataset: "xr.Dataset", names: Sequence[str]) -> Columns | None:
    """Read `x(design, parameter)`; or one variable per parameter, broadcast to a full grid."""
    if _has_design_matrix(dataset):
        return _get_data_array_columns(dataset["x"], names) or [("x", dataset["x"].values)]
    present = [name for name in names if name in dataset.variables]
    arrays = sys.modules["xarray"].broadcast(*(dataset[name] for name in present))
    columns: Columns = [
        (name, array.values.ravel()) for name, array in zip(present, arrays, strict=True)
    ]
    return columns + [(name, None) for name in dataset.variables if name not in present]


def to_real_array(values: Any, subject: str) -> np.ndarray:
    """Convert `values` to float64, or raise `InputError` that names `subject`."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "cmM":
            return array.astype(float)
        cause = f"the dtype is {array.dtype}"
    except (TypeError, ValueError) as error:
        cause = str(error)
    raise InputError(f"{subject} must hold real numbers only: {cause}.")
