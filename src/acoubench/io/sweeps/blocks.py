"""Read a block of spectra: a matrix without headers, whose frequencies are elsewhere."""

import numpy as np
import pandas as pd

from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import get_real_matrix
from acoubench.io.tables.headers import Header, format_list, parse_header
from acoubench.io.tables.source import SourceTable

from .sweep import ImportContext, Sweep, make_designs


def pop_block(tables: list[SourceTable], context: ImportContext) -> Sweep:
    """Read the block that holds the response. Remove it and other responses from `tables`."""
    blocks, grid = [table for table in tables if not table.has_header], context.grid
    if not blocks or (grid is None and len(tables) == 1):
        raise InputError(
            f"{tables[0].source} has no frequencies: its columns are "
            f"{format_list(tables[0].headers)}. Use --frequency to name their column or file, and "
            "--response for the column of the response."
        )
    blocks = [t for t in blocks if grid is not None and len(grid) in t.block_shape] or blocks
    best = max(blocks, key=lambda table: (parse_header(table.name).is_response, table.frame.size))
    choices = {parse_header(t.name): t for t in blocks if t.block_shape == best.block_shape}
    response = context.choose_response(list(choices), best.source)
    table, (height, width) = choices[response], best.block_shape
    tables[:] = [other for other in tables if other not in choices.values()]
    if not (response.role or table.has_design_rows):
        response = Header("", "", "", response.unit)

    values, leading = get_real_matrix(table.frame.iloc[:, -width:]), table.frame.iloc[:, :-width]
    problem = f"{table.source} is {height:,} by {width:,}"
    if grid is None:  # the first row or the first column holds the frequencies
        counts = {size for other in tables for size in other.block_shape}
        fitting = [block for block in (values, values.T) if len(block) - 1 in counts]
        if not (fitting := [block for block in fitting if min(np.diff(block[0]), default=0) > 0]):
            raise InputError(f"{problem}, without frequencies. Give them with --frequency FILE.")
        grid, values = context.convert_grid(fitting[0][0], "", table.source), fitting[0][1:]
    elif len(grid) == height != width and (tables or height > width):
        values = values.T
    elif len(grid) < width and not tables:
        if not context.parameters:  # a wrong grid would turn a column of labels into a parameter
            raise InputError(
                f"{problem}, for {len(grid):,} frequencies. If its first {width - len(grid):,} "
                "columns are parameters, name them with --parameters; if not, correct --frequency."
            )
        values, leading = values[:, -len(grid) :], table.frame.iloc[:, : -len(grid)]
    elif len(grid) != width:
        raise InputError(f"{problem}, which does not fit {len(grid):,} frequencies.")
    elif height == width and not table.has_design_rows:
        if np.nanmean(np.abs(np.diff(values))) > 2 * np.nanmean(np.abs(np.diff(values.T))):
            raise InputError(
                f"{table.source} is square, and its columns look more like spectra than its rows. "
                "Transpose it; or if each row is a design, head the columns as in `500 Hz`."
            )
        context.notices.append(f"{table.source} is square: each of its rows is read as a design.")
    designs = pd.DataFrame(index=[f"{table.source}, spectrum {n + 1}" for n in range(len(values))])
    designs = make_designs(leading) if leading.size and len(leading) == len(values) else designs
    sweep = Sweep(table.source, "a block of spectra", designs, grid, values, response)
    return sweep.with_constants(table.constants)
