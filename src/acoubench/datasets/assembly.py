"""Make a dataset of a sweep: its design space, splits and tolerances."""

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array, DesignSpace, Parameter, Tolerances
from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.io.sweeps.sweep import ImportContext, Sweep
from acoubench.io.tables.headers import Header, format_list

from . import repeats
from .layout import RESERVED_NAMES, SPLIT_PREFIX, DatasetT, check_parameter_count
from .splits import FOLDS, PARTS, TEST, TRAIN, VALIDATION, find_first_equal, make_standard_splits

MAX_LEVELS = 12

_PART_INDICES = {name: index for index, name in enumerate(PARTS)}
_PART_INDICES |= {"training": TRAIN, "val": VALIDATION, "valid": VALIDATION}


def make_dataset(
    dataset_class: type[DatasetT], name: str, sweep: Sweep, context: ImportContext, seed: int
) -> DatasetT:
    """Convert the result of `read_sweep`, and log the notices of `context`."""
    if seed < 0:
        raise InputError(f"seed is {seed}, expected 0 or more.")
    split_headers = [header for header in sweep.designs if header.role == "split"]
    frame, grid, spectra = sweep.designs.drop(columns=split_headers), sweep.grid, sweep.spectra
    check_parameter_count(frame.shape[1], sweep.source)
    _validate_counts(len(frame.drop_duplicates()), sweep)
    constants = frame.iloc[0][frame.nunique() == 1]
    frame = _drop_counters(frame.drop(columns=constants.index), spectra, context)

    designs = np.ascontiguousarray(frame, float)
    groups = repeats.group_equivalent_designs(designs, spectra)
    _validate_counts(groups.max() + 1, sweep)
    if repeat_count := len(designs) - groups.max() - 1:
        if not context.parameters:
            _validate_repeats(sweep, groups)
        context.notices.append(f"{repeat_count:,} designs repeat others, and share their parts.")
    splits = make_standard_splits(groups[:, None], seed)
    for header in split_headers[:1]:
        splits |= _read_split(sweep.designs[header], groups, seed, context)
    for notice in dict.fromkeys(context.notices):
        logger.info(notice)

    response = sweep.response.name
    response = "response" if response in RESERVED_NAMES or SPLIT_PREFIX in response else response
    recipe = {
        "layout": sweep.layout,
        "response_column": sweep.response.text,
        "constants": {h.name + f" ({h.unit})" * bool(h.unit): v for h, v in constants.items()},
        "seed": seed,
    }
    space, frequencies = _make_space(frame), grid.to_numpy(copy=True)
    tolerances = Tolerances.from_spectra(frequencies, spectra, response)
    fields = name, space, frequencies, designs, spectra, splits, response, sweep.response.unit
    return dataset_class(*fields, tolerances, recipe=recipe, axis=grid.name)


def _validate_counts(design_count: int, sweep: Sweep) -> None:
    if design_count < len(FOLDS) or len(sweep.grid) < 2:
        raise InputError(
            f"{sweep.source} has {design_count} distinct designs ({format_list(sweep.designs)}) at "
            f"{len(sweep.grid):,} frequencies. A dataset needs {len(FOLDS)} designs with different "
            "spectra, and 2 frequencies. If it has them, see --parameters and --frequency."
        )


def _validate_repeats(sweep: Sweep, groups: Array) -> None:
    """Repeats that differ as much as other designs do indicate a parameter that was not read."""
    firsts = find_first_equal(groups)
    rows = np.flatnonzero(firsts != np.arange(len(groups)))
    sizes = np.abs(repeats.compute_differences(sweep.spectra, rows, firsts[rows])).mean(axis=1)
    if np.median(sizes) > 0.5:
        row = rows[sizes.argmax()]
        raise InputError(
            f"{sweep.describe_design(row)} has the parameters of "
            f"{sweep.designs.index[firsts[row]]}, but a different spectrum. Add a column for what "
            "distinguishes them; or if they are repeats, confirm the parameters with --parameters."
        )


def _drop_counters(frame: pd.DataFrame, spectra: Array, context: ImportContext) -> pd.DataFrame:
    """Drop the unitless integer columns that only number the designs, or their repeats."""
    headers, values, rows = list(frame), frame.to_numpy(), np.arange(len(frame))
    is_eligible = (values % 1 == 0).all(axis=0) & [not (h.unit or h.role) for h in headers]
    if len(headers) > 1 and is_eligible[0] and set(values[:, 0] - rows) in ({0}, {1}):
        context.report_omitted(headers[:1], "numbers the designs")
        return _drop_counters(frame.iloc[:, 1:], spectra, context)
    inert = repeats.find_inert_columns(values, spectra) if is_eligible.any() else {}
    # A few close pairs do not show that a column has no effect.
    counters = [headers[j] for j in inert if is_eligible[j] and np.mean(inert[j] != rows) > 0.3]
    context.report_omitted(counters, "changes no spectrum")
    return frame.drop(columns=counters)


def _make_space(frame: pd.DataFrame) -> DesignSpace:
    """Return the box around the designs. Integers stay integers, and a few levels stay levels.

    If every parameter has few levels, they sample ranges on a grid, and only pairs are binding.
    """
    max_levels = min(MAX_LEVELS, len(frame) / 3)
    max_levels = 2 if (frame.nunique() <= max_levels).all() else max_levels

    def make_parameter(header: Header) -> Parameter:
        values = sorted(frame[header])
        step = 1.0 if (frame[header] % 1 == 0).all() else None
        levels = tuple(sorted(set(values))) if len(set(values)) <= max_levels else ()
        default = values[len(values) // 2]
        return Parameter(header.name, values[0], values[-1], header.unit, default, step, levels)

    return DesignSpace(tuple(map(make_parameter, frame)))


def _read_split(
    cells: pd.Series, groups: Array, seed: int, context: ImportContext
) -> dict[str, Array]:
    """Return the table's own split as `main`, if it is complete and separates no repeats."""
    parts = np.array([_PART_INDICES.get(str(cell).lower(), -1) for cell in cells], np.int8)
    if set(parts) == {TRAIN, TEST}:  # a tenth of the training designs validates
        training = np.random.default_rng(seed).permutation(np.unique(groups[parts == TRAIN]))
        is_chosen = np.isin(groups, training[: max(1, round(len(training) / 10))])
        parts[is_chosen & (parts == TRAIN)] = VALIDATION
    leaks = (parts != parts[find_first_equal(groups)]).any()
    if leaks or parts.min() < 0 or not {TRAIN, VALIDATION, TEST} <= set(parts):
        context.notices.append("Drew a new split: the table's is incomplete, or separates repeats.")
        return {}
    context.notices.append("Kept the table's own split as main.")
    return {"main": parts}
