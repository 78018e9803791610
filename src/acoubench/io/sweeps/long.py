"""Read long tables: a row for each design and frequency, in any order."""

from functools import reduce

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.io.tables.columns import get_numbers, get_real_values, is_numeric, reject_cells
from acoubench.io.tables.headers import Header, match_names
from acoubench.io.tables.source import SourceTable

from .sweep import SPECTRUM_NAME, ImportContext, Sweep, allocate_spectra, make_designs


def read_long(table: SourceTable, frequency: Header, context: ImportContext) -> Sweep:
    frame, grid_index = table.frame, _index_frequencies(table.frame[frequency])
    # Between which rows the frequency advances in its usual direction, and does not restart.
    is_step = max(np.diff(grid_index) > 0, np.diff(grid_index) < 0, key=np.count_nonzero)
    named = table.find_header(context.response)
    others = [header for header in table.headers if header not in (frequency, named)]
    names = [header.name for header in context.parameters if header.role != "tl"]
    requested = list(match_names(names, others, table.source).values())
    steady = [h for h in others if h in requested or _is_steady(frame[h], grid_index, is_step)]
    varying = [h for h in others if h not in steady and h.role != "label" and is_numeric(frame[h])]
    # A response may be so flat that only its name identifies it.
    outputs = [named] if named else varying or [header for header in steady if header.is_response]
    steady = [header for header in steady if header not in outputs]

    numeric = requested or [h for h in steady if h.role != "label" and is_numeric(frame[h])]
    for header in numeric:
        if (is_missing := frame[header].isna().to_numpy()).mean() > 0.5:  # as in merged cells
            reject_cells(frame[header], is_missing)
    keys = numeric + [header for header in steady if header.role == "label"]
    group = _group_rows(frame, keys) if keys else np.append(0, np.cumsum(~is_step))
    design = _separate_repeats(group, grid_index)
    if (design is not group or not keys) and len(steady) > len(keys):
        # The other columns may identify the curves, which is safer than the order of rows.
        refined = _group_rows(frame, steady)
        if refined.max() <= design.max() and _separate_repeats(refined, grid_index) is refined:
            design = group = refined

    spectra = allocate_spectra(len(frame), (design.max() + 1, grid_index.max() + 1), table.source)
    response = named or context.choose_response(outputs, table.source)
    with np.errstate(over="ignore"):  # a value that overflows is reported as missing
        spectra[design, grid_index] = get_real_values(frame[response])
    rows = _find_first_rows(design)
    is_kept = ~_is_overlap(spectra, group[rows]) if design is not group else slice(None)
    designs = make_designs(frame.iloc[rows[is_kept]][steady])
    layout = "long: a row for each design and frequency" if keys else "curves, one below another"
    if len(designs) == 1:
        layout, designs.index = "a table for each design", [table.source]
        designs[SPECTRUM_NAME] = table.name
    grid = context.make_grid(frame[frequency].iloc[_find_first_rows(grid_index)], frequency)
    return Sweep(table.source, layout, designs, grid, spectra[is_kept], response)


def _index_frequencies(column: pd.Series) -> Array:
    """Return each row's index into the sorted frequencies, ignoring floating-point noise."""
    values = get_numbers(column)
    reject_cells(column, ~np.isfinite(values))
    indices, levels = pd.factorize(values.real, sort=True)
    is_new = np.diff(levels, prepend=-np.inf) > 1e-7 * np.abs(levels)
    return (np.cumsum(is_new, dtype=np.int32) - 1)[indices]


def _get_comparable_values(column: pd.Series) -> Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes
    is_comparable = column.dtype == float and not column.hasnans
    return column.to_numpy() if is_comparable else column.factorize()[0]


def _is_steady(column: pd.Series, grid_index: Array, is_step: Array) -> bool:
    """Whether a column describes the design, and does not follow the frequency.

    If a design's rows are adjacent, such a column rarely changes as the frequency advances. In any
    order of rows, it has the same sum at each frequency.
    """
    values = _get_comparable_values(column)
    if np.count_nonzero((values[1:] != values[:-1]) & is_step) <= 0.1 * np.count_nonzero(is_step):
        return True
    counts = np.bincount(grid_index)
    sums = np.bincount(grid_index, values)[counts == counts.max()]
    return np.isclose(sums, np.median(sums), rtol=1e-11, atol=0).sum() > max(1, len(sums) / 2)


def _group_rows(frame: pd.DataFrame, keys: list[Header]) -> Array:
    """Number the distinct combinations of `keys` in order of appearance, for each row."""
    columns = [_get_comparable_values(frame[key]) for key in keys]
    # Only the rows that differ from the row above need to be grouped.
    is_start = np.append(True, reduce(np.logical_or, (v[1:] != v[:-1] for v in columns)))
    starts = pd.DataFrame({index: values[is_start] for index, values in enumerate(columns)})
    groups = starts.groupby(list(starts), sort=False).ngroup().to_numpy(np.int32)
    return groups[np.cumsum(is_start, dtype=np.int32) - 1]


def _separate_repeats(group: Array, grid_index: Array) -> Array:
    """A group's second value at a frequency starts a repeat. Without any, return `group` itself."""
    cells = group * np.int64(grid_index.max() + 1) + grid_index
    if (cells[1:] > cells[:-1]).all() or pd.Index(cells).is_unique:
        return group
    repeats = pd.Series(cells).groupby(cells).cumcount().to_numpy()
    return pd.factorize(group * (repeats.max() + 1) + repeats)[0]


def _find_first_rows(indices: Array) -> Array:
    first_rows = np.full(indices.max() + 1, len(indices), np.int32)
    np.minimum.at(first_rows, indices, np.arange(len(indices), dtype=np.int32))
    return first_rows


def _is_overlap(spectra: Array, groups: Array) -> Array:
    """Find the repeats that only restate a few values, as where two frequency ranges meet."""
    originals, counts = spectra[_find_first_rows(groups)[groups]], np.isfinite(spectra).sum(axis=1)
    is_partial = (counts > 0) & (2 * counts < np.isfinite(originals).sum(axis=1))
    return is_partial & (np.isclose(spectra, originals).sum(axis=1) == counts)
