"""Convert an `xarray.Dataset`, which a user may have edited, to a dataset.

An edit leaves the attributes in place, so each is checked against the arrays before it is kept.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from acoubench.harness.contracts import (
    FREQUENCY,
    RESPONSES,
    Array,
    Axis,
    DesignSpace,
    Parameter,
    Tolerances,
)
from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.io.netcdf import NetcdfContent
from acoubench.io.sweeps.reader import read_sweep
from acoubench.io.sweeps.sweep import ImportContext
from acoubench.io.tables.arrays import convert_xarray_tables, is_prediction
from acoubench.io.units import FREQUENCIES, convert_units
from acoubench.simulation.simulator import Simulator

from .assembly import make_dataset
from .base import DEFAULT_ALLOWANCE_SECONDS, PREDICTED_BY, BaseDataset
from .label_check import check_labels, select_spread_indices
from .layout import (
    MIXED_UNITS,
    SPLIT_PREFIX,
    DatasetT,
    check_format_version,
    check_parameter_count,
    check_response_name,
    decode_axis,
    decode_dataset,
)
from .repeats import group_equivalent_designs
from .splits import (
    FOLDS,
    PARTS,
    TEST,
    TRAIN,
    TRAINING_SUBSET_PREFIX,
    VALIDATION,
    find_leaking_splits,
    group_repeats,
    make_standard_splits,
    sort_splits,
)

LABEL_SAMPLE_SIZE = 4
# The keys of a recipe that describe the response, and so outlast a selection of designs.
DESCRIPTIVE_KEYS = ("response_label", "response_low", "response_high", "as_built")


def convert_xarray(
    dataset_class: type[DatasetT], data: xr.Dataset, name: str | None, seed: int
) -> DatasetT:
    """Implement `Dataset.from_xarray`."""
    if not isinstance(data, xr.Dataset):
        raise InputError(f"data is a {type(data).__name__}, expected an xarray.Dataset.")
    check_format_version(data.attrs, "The dataset")
    if "parameter" not in data.coords:  # a variable for each parameter, or a grid of them
        stacked = [item for item in data.dims if isinstance(data.indexes.get(item), pd.MultiIndex)]
        if not (tables := list(convert_xarray_tables(data.reset_index(stacked), "The dataset"))):
            raise InputError(f"data has no spectra. Its variables: {_format_variables(data)}.")
        sweep = read_sweep([tables], context := ImportContext())
        return make_dataset(dataset_class, name or "dataset", sweep, context, seed)
    dataset = decode_dataset(dataset_class, NetcdfContent.from_xarray(data.copy(deep=True)))
    if dataset is None:
        try:
            dataset = _convert_edited(dataset_class, data, name)
        except InputError:
            raise
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"Cannot read the dataset's variables or attributes ({error!r}). "
                "See docs/formats.md for the expected types."
            ) from None
    splits = {} if PREDICTED_BY in dataset.recipe else _repair_splits(dataset, seed)
    return replace(dataset, name=name or dataset.name, splits=splits)


def _convert_edited(dataset_class: type[DatasetT], data: xr.Dataset, name: str | None) -> DatasetT:
    if "x" not in data or not {"design", "parameter"} <= set(data["x"].dims):
        raise InputError(
            "A dataset needs the variable x with dimensions (design, parameter) and the coordinate "
            f"parameter. Found the variables {_format_variables(data)}. Select with a list, as in "
            ".isel(design=[0, 1]), to keep a dimension."
        )
    check_parameter_count(data.sizes["parameter"], "The dataset")
    attributes = data.attrs
    response, axis_dimension = _find_response(data)
    axis, frequencies = _read_axis(data, axis_dimension)
    order = np.argsort(frequencies)
    designs = _read_finite(data, "x", "design", "parameter")
    spectra = _read_finite(data, response, "design", axis_dimension, dtype=np.float32)[:, order]
    frequencies = frequencies[order]

    is_same_response = attributes.get("response") == response
    if is_same_response and "tolerances" in attributes:
        tolerances = Tolerances.from_json(json.loads(attributes["tolerances"]))
    else:
        tolerances = Tolerances.from_spectra(frequencies, spectra, response)
    title = attributes.get("title")
    recipe = {"edited_from": str(title)} if title else {}
    stored_recipe = json.loads(attributes.get("recipe", "{}"))
    if is_same_response:
        recipe |= {key: stored_recipe[key] for key in DESCRIPTIVE_KEYS if key in stored_recipe}
    if is_prediction(data):
        recipe[PREDICTED_BY] = stored_recipe.get(PREDICTED_BY, "unknown")
    numbers = data["design"].values if "design" in data.coords else np.zeros(1)
    is_unique = numbers.dtype.kind in "iu" and len(np.unique(numbers)) == len(designs)
    has_numbers = is_unique and numbers.min() > 0 and numbers.max() < 2**31

    dataset = dataset_class(
        name or (f"{title}-edited" if title else "dataset"),
        _read_space(data, designs),
        frequencies,
        designs,
        spectra,
        _read_splits(data),
        response=response,
        unit=_read_response_unit(data[response]),
        tolerances=tolerances,
        structure=attributes.get("structure"),
        solver=attributes.get("solver"),
        recipe=recipe,
        allowance=float(attributes.get("allowance_seconds", DEFAULT_ALLOWANCE_SECONDS)),
        numbers=numbers.copy() if has_numbers else None,
        axis=axis,
    )
    low, high = _read_bounds(data, designs)
    is_within_bounds = ((low <= designs) & (designs <= high)).all(axis=1)
    return _drop_stale_solver(dataset, np.flatnonzero(is_within_bounds))


def _find_response(data: xr.Dataset) -> tuple[str, str]:
    """Return the name of the variable that holds the spectra, and that of its second dimension."""
    names = [
        str(name)
        for name, variable in data.data_vars.items()
        if variable.ndim == 2
        and "design" in variable.dims
        and "parameter" not in variable.dims
        and not str(name).startswith(SPLIT_PREFIX)
    ]
    if data.attrs.get("response") in names:
        names = [data.attrs["response"]]
    if len(names) != 1:
        advice = (
            "Name one in the attribute response."
            if names
            else "Select with a list or a slice, as in .sel(frequency=[500]), to keep a dimension."
        )
        raise InputError(
            "A dataset needs one response with dimensions (design, frequency). "
            f"Found the variables {_format_variables(data)}. {advice}"
        )
    check_response_name(names[0])
    return names[0], next(str(item) for item in data[names[0]].dims if item != "design")


def _read_response_unit(response: xr.DataArray) -> str:
    """A variable computed from `tl` inherits its `units`, so a built-in name overrides dB."""
    unit = str(response.attrs.get("units", ""))
    builtin = RESPONSES.get(str(response.name))
    if builtin and unit in ("", "dB") and not builtin.is_complex:
        return builtin.unit
    return unit or "1"


def _read_axis(data: xr.Dataset, dimension: str) -> tuple[Axis, Array]:
    """Return the axis and its values, in the order of `data`. A frequency is converted to Hz."""
    if dimension not in data.coords:
        raise InputError(f"The dimension {dimension} has no coordinate. Assign its values.")
    values = _read_finite(data, dimension, dimension)
    if len(np.unique(values)) < len(values):
        raise InputError(f"The coordinate {dimension} has duplicates. Use .drop_duplicates.")
    unit = str(data[dimension].attrs.get("units", ""))
    if dimension == FREQUENCY.name and "axis_name" in data.attrs:
        return decode_axis(data.attrs, unit or "1"), values
    if unit in FREQUENCIES or (dimension == FREQUENCY.name and not unit):
        return FREQUENCY, convert_units(values, unit, FREQUENCY.unit, dimension)
    if not (unit and dimension.isidentifier()):
        raise InputError(f"Rename the coordinate {dimension} to frequency, or set its units.")
    return Axis(dimension, unit), values


def _read_space(data: xr.Dataset, designs: Array) -> DesignSpace:
    """Return the stored space, with its bounds widened to hold `designs`."""
    names = [str(name) for name in data["parameter"].values]
    if len(set(names)) < len(names):
        raise InputError(f"The coordinate parameter has duplicates: {', '.join(names)}.")
    low, high = _read_bounds(data, designs)
    low, high = np.fmin(low, designs.min(axis=0)), np.fmax(high, designs.max(axis=0))
    if "parameter_units" in data:
        units = _read_values(data, "parameter_units", "parameter").tolist()
    else:
        units = [str(data["x"].attrs.get("units", "")).replace(MIXED_UNITS, "")] * len(names)

    stored_hints = json.loads(data.attrs.get("parameter_hints", "[]"))
    # Hints from 0.2.0 have no names, so they can be matched only by index.
    hints = {hint["name"]: hint for hint in stored_hints if "name" in hint}
    if not hints and len(stored_hints) == len(names):
        hints = dict(zip(names, stored_hints, strict=True))
    parameters = tuple(
        _apply_hint(Parameter(name, low_value, high_value, str(unit)), hints.get(name, {}), values)
        for name, low_value, high_value, unit, values in zip(
            names, low.tolist(), high.tolist(), units, designs.T, strict=True
        )
    )
    groups = tuple(map(tuple, json.loads(data.attrs.get("parameter_groups", "[]"))))
    has_all_groups = all(set(group) <= set(names) for group in groups)
    return DesignSpace(parameters, groups if has_all_groups else ())


def _read_bounds(data: xr.Dataset, designs: Array) -> tuple[Array, Array]:
    """Return the stored lower and upper bounds, or else those of `designs`."""
    if "lower_bound" not in data or "upper_bound" not in data:
        return designs.min(axis=0), designs.max(axis=0)
    low, high = (_read_values(data, name, "parameter") for name in ("lower_bound", "upper_bound"))
    return low, high


def _apply_hint(parameter: Parameter, hint: Mapping[str, Any], values: Array) -> Parameter:
    """Add the default, step and levels in `hint`, where they agree with the bounds and `values`."""
    default = hint.get("default")
    if default is not None and parameter.low <= default <= parameter.high:
        parameter = replace(parameter, default=default)
    discrete = replace(parameter, step=hint.get("step"), levels=tuple(hint.get("levels", ())))
    return discrete if np.allclose(discrete.snap(values), values, atol=0) else parameter


def _read_splits(data: xr.Dataset) -> dict[str, Array]:
    splits = {}
    for variable_name in map(str, data.variables):
        if variable_name.startswith(SPLIT_PREFIX):
            parts = _read_values(data, variable_name, "design")
            if not np.isin(parts, range(len(PARTS))).all():
                raise InputError(
                    f"{variable_name} must hold only 0 (unused), 1 (train), 2 (validation) and "
                    "3 (test). Fill its other values, or drop the variable."
                )
            splits[variable_name.removeprefix(SPLIT_PREFIX)] = parts.astype(np.int8)
    return splits


def _repair_splits(dataset: BaseDataset, seed: int) -> dict[str, Array]:
    """Drop the splits that are incomplete, misnamed or leaky, and replace a missing `main`."""
    splits = dict(dataset.splits)
    groups = group_equivalent_designs(dataset.designs, dataset.spectra)
    if groups.max() + 1 < len(FOLDS):
        groups = group_repeats(dataset.designs)
    invalid = set(find_leaking_splits(groups, splits))
    for name, parts in splits.items():
        size = name.removeprefix(TRAINING_SUBSET_PREFIX)
        has_wrong_size = size != name and size.isdecimal() and int(size) != np.sum(parts == TRAIN)
        if has_wrong_size or not {TRAIN, VALIDATION, TEST} <= set(parts.tolist()):
            invalid.add(name)
    if not set(FOLDS) <= splits.keys() - invalid:
        invalid |= splits.keys() & FOLDS
    if invalid:
        names = ", ".join(name for name in sort_splits(splits) if name in invalid)
        logger.warning(
            f"Dropped the splits {names}: each has an empty part, the wrong size, or repeats of a "
            "design in different parts."
        )
    splits = {name: parts for name, parts in splits.items() if name not in invalid}
    if "main" not in splits:
        splits = make_standard_splits(groups[:, None], seed) | splits
    return sort_splits(splits)


def _drop_stale_solver(dataset: DatasetT, candidates: Array) -> DatasetT:
    """Keep the structure and solver only if they reproduce a sample of the spectra.

    Args:
        candidates: The indices of the designs within the stored bounds. Another design may have
            been rescaled, and take the solver hours.
    """
    if not dataset.structure:
        return replace(dataset, solver=None)
    try:
        if not len(candidates):
            raise InputError("Every design lies outside the stored bounds.")
        simulator = Simulator.from_stored(
            dataset.structure, dataset.solver, dataset.response, source="It", option=None
        )
        indices = candidates[select_spread_indices(len(candidates), LABEL_SAMPLE_SIZE)]
        check_labels(dataset, simulator, indices)
    except InputError as error:
        logger.info(f"{dataset.name} keeps no structure or solver. {error}")
        return replace(dataset, structure=None, solver=None)
    return dataset


def _read_finite(data: xr.Dataset, name: str, *dimensions: str, dtype: type = float) -> Array:
    values = _read_values(data, name, *dimensions)
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} has the dtype {values.dtype}, expected real numbers.")
    if values.size == 0:
        raise InputError(f"{name} is empty: its shape is {values.shape}.")
    with np.errstate(over="ignore"):
        values = np.array(values, dtype, order="C")
    if invalid_count := np.count_nonzero(~np.isfinite(values)):
        raise InputError(
            f"{name} has {invalid_count:,} values that are NaN or infinite. "
            "Fill them, or drop their designs or frequencies with .dropna."
        )
    return values


def _read_values(data: xr.Dataset, name: str, *dimensions: str) -> Array:
    """Return the variable `name` along `dimensions`.

    `where` and `concat` broadcast a variable along other dimensions, which this reverses.
    """
    variable = data[name].variable
    extra_dimensions = [item for item in variable.dims if item not in dimensions]
    first = variable.isel(dict.fromkeys(extra_dimensions, 0))
    if set(first.dims) != set(dimensions) or not first.broadcast_equals(variable):
        raise InputError(
            f"{name} varies along {variable.dims}, expected only {dimensions}. "
            "Select with .sel or .isel, which leave the other variables as they are."
        )
    return first.transpose(*dimensions).values


def _format_variables(data: xr.Dataset) -> str:
    variables = list(data.data_vars.items())[:20]
    return (
        ", ".join(f"{name} ({', '.join(map(str, item.dims))})" for name, item in variables)
        or "none"
    )
