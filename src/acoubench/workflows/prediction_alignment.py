"""Align an array or an xarray object of predictions with the designs of a dataset."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.sweeps.sweep import FREQUENCY_TOLERANCE

# The relative difference up to which two parameter values are equal, as after a cast to float32.
TOLERANCE = 1e-6


def align_predictions(
    predictions: ArrayLike | xr.DataArray | xr.Dataset, dataset: Dataset, rows: Array
) -> Array:
    """Return the predicted spectra (row, frequency) of `dataset.designs[rows]`, as float64."""
    if isinstance(predictions, pd.DataFrame):
        raise InputError(
            "predictions is a DataFrame, whose labels may mean several things. Pass "
            "predictions.to_numpy(), or a DataArray with the dimensions design and frequency."
        )
    if isinstance(predictions, xr.DataArray | xr.Dataset):
        spectra = _align_by_coordinates(predictions, dataset, rows)
    else:
        spectra = _align_by_position(np.asarray(predictions), dataset, rows)
    if spectra.dtype.kind not in "fiu":
        raise InputError(f"predictions has the dtype {spectra.dtype}, expected real numbers.")
    validate_finite(spectra, dataset, rows, "predictions")
    return spectra.astype(float)


def validate_finite(spectra: Array, dataset: Dataset, rows: Array, source: str) -> None:
    """Raise `InputError` for the first NaN or infinity in `spectra` (row, frequency)."""
    for row, column in np.argwhere(~np.isfinite(spectra))[:1]:
        raise InputError(
            f"{source} has no finite value for design {dataset.design_numbers[rows[row]]} at "
            f"{dataset.frequencies[column]:g} {dataset.axis.unit}. Give one at every frequency."
        )


def match_frequencies(frequencies: Array, dataset: Dataset, source: str) -> Array:
    """Return the index in `frequencies` of each frequency of `dataset`."""
    expected = dataset.frequencies
    distances, columns = KDTree(frequencies[:, None]).query(expected[:, None])
    if (missing := expected[distances > FREQUENCY_TOLERANCE * abs(expected)]).size:
        raise InputError(
            f"{source} lacks {missing.size:,} of the frequencies of {dataset.name}, such as "
            f"{missing[0]:g} {dataset.axis.unit}. Predict at each of them."
        )
    return columns


def _align_by_position(spectra: Array, dataset: Dataset, rows: Array) -> Array:
    if spectra.shape == dataset.spectra.shape:
        return spectra[rows]
    if spectra.shape != (expected := (len(rows), len(dataset.frequencies))):
        raise InputError(
            f"predictions.shape is {spectra.shape}, expected {expected} for the scored designs, or "
            f"{dataset.spectra.shape} for all designs of {dataset.name}."
        )
    return spectra


def _align_by_coordinates(data: xr.DataArray | xr.Dataset, dataset: Dataset, rows: Array) -> Array:
    if isinstance(data, xr.Dataset) and dataset.response not in data:
        raise InputError(
            f"predictions has no variable {dataset.response!r}, only "
            f"{', '.join(map(str, data.data_vars)) or 'coordinates'}. Pass one of its DataArrays."
        )
    array = data[dataset.response] if isinstance(data, xr.Dataset) else data
    if set(array.dims) not in ({"design", "frequency"}, {"row", "frequency"}):
        raise InputError(f"predictions.dims is {array.dims}, expected ('design', 'frequency').")
    if (unit := array.attrs.get("units", dataset.unit)) != dataset.unit:
        raise InputError(f"predictions has the unit {unit!r}, expected {dataset.unit!r}.")
    spectra = array.transpose(..., "frequency").to_numpy()
    if "frequency" in array.coords:
        spectra = spectra[:, match_frequencies(array["frequency"].values, dataset, "predictions")]
    if isinstance(data, xr.Dataset) and "x" in data:
        indices = _match_parameters(data["x"], dataset, rows)
    elif "design" in array.coords:
        indices = _match_labels(array["design"], dataset.design_numbers[rows])
    elif "row" in array.coords:
        indices = _match_labels(array["row"], rows)
    else:
        return _align_by_position(spectra, dataset, rows)
    if (missing := dataset.design_numbers[rows[indices < 0]]).size:
        raise InputError(
            f"predictions lacks {missing.size:,} of the {len(rows):,} scored designs, such as "
            f"design {missing[0]}. Its coordinate `design` must hold dataset.design_numbers. To "
            "align by position instead, pass the values as a NumPy array."
        )
    if spectra.shape[1] != len(dataset.frequencies):
        raise InputError(
            f"predictions has {spectra.shape[1]:,} frequencies, expected "
            f"{len(dataset.frequencies):,}."
        )
    return spectra[indices]


def _match_parameters(designs: xr.DataArray, dataset: Dataset, rows: Array) -> Array:
    """Return the index in `designs` of each of `rows`, or −1 if it is not there."""
    space = dataset.space
    tree = KDTree(space.to_unit(space.as_array(designs)))
    distances, indices = tree.query(space.to_unit(dataset.designs[rows]), p=np.inf)
    scale = np.max(np.abs([space.low, space.high]) / space.span, initial=1.0)
    return np.where(distances <= TOLERANCE * scale, indices, -1)


def _match_labels(coordinate: xr.DataArray, expected: Array) -> Array:
    """Return the index in `coordinate` of each of `expected`, or −1 if it is not there."""
    labels = coordinate.to_index()
    if not labels.is_unique:
        raise InputError(
            f"The coordinate {coordinate.name!r} of predictions repeats "
            f"{labels[labels.duplicated()][0]}."
        )
    return labels.get_indexer(pd.Index(expected))
