"""Pair spectra with the designs in another file, sheet or array."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import get_numbers, get_real_matrix, reject_summary_rows
from acoubench.io.tables.headers import format_list, parse_header
from acoubench.io.tables.source import SourceTable, make_block

from .blocks import pop_block
from .joining import join_sweeps
from .keys import match_rows, parse_terse_names
from .sweep import ImportContext, Sweep, find_parameter_headers, make_designs

# Each table with its sweeps, of which a table of designs or a block of spectra has none.
TableSweeps = dict[SourceTable, list[Sweep]]
PART_NAME = re.compile("train|test|val(?!ue)", re.IGNORECASE)


def pair_tables(tables: TableSweeps, context: ImportContext) -> list[Sweep]:
    """Return one sweep; or one for each part, for tables such as X_train, y_train and X_test."""
    parts: dict[str, TableSweeps] = defaultdict(dict)
    for table, sweeps in tables.items():
        parts["".join(PART_NAME.findall(table.name)[-1:]).lower()][table] = sweeps
    others = parts.pop("", {})
    is_paired = all(len(part) > 1 and not all(part.values()) for part in parts.values())
    if len(parts) < 2 or not is_paired or any(others.values()):
        return [_pair_part(tables, context)]
    sweeps = [_pair_part(part, context) for part in parts.values()]
    for name, sweep in zip(parts, sweeps, strict=True):
        sweep.designs[parse_header("split")] = name
    _omit_tables(list(others), sweeps[0], context)
    return sweeps


def _pair_part(tables: TableSweeps, context: ImportContext) -> Sweep:
    others = [table for table in tables if not tables[table]]
    sweeps = [sweep for table in tables for sweep in tables[table]]
    sweep = join_sweeps(sweeps) if sweeps else pop_block(others, context)
    count = len(sweep.designs)
    for index, table in enumerate(others):
        if len(table.frame) != count == table.block_shape[1]:
            transposed = make_block(get_real_matrix(table.frame.iloc[:, -count:]).T, table.source)
            others[index] = replace(table, frame=transposed)
    fitting = [table for table in others if len(table.frame) == count]
    # Spectra that state their parameters may share a file with unrelated sheets or variables.
    stated = find_parameter_headers(sweep.designs)
    stated = [header for header in stated if count == 1 or sweep.designs[header].nunique() > 1]
    is_keyed = len(stated) == 1 and any(stated[0] in table.headers for table in fitting)
    is_same_file = {table.file for table in others} <= {t.file for t in tables if tables[t]}
    if stated and is_same_file and not is_keyed:
        context.report_omitted((table.source for table in others), "no spectra")
        return sweep
    fitting = fitting or sorted(others, key=lambda table: len(table.frame))[-1:]
    _omit_tables([table for table in others if table not in fitting], sweep, context)
    return _attach_designs(sweep, fitting, context) if fitting else sweep


def _attach_designs(sweep: Sweep, tables: list[SourceTable], context: ImportContext) -> Sweep:
    source = format_list(dict.fromkeys(table.source for table in tables))
    frame = pd.concat([table.frame.set_axis(tables[0].frame.index) for table in tables], axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"The parameters could be in any of {source}. Name one, as FILE#NAME.")
    reject_summary_rows(frame)
    rows, designs = match_rows(sweep.designs, make_designs(frame), source, context)
    for stated in (sweep.designs, parse_terse_names(sweep.designs)):
        _validate_agreement(stated, designs.iloc[rows])
    for header, column in sweep.designs.items():
        if header not in designs and not any(map(header.refers_to, designs)):
            values = column.set_axis(rows).reindex(range(len(designs))).to_numpy()
            designs[header] = values if column.nunique() > 1 else column.iloc[0]
    spectra = np.full((len(designs), len(sweep.grid)), np.nan, sweep.spectra.dtype)
    spectra[rows] = sweep.spectra
    layout = f"{sweep.layout}; parameters from {source}"
    return replace(sweep, layout=layout, designs=designs, spectra=spectra)


def _validate_agreement(stated: pd.DataFrame, matched: pd.DataFrame) -> None:
    """Values that accompany the spectra must equal those in the rows that they were paired with."""
    for header in find_parameter_headers(stated):
        for other in filter(header.refers_to, find_parameter_headers(matched)):
            first, second = get_numbers(stated[header]).real, get_numbers(matched[other]).real
            # Ratios, since the units may differ; and values in names are often rounded.
            is_equal = np.isclose(first * np.nanmax(second), second * np.nanmax(first), 0.05, 0)
            for row in np.flatnonzero(~is_equal & np.isfinite(first + second))[:1]:
                raise InputError(
                    f"{stated.index[row]} states another {other.name} than {matched.index[row]}. "
                    "Omit the table of designs, or give it a column `file` of the spectra's names."
                )


def _omit_tables(tables: list[SourceTable], sweep: Sweep, context: ImportContext) -> None:
    for table in tables:
        is_other_quantity = sweep.response.is_response and sweep.response.stem not in table.name
        if len(sweep.grid) in table.block_shape and not (table.has_header or is_other_quantity):
            raise InputError(
                f"{table.source} looks like more spectra, beside {sweep.source}. Name each pair "
                "by its part, as in X_train, y_train, X_test and y_test; or name only the tables "
                "to import, each as FILE#NAME."
            )
    names = (t.source + f" ({format_list(t.headers, 4)})" * t.has_header for t in tables)
    context.report_omitted(names, "no row for each design")
