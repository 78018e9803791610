"""Read the variables of NumPy, MATLAB and netCDF files as tables."""

import json
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.io.netcdf import read_xarray

from .headers import AXIS_PREFIX, Header, format_list, parse_header
from .source import SourceTable, make_block, make_frame, validate_size

if TYPE_CHECKING:
    import xarray as xr

NETCDF_SUFFIXES = (".nc", ".nc4")
ARRAY_SUFFIXES = (".npz", ".npy", ".mat", *NETCDF_SUFFIXES)


def read_array_tables(path: Path) -> Iterator[SourceTable]:
    if path.suffix.lower() in NETCDF_SUFFIXES:
        return convert_xarray_tables(read_xarray(path), str(path))
    arrays = _read_mat(path) if path.suffix.lower() == ".mat" else _read_numpy(path)
    tables = _make_tables(arrays, str(path))
    return (replace(table, is_predicted="predicted_by" in arrays) for table in tables)


def convert_xarray_tables(data: "xr.Dataset", source: str) -> Iterator[SourceTable]:
    for table in _make_tables(_flatten_xarray(data), source):
        yield replace(table, has_design_rows=True, is_predicted=is_prediction(data))


def has_dataset_layout(data: "xr.Dataset") -> bool:
    return "x" in data and "parameter" in data["x"].dims and "parameter" in data.coords


def is_prediction(data: "xr.Dataset") -> bool:
    """Whether `predict` or a run wrote `data`. An edit may have dropped some of the marks."""
    is_from_run = "dataset" in data.attrs and {"row", "frequency"} == set(data.dims)
    return is_from_run or "extrapolated" in data or "predicted_by" in str(data.attrs)


def _make_tables(arrays: dict[str, Array], file: str) -> Iterator[SourceTable]:
    """Yield a table for each matrix and frequency grid, and one for the vectors of each length."""
    parameters = _pop_parameter_headers(arrays)
    variables = {parse_header(n): _convert_array(a, parse_header(n)) for n, a in arrays.items()}
    if ignored := [h for h, array in variables.items() if array.ndim > 2 or not array.size]:
        logger.info(f"Ignored in {file} (not a numeric vector or matrix): {format_list(ignored)}.")
    groups: dict[int, dict[Header, Array]] = defaultdict(dict)
    for header in (header for header in variables if header not in ignored):
        groups[variables[header].ndim][header] = variables[header]
    constants = {h: float(a) for h, a in groups[0].items() if a.dtype == float and not h.role}

    for header, matrix in groups[2].items():
        frame = make_block(matrix, source := f"{file}#{header}")
        if len(parameters) in matrix.shape and not header.role:
            columns = matrix.T if matrix.shape[1] == len(parameters) else matrix
            lines = range(1, columns.shape[1] + 1)
            frame = make_frame(zip(parameters, columns, strict=True), lines, source)
        yield SourceTable(frame, header.text, constants)
    vectors = defaultdict(list)
    for header, vector in groups[1].items():
        is_grid = bool(groups[2]) and header.role == "frequency"
        vectors[len(vector), is_grid and header].append((header, vector))
    for (length, _), group in vectors.items():
        name = Path(file).stem if group[1:] and not groups[2] else group[0][0].text
        yield SourceTable(make_frame(group, range(1, length + 1), file), name, constants)


def _convert_array(array: Array, header: Header) -> Array:
    if array.dtype.kind not in "biufc":
        return np.array(np.char.strip(array.astype(str)), object) if array.ndim < 2 else np.empty(0)
    if header.role == "frequency" and array.ndim == 2:  # the grid, repeated for each design
        if not (grids := [a[0] for a in (array, array.T) if np.allclose(a, a[:1], atol=0)]):
            raise InputError(f"The matrix {header} gives the designs no shared frequency grid.")
        array = max(grids, key=np.ptp)
    array = array[0, ...] if array.shape == (1,) and not header.role else array
    return array.astype(complex if array.dtype.kind == "c" else float, copy=False)


def _pop_parameter_headers(arrays: dict[str, Array]) -> list[Header]:
    for key in ("parameter", "parameters", "parameter_names", "names"):
        if key in arrays and arrays[key].dtype.kind in "OSU":
            headers = [parse_header(name) for name in arrays.pop(key).astype(str).ravel()]
            units = arrays.pop("parameter_units", np.empty(0)).ravel()
            if len(units) != len(headers):
                return headers
            pairs = zip(map(str, headers), map(str, units), strict=True)
            return [Header(f"{n} ({u})" if u else n, n, n, u, "parameter") for n, u in pairs]
    return []


