"""Read a table of predictions that any program made for a split that `dataset export` wrote."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import FREQUENCY, Array
from acoubench.harness.errors import InputError
from acoubench.io.sweeps.joining import join_sweeps
from acoubench.io.sweeps.reader import read_table_sweeps
from acoubench.io.sweeps.sweep import (
    FREQUENCY_TOLERANCE,
    ImportContext,
    Sweep,
    find_parameter_headers,
    get_labels,
)
from acoubench.io.tables.columns import get_real_matrix, get_real_values
from acoubench.io.tables.designs import convert_parameter
from acoubench.io.tables.files import read_table
from acoubench.io.tables.headers import format_list, match_names, parse_header
from acoubench.io.tables.source import SourceTable
from acoubench.io.units import convert_units
from acoubench.workflows.prediction_alignment import match_frequencies, validate_finite

# A fraction of a parameter's range. MATLAB writes five significant digits by default.
DESIGN_TOLERANCE = 1e-3


def read_predictions_table(
    path: Path, dataset: Dataset, rows: Array, response: str | None = None
) -> Array:
    """Return the spectra (row, frequency) for `rows` of `dataset`. Other designs are ignored."""
    sweep = _read_sweep(read_table(path), dataset, response)
    if not response and sweep.response.is_response and sweep.response.role != dataset.response:
        raise InputError(f"{path} holds {sweep.response}, and {dataset.name} {dataset.response}.")
    columns = match_frequencies(sweep.grid.to_numpy(), dataset, str(path))
    indices = np.ix_(_match_designs(sweep, dataset, rows), columns)
    spectra = convert_units(sweep.spectra[indices], sweep.response.unit, dataset.unit, str(path))
    with np.errstate(over="ignore"):
        spectra = spectra.astype(np.float32)
    validate_finite(spectra, dataset, rows, str(path))
    if np.allclose(spectra, dataset.spectra[rows], rtol=1e-4, atol=0):
        raise InputError(
            f"{path} holds the labels themselves. Replace them with your predictions, or name "
            "the column of those with --response."
        )
    return spectra


def _read_sweep(table: SourceTable, dataset: Dataset, response: str | None) -> Sweep:
    if not table.has_header:
        return _read_block(table, dataset)
    # The dataset's own grid is the evidence for the unit: frequencies in kHz will not match it.
    context = ImportContext(response=response or "", frequency_unit="Hz")
    if dataset.axis != FREQUENCY:
        context = replace(context, frequency_column=dataset.axis.column)
    if not table.find_frequency_header() and _has_index_headers(table, len(dataset.frequencies)):
        context = replace(context, grid=pd.Index(dataset.frequencies, name=dataset.axis))
    if not (sweeps := read_table_sweeps(table, context)):
        raise InputError(
            f"{table.source} has no frequencies. Head a column {dataset.axis.column}, or head each "
            "column with its frequency, as `acoubench dataset export` does."
        )
    return join_sweeps(sweeps)


def _has_index_headers(table: SourceTable, count: int) -> bool:
    """Whether headers such as tl_1, tl_2 … number `count` frequencies, from 0 or from 1."""
    numbers = {_parse_integer(header.text) for header in table.headers}
    return count + 1 not in numbers and any(numbers >= set(range(i, i + count)) for i in (0, 1))


def _parse_integer(label: str) -> int:
    """Return the one integer in `label`, or −1."""
    digits = re.findall(r"\d+", label)
    return int(digits[0][:18]) if len(digits) == 1 else -1


def _read_block(table: SourceTable, dataset: Dataset) -> Sweep:
    """Read bare numbers, with the frequencies along either axis and perhaps as the first line."""
    (row_count, width), grid = table.block_shape, dataset.frequencies
    values = get_real_matrix(table.frame.iloc[:, -width:])
    if (width == len(grid)) == (row_count == len(grid)):
        raise InputError(
            f"{table.source} is {row_count:,} by {width:,} and has no header, so it does not show "
            f"where the {len(grid):,} frequencies are. Head each column with its frequency, beside "
            "a column `design`."
        )
    values = values if width == len(grid) else values.T
    spectra = values[int(np.allclose(values[0], grid, rtol=FREQUENCY_TOLERANCE)) :]
    designs = pd.DataFrame(index=[f"{table.source}, spectrum {n + 1}" for n in range(len(spectra))])
    index = table.frame.iloc[:, :-width].to_numpy().ravel()
    if len(index) and width == len(grid) and index.tolist() != list(range(row_count)):
        raise InputError(
            f"{table.source} has an unnamed index, which may or may not hold the designs' numbers. "
            "Head it `design`, or write the rows in the exported order with index=False."
        )
    return Sweep(table.source, "a block", designs, pd.Index(grid), spectra, parse_header(""))


def _match_designs(sweep: Sweep, dataset: Dataset, rows: Array) -> Array:
    """Return the index into `sweep.spectra` for each of `rows`."""
    given, expected = _identify_designs(sweep, dataset, rows)
    indices: dict[int, int] = {}
    for index, key in enumerate(given.tolist()):
        first = indices.setdefault(key, index)
        if not np.array_equal(sweep.spectra[first], sweep.spectra[index], equal_nan=True):
            raise InputError(
                f"{sweep.designs.index[index]} repeats a design with another spectrum. Keep one."
            )
    if len(missing := dataset.design_numbers[rows[~np.isin(expected, given)]]):
        raise InputError(
            f"{sweep.source} lacks {len(missing):,} of the {len(rows):,} test designs: "
            f"{format_list(missing, 5)}. Predict every design whose split is `test`."
        )
    return np.array([indices[key] for key in expected.tolist()])


def _identify_designs(sweep: Sweep, dataset: Dataset, rows: Array) -> tuple[Array, Array]:
    """Return keys of the sweep's designs and of `rows`: by parameters, by number, or by order."""
    designs, space = sweep.designs, dataset.space
    headers = match_names(space.names, list(designs), sweep.source)
    if len(headers) == len(space):
        columns = [
            convert_parameter(get_real_values(designs[headers[p.name]]), headers[p.name], p)
            for p in space.parameters
        ]
        tree = KDTree(space.to_unit(dataset.designs))
        points = np.nan_to_num(space.to_unit(np.column_stack(columns)), nan=-1, posinf=2, neginf=-1)
        distances, given = tree.query(points, p=np.inf)
        _raise_on_unknown_designs(sweep, distances > DESIGN_TOLERANCE, dataset)
        return given, tree.query(space.to_unit(dataset.designs[rows]), p=np.inf)[1]
    if any(labels := get_labels(designs)):
        given = np.array([_parse_integer(label) for label in labels])
        _raise_on_unknown_designs(sweep, ~np.isin(given, dataset.design_numbers), dataset)
        return given, dataset.design_numbers[rows]
    if find_parameter_headers(designs) or len(designs) not in (len(rows), len(dataset)):
        raise InputError(
            f"{sweep.source} does not say which design each of its {len(designs):,} spectra is "
            f"for, and there are {len(rows):,} test designs. Add the exported column `design`."
        )
    return np.arange(len(designs)), rows if len(designs) > len(rows) else np.arange(len(rows))


def _raise_on_unknown_designs(sweep: Sweep, is_unknown: Array, dataset: Dataset) -> None:
    for row in np.flatnonzero(is_unknown)[:1]:
        raise InputError(
            f"{sweep.describe_design(row)} is not a design of {dataset.name}. Keep the column "
            "`design` and the parameters as they were exported."
        )
