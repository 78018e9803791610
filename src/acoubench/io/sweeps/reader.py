"""Read users' files, or a DataFrame, as one validated sweep, in the layout that each table has."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from acoubench.harness.contracts import FREQUENCY
from acoubench.harness.errors import InputError
from acoubench.io.frequency_grid import parse_frequency_grid
from acoubench.io.tables.columns import MIN_UNMARKED_HERTZ, get_numbers, get_real_matrix
from acoubench.io.tables.files import read_table, split_table_name
from acoubench.io.tables.headers import Header, parse_header
from acoubench.io.tables.source import SourceTable

from .gaps import remove_gaps
from .joining import join_sweeps
from .long import read_long
from .pairing import PART_NAME, pair_tables
from .parameters import apply_requested_names, select_parameters
from .responses import normalize_response, resolve_signs
from .sweep import FREQUENCY_TOLERANCE, ImportContext, Sweep, make_no_grid_error
from .wide import read_design_columns, read_frequency_columns


def make_import_context(
    parameters: str | Sequence[str] | None, frequency: str | Path | None, response: str | None
) -> ImportContext:
    """Parse the options of `import_dataset`."""
    names = parameters.split(",") if isinstance(parameters, str) else parameters or ()
    context = ImportContext([parse_header(name) for name in names if name.strip()], response or "")
    text = str(frequency or "")
    if re.fullmatch(r"[\d.e]+(:[\d.e]+){2}", text):
        return replace(context, grid=pd.Index(parse_frequency_grid(text), name=FREQUENCY))
    if match := re.fullmatch(r"(|.+ )\(?([kM]?Hz|rad/s)\)?", text):  # `kHz`, or `2 (kHz)`
        text, context = match[1].strip(), replace(context, frequency_unit=match[2])
    if not split_table_name(text)[0].is_file():
        return replace(context, frequency_column=text)
    if (grid := _read_grid(read_table(text), context, is_named=True)) is None:
        raise InputError(f"{text} must hold one row or column of increasing frequencies.")
    return replace(context, grid=grid)


def read_sweep(
    files: Iterable[list[SourceTable]],
    context: ImportContext,
    flip_sign: bool = False,
    drop_incomplete: bool = False,
) -> Sweep:
    """Combine the tables of `files` into a sweep without gaps. See also `select_parameters`."""
    sweeps: list[Sweep] = []
    pool: list[SourceTable] = []
    for tables in files:
        if any(t.is_predicted or any(h.role == "prediction" for h in t.headers) for t in tables):
            raise _make_prediction_error(tables[0].file)
        # Designs, spectra and frequencies are a sweep by themselves.
        if sum(any(header.role != "label" for header in t.headers) for t in tables) > 2:
            sweeps += _read_related_tables(tables, context)
        else:
            pool += tables
    sweeps += _read_related_tables(pool, context) if pool else []
    pool = tables = []  # frees the memory of large tables
    for sweep in sweeps:
        if re.match(r"predicted(_|$)", sweep.response.text):
            raise _make_prediction_error(f"{sweep.response} of {sweep.source}")
    sweeps = [apply_requested_names(sweep, context) for sweep in sweeps]
    sweep = normalize_response(join_sweeps(resolve_signs(sweeps, flip_sign, context)), context)
    return remove_gaps(select_parameters(sweep, context), drop_incomplete, context)


def _read_related_tables(tables: list[SourceTable], context: ImportContext) -> list[Sweep]:
    """Read tables that are each a sweep, or a part of one: its designs, spectra or frequencies."""
    tables, context = _extract_grid(tables, context)
    sweeps = {table: read_table_sweeps(table, context) for table in tables}
    curves = [sweep for table in tables if not table.has_header for sweep in sweeps[table]]
    if len(tables) > 1 and sum(len(sweep.designs) for sweep in curves) == 1:
        # It is not a single curve, but two unnamed parameters of which the first is sorted.
        sweeps = {table: sweeps[table] if table.has_header else [] for table in tables}
    if all(sweeps.values()):
        return [sweep for table in tables for sweep in sweeps[table]]
    return pair_tables(sweeps, context)


def read_table_sweeps(table: SourceTable, context: ImportContext) -> list[Sweep]:
    """Return no sweeps if `table` lacks frequencies or spectra."""
    frequency = _find_frequency_header(table, context)
    # Beside columns of frequencies, f is a parameter such as a filling fraction.
    is_certain = frequency and (frequency.stem.lower() != "f" or context.frequency_column)
    sweeps = [] if is_certain else read_frequency_columns(table, context)
    if frequency and not sweeps:
        # Eigenfrequencies are also distinct, but restart at each design.
        steps = np.diff(get_numbers(table.frame[frequency].iloc[:100_000]).real)
        is_once = np.count_nonzero(np.diff(np.sign(steps))) < 5 and table.frame[frequency].is_unique
        sweep = read_design_columns(table, frequency, context) if is_once else None
        sweeps = [sweep or read_long(table, frequency, context)]
    # The sheets `TL` and `Absorption` may look alike, but are not two halves of one sweep.
    if table.file != table.source and (sheet := parse_header(table.name)).is_response:
        sweeps = [s if s.response.text else replace(s, response=sheet) for s in sweeps]
    return [sweep.with_constants(table.constants) for sweep in sweeps]


def _read_grid(table: SourceTable, context: ImportContext, is_named: bool) -> pd.Index | None:
    """Return the frequencies if `table` holds nothing else, or if an option names it."""
    headers = [header for header in table.headers if header.role != "label"]
    named = table.find_header(context.frequency_column) if table.has_header else None
    if (header := named or table.find_frequency_header()) and (is_named or len(headers) == 1):
        return context.make_grid(table.frame[header], header)
    if (is_named or not table.has_header) and headers and 1 in (len(headers), len(table.frame)):
        values = get_real_matrix(table.frame[headers]).ravel()
        name = parse_header(table.name)
        is_likely = is_named or name.role == "frequency" or values.max() >= MIN_UNMARKED_HERTZ
        if is_likely and len(values) > 1 and (np.diff(values) > 0).all():
            return context.convert_grid(values, headers[0].unit or name.unit, table.source)
    return None


def _extract_grid(
    tables: list[SourceTable], context: ImportContext
) -> tuple[list[SourceTable], ImportContext]:
    """Move the frequencies into the context. Each part may repeat them, as f_train and f_test."""
    lenient = context if context.grid is None else replace(context, frequency_unit="Hz")
    grids = {t: grid for t in tables if (grid := _read_grid(t, lenient, False)) is not None}
    if not grids:
        return tables, context
    best = max(reversed(grids), key=lambda table: (table.has_header, len(grids[table])))
    for table, grid in list(grids.items()):
        if len(grid) != len(grids[best]) or not np.allclose(grid, grids[best], FREQUENCY_TOLERANCE):
            if PART_NAME.sub("", table.name) == PART_NAME.sub("", best.name):
                raise make_no_grid_error(best.source, f"{table.name} differs from {best.name}")
            del grids[table]
    if len(grids) == len(tables):
        raise InputError(f"{best.source} holds frequencies, but no response.")
    if context.grid is not None and len(context.grid) != len(grids[best]):
        return tables, context  # it is a sorted parameter
    context = replace(context, grid=grids[best]) if context.grid is None else context
    return [table for table in tables if table not in grids], context


def _find_frequency_header(table: SourceTable, context: ImportContext) -> Header | None:
    name = context.frequency_column
    name = "" if table.has_header and name.isdecimal() else name  # positions are for unnamed ones
    if header := table.find_header(name) or table.find_frequency_header():
        return table.get_header(name) if name else header
    headers = [header for header in table.headers if header.text]
    if len(headers) != 2 or context.grid is not None:
        return None
    values = get_numbers(table.frame[headers[0]]).real  # of a plot, perhaps
    may_be_hertz = context.frequency_unit or (values >= MIN_UNMARKED_HERTZ).any()
    is_x = headers[0].name.lower() == "x" or (may_be_hertz and not table.has_header)
    return headers[0] if is_x and np.sum(np.diff(values) > 0) > 0.75 * (len(values) - 1) else None


def _make_prediction_error(source: str) -> InputError:
    return InputError(
        f"{source} holds a model's predictions, which cannot serve as labels. "
        "Simulate or measure those designs, and import the result."
    )