def _read_numpy(path: Path) -> dict[str, Array]:
    with path.open("rb") as file:
        content = np.load(file, allow_pickle=False)
        arrays = {path.stem: content} if isinstance(content, np.ndarray) else dict(content)
    if {"x", "parameter", "split", "frequency"} <= arrays.keys():  # from `dataset export`
        arrays["frequency (Hz)"] = arrays.pop("frequency")
    return arrays


def _read_mat(path: Path) -> dict[str, Array]:
    """`sweep.TL` is called `TL`, but `train_TL` and `test_TL` if two structs differ in it."""
    import pymatreader

    # A small compressed file can declare huge variables, so check before reading any.
    validate_size(sum(math.prod(shape) for _, shape, _ in pymatreader.whosmat(path)), 1, path)
    fields: dict[str, dict[str, Array]] = defaultdict(dict)
    with warnings.catch_warnings(action="ignore"):  # about objects, which are listed as ignored
        for names, array in _flatten_struct(pymatreader.read_mat(path)):
            fields[names[-1]]["_".join(names)] = array
    named: dict[str, Array] = {}
    for field, arrays in sorted(fields.items()):  # a v7.3 file has no order
        first, *others = arrays.values()
        named |= {field: first} if all(np.array_equal(first, a) for a in others) else arrays
    return named


def _flatten_struct(value: object, *names: str) -> Iterator[tuple[tuple[str, ...], Array]]:
    """Yield the arrays of nested structs. Struct arrays and cells are stacked on a first axis."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        value = {field: [item.get(field) for item in value] for field in value[0]}
    if isinstance(value, dict) and not value.keys() & {"s0", "_TypeSystem"}:  # not an object
        for field in (field for field in value if not field.startswith(("__", "#"))):
            yield from _flatten_struct(value[field], *names, field)
    elif isinstance(value, list) and not all(isinstance(item, str) for item in value):
        items = [np.asarray(None if isinstance(item, list) else item) for item in value]
        shapes = {item.shape for item in items if item.size}  # an empty item is a failed run
        is_regular = len(shapes) == 1 and all(item.dtype.kind in "biufc" for item in items)
        filled = [item if item.size else np.full(max(shapes or [()]), np.nan) for item in items]
        yield names, np.stack(filled) if is_regular else np.empty(0)
    else:
        is_array = np.isscalar(value) or isinstance(value, np.ndarray | list)
        yield names, np.asarray(value if is_array else [])


def _flatten_xarray(data: "xr.Dataset") -> dict[str, Array]:
    """Give each variable a row for each design, also in a grid such as `tl(d, h, frequency)`."""
    data = _simplify_dataset(data) if has_dataset_layout(data) else data
    names = (f"{n} ({data[n].units})" if data[n].attrs.get("units") else n for n in data.variables)
    variables = dict(zip(map(parse_header, names), data.variables.values(), strict=True))
    axes = {v.dims[0] for h, v in variables.items() if v.ndim == 1 and h.role == "frequency"}
    spectra = {h: v for h, v in variables.items() if v.ndim > 1 and axes & set(v.dims)}
    best = min(spectra, key=lambda h: (not h.is_response, spectra[h].ndim), default=None)
    sizes = {d: size for d, size in spectra[best].sizes.items() if d not in axes} if best else {}
    arrays = {header.text: variable.values for header, variable in variables.items()}
    for header, variable in variables.items():
        if sizes.keys() & set(variable.dims):
            others = {d: size for d, size in variable.sizes.items() if d not in sizes}
            expanded = variable.set_dims(sizes | others).transpose(*sizes, *others)
            arrays[header.text] = expanded.values.reshape(-1, *others.values())
    return arrays


def _simplify_dataset(data: "xr.Dataset") -> "xr.Dataset":
    """Drop the splits and bounds of a dataset file, perhaps edited, and restore its constants."""
    data = data.drop_vars([n for n in map(str, data.variables) if re.match("split_|.*_bound$", n)])
    if "design" in data.coords and "design" not in data.dims:  # after .isel(design=3)
        data = data.expand_dims("design")
    # `expand_dims` and `where` broadcast every variable, and `where` leaves gaps in the copies.
    data = data.assign(x=data["x"].max(set(data["x"].dims) - {"design", "parameter"}))
    data["x"].attrs.clear()
    if "parameter_units" in data:
        units = data["parameter_units"].transpose("parameter", ...).fillna("").values
        data["parameter_units"] = "parameter", [max(np.ravel(copies)) for copies in units]
    if axis_name := data.attrs.get("axis_name"):
        data = data.rename(frequency=f"{AXIS_PREFIX}{axis_name}")
    return data.assign(json.loads(data.attrs.get("recipe", "{}")).get("constants", {}))
