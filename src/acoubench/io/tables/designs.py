"""Read a table of designs, which has a column for each parameter."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace, Parameter
from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.io.units import convert_units

from .columns import get_numbers, is_numeric, reject_cells, reject_summary_rows
from .files import get_only_table, read_tables
from .headers import Header, format_list, match_names


def read_designs(
    path: Path | str, space: DesignSpace, given: Mapping[str, float] = MappingProxyType({})
) -> Array:
    """Return an array (design, parameter), in the order and the units of `space`.

    `given` supplies the parameters that have no column. A cell that is not a real number
    becomes NaN, so that the caller can report its row and keep the others, if any.
    """
    matches = {t: match_names(space.names, t.headers, t.source) for t in read_tables(path)}
    table, headers = max(matches.items(), key=lambda match: len(match[1]))
    if missing := [n for n in space.names if n not in headers and not (headers and n in given)]:
        columns = f"Its columns are: {format_list(table.headers, 40)}."
        advice = columns if table.has_header else "Give it a row of names."
        raise InputError(f"{table.source} has no column for {', '.join(missing)}. {advice}")
    table = get_only_table([t for t in matches if matches[t].keys() == headers.keys()])
    reject_summary_rows(table.frame)
    unused = [h for h in table.headers if h not in headers.values() and not h.role]
    if len(headers) < len(space) and (unused := [h for h in unused if is_numeric(table.frame[h])]):
        logger.warning(f"Not parameters, so not read: {format_list(unused)}.")  # misspelt, perhaps

    designs = np.empty((len(table.frame), len(space)))
    for index, parameter in enumerate(space.parameters):
        if (header := headers.get(parameter.name)) is None:
            designs[:, index] = given[parameter.name]
            continue
        values = get_numbers(table.frame[header])
        values = np.where(np.isfinite(values) & (values.imag == 0), values.real, np.nan)
        reject_cells(table.frame[header], np.isnan(values) & np.isnan(values).all())
        designs[:, index] = convert_parameter(values, header, parameter)
    return designs


def convert_parameter(values: Array, header: Header, parameter: Parameter) -> Array:
    """Convert `values` to the unit of `parameter`. If that is itself named h_m, m is no unit."""
    unit = "" if header.text.casefold() == parameter.name.casefold() else header.unit
    return convert_units(values, unit, parameter.unit, f"The column {header}")
