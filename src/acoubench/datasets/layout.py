"""The netCDF variables and attributes of a dataset. `docs/formats.md` describes them."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from acoubench.harness.contracts import FREQUENCY, Array, Axis, DesignSpace, Parameter, Tolerances
from acoubench.harness.errors import InputError
from acoubench.io.netcdf import NetcdfContent, Variable

from .base import BaseDataset
from .splits import PARTS, sort_splits

FORMAT_VERSION = 1
SPLIT_PREFIX = "split_"
MAX_PARAMETERS = 10_000
# The variables of every file. The response is stored under its own name, which must differ.
RESERVED_NAMES = (
    "design",
    "parameter",
    "frequency",
    "parameter_units",
    "lower_bound",
    "upper_bound",
    "x",
)
MIXED_UNITS = "see parameter_units"
# In a file of predictions, 1 for each design outside the model's training range.
EXTRAPOLATED = "extrapolated"

DatasetT = TypeVar("DatasetT", bound=BaseDataset)


def encode_dataset(dataset: BaseDataset) -> NetcdfContent:
    """Return the variables and attributes that the file of `dataset` holds."""
    check_response_name(dataset.response)
    if np.iscomplexobj(dataset.spectra):
        raise InputError(f"Dataset {dataset.name!r}: spectra are complex, expected real values.")
    space = dataset.space
    units = [parameter.unit for parameter in space.parameters]
    shared_unit = units[0] if len(set(units)) == 1 else MIXED_UNITS

    def make_variable(dimensions: str, values: Any, dtype: Any, **attributes: Any) -> Variable:
        return Variable(tuple(dimensions.split()), np.asarray(values, dtype), attributes)

    variables = {
        "design": make_variable("design", dataset.design_numbers, "i4"),
        "parameter": make_variable("parameter", space.names, object),
        "frequency": make_variable("frequency", dataset.frequencies, "f8", units=dataset.axis.unit),
        "parameter_units": make_variable("parameter", units, object),
        "lower_bound": make_variable("parameter", space.low, "f8"),
        "upper_bound": make_variable("parameter", space.high, "f8"),
        "x": make_variable("design parameter", dataset.designs, "f8", units=shared_unit),
        dataset.response: make_variable(
            "design frequency", dataset.spectra, "f4", units=dataset.unit
        ),
    }
    flags = {"flag_values": np.arange(len(PARTS), dtype="i1"), "flag_meanings": " ".join(PARTS)}
    for name, parts in dataset.splits.items():
        variables[SPLIT_PREFIX + name] = make_variable("design", parts, "i1", **flags)

    hints = [
        {"name": p.name, "default": p.default, "step": p.step, "levels": p.levels}
        for p in space.parameters
    ]
    attributes = {
        "format_version": FORMAT_VERSION,
        "title": dataset.name,
        "response": dataset.response,
        "axis_name": None if dataset.axis == FREQUENCY else dataset.axis.name,
        "axis_label": dataset.axis.label or None,
        "structure": dataset.structure,
        "solver": dataset.solver,
        "label_error": dataset.label_error,
        "allowance_seconds": dataset.allowance,
        "recipe": json.dumps(dataset.recipe),
        "tolerances": json.dumps(asdict(dataset.tolerances)),
        "parameter_hints": json.dumps(hints, default=float),
        "parameter_groups": json.dumps(space.groups),
        "content_hash": dataset.content_hash,
    }
    return NetcdfContent(variables, {k: v for k, v in attributes.items() if v is not None})


def decode_dataset(
    dataset_class: type[DatasetT], content: NetcdfContent, path: Path | None = None
) -> DatasetT | None:
    """Invert `encode_dataset`. Return None if `content` does not match its `content_hash`."""
    try:
        dataset = _decode_unchecked(dataset_class, content, path)
        return dataset if dataset.content_hash == content.attributes["content_hash"] else None
    except (LookupError, AttributeError, TypeError, ValueError):
        return None


def decode_axis(attributes: Mapping[str, Any], unit: str) -> Axis:
    """Return the axis that the global `attributes` name, with the coordinate's `unit`."""
    name = str(attributes.get("axis_name", FREQUENCY.name))
    return Axis(name, unit, label=str(attributes.get("axis_label", "")))


def check_format_version(attributes: Mapping[str, Any], source_name: str) -> None:
    """Raise `InputError` if the global `attributes` are those of a later format."""
    version = attributes.get("format_version")
    if isinstance(version, int | np.integer) and version > FORMAT_VERSION:
        raise InputError(f"{source_name} was written by a newer acoubench. Upgrade to read it.")


def check_response_name(name: str) -> None:
    """Raise `InputError` unless `name` can be the name of the spectra's variable."""
    if name in RESERVED_NAMES or name.startswith(SPLIT_PREFIX) or not name.isidentifier():
        raise InputError(
            f"A dataset's response cannot be named {name!r}. Use an identifier that does not start "
            f"with {SPLIT_PREFIX} and is none of: {', '.join(RESERVED_NAMES)}."
        )


def check_parameter_count(parameter_count: int, source_name: str) -> None:
    """Raise `InputError` if `parameter_count` is past `MAX_PARAMETERS`."""
    if parameter_count > MAX_PARAMETERS:
        raise InputError(
            f"{source_name} has {parameter_count:,} parameters, "
            f"past the limit of {MAX_PARAMETERS:,}."
        )


def _decode_unchecked(
    dataset_class: type[DatasetT], content: NetcdfContent, path: Path | None
) -> DatasetT:
    attributes = content.attributes
    names = ("parameter", "lower_bound", "upper_bound", "parameter_units")
    columns = [content[name].tolist() for name in names]
    hints = json.loads(attributes["parameter_hints"])
    parameters = tuple(
        Parameter(name, low, high, unit, hint["default"], hint["step"], tuple(hint["levels"]))
        for name, low, high, unit, hint in zip(*columns, hints, strict=True)
    )
    groups = tuple(map(tuple, json.loads(attributes["parameter_groups"])))
    splits = {
        name.removeprefix(SPLIT_PREFIX): _cast_real(variable.values, np.int8)
        for name, variable in content.variables.items()
        if name.startswith(SPLIT_PREFIX) and variable.values.ndim == 1
    }
    response = content.variables[attributes["response"]]
    return dataset_class(
        name=str(attributes["title"]),
        space=DesignSpace(parameters, groups),
        frequencies=_cast_real(content["frequency"], float),
        designs=_cast_real(content["x"], float),
        spectra=_cast_real(response.values, np.float32),
        splits=sort_splits(splits),
        response=attributes["response"],
        unit=response.attributes["units"],
        tolerances=Tolerances.from_json(json.loads(attributes["tolerances"])),
        structure=attributes.get("structure"),
        solver=attributes.get("solver"),
        recipe=dict(json.loads(attributes["recipe"])),
        label_error=float(attributes["label_error"]) if "label_error" in attributes else None,
        allowance=float(attributes["allowance_seconds"]),
        numbers=content["design"],
        path=path,
        axis=decode_axis(attributes, content.variables["frequency"].attributes["units"]),
    )


def _cast_real(values: Array, dtype: type) -> Array:
    """Raise `TypeError` if `dtype` is of a narrower kind, such as float for complex `values`."""
    return values.astype(dtype, casting="same_kind", copy=False)
