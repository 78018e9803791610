"""Read one curve over frequency: a target, a few key points or a measurement."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from acoubench.harness.contracts import FREQUENCY, Array, Axis
from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.io.units import convert_units

from .columns import MAX_COEFFICIENT, get_frequencies, get_numbers, get_real_values, is_numeric
from .files import convert_dataframe, get_only_table, read_tables
from .headers import Header, format_list, parse_header
from .numbers import is_number
from .source import SourceTable, make_frame


def read_curve(
    source: Path | str | pd.DataFrame,
    column: str | None = None,
    response: str = "tl",
    axis: Axis = FREQUENCY,
) -> tuple[Array, Array]:
    """Return increasing points of `axis`, and the values of `column`, a name or a position.

    Rows with 0 in a column named `valid` are omitted. Without `column`, a curve that appears to be
    another quantity than `response` is refused.
    """
    table = convert_dataframe(source) if isinstance(source, pd.DataFrame) else _read_file(source)
    if valid := table.find_header("valid"):
        if not (is_valid := get_real_values(table.frame[valid], allow_missing=False) != 0).any():
            raise InputError(f"{table.source} marks none of its rows as valid.")
        table = replace(table, frame=table.frame[is_valid].drop(columns=valid))
    x = _find_axis_header(table, axis)
    y = table.get_header(column) if column else _find_response_header(table, x, response)
    if axis == FREQUENCY:
        points = get_frequencies(table.frame[x], x.unit)
    else:
        points = convert_units(get_real_values(table.frame[x], False), x.unit, axis.unit, x.text)
    values = get_real_values(table.frame[y], allow_missing=False)
    values = convert_units(values, "%", "1", y.text) if y.unit == "%" else values
    if not column and (evidence := _find_mismatch(y, values, response)):
        raise InputError(
            f"{table.source}: the column {y} {evidence}, and {response} is expected. Give that, "
            "headed as in `tl_db`, `absorption` or `absorption (%)`; or name this column to use it."
        )

    order = np.argsort(points, kind="stable")
    for index in np.flatnonzero(np.diff(points[order]) == 0)[:1]:
        first, second = table.frame.index[order[index : index + 2]]
        raise InputError(
            f"{table.source} gives {points[order[index]]:g} {axis.unit} twice, on lines {first} "
            f"and {second}. A curve has one value at each point."
        )
    if y.role == "tl" and np.median(values) < 0:
        logger.warning(f"{y} of {table.source} is mostly negative: is its sign reversed?")
    return points[order], values[order]


def _read_file(path: Path | str) -> SourceTable:
    """A netCDF matrix of spectra, as in a dataset, gives the columns `design_N`."""
    tables = read_tables(path)
    table = get_only_table([table for table in tables if table.find_frequency_header()] or tables)
    columns = [*table.frame.items()]
    for matrix in [t for t in tables if t.has_design_rows and t.block_shape[1] == len(table.frame)]:
        for number, values in enumerate(matrix.frame.to_numpy(), 1):
            columns.append((replace(parse_header(matrix.name), text=f"design_{number}"), values))
    return replace(table, frame=make_frame(columns, table.frame.index, table.source))


def _find_axis_header(table: SourceTable, axis: Axis) -> Header:
    named = table.find_header(axis.column) or table.find_header(axis.name)
    if header := named or table.find_frequency_header():
        return header
    is_two_rows = len(table.frame) == 2 < len(table.headers) and not table.has_header
    if is_two_rows and (np.diff(get_numbers(table.frame.iloc[0]).real) > 0).all():
        raise InputError(f"{table.source} has two long rows. Give a row for each frequency.")
    # Without a name, only a first column that increases is certainly the axis.
    first = table.headers[not table.headers[0].text and len(table.headers) > 1]
    is_increasing = (np.diff(get_real_values(table.frame[first], allow_missing=False)) >= 0).all()
    if is_increasing and not first.role and not any(is_number(h.text) for h in table.headers):
        return first
    raise InputError(f"{table.source} has no {axis.name} column. Head one `{axis.column}`.")


def _find_response_header(table: SourceTable, x: Header, response: str) -> Header:
    others = [h for h in table.headers if h != x and h.role not in ("label", "prediction")]
    others = others if table.has_header else others[:1]
    named = [h for h in others if response in (h.role, h.stem.removeprefix("predicted_"))]
    choices = named or [h for h in others if not h.role and is_numeric(table.frame[h])] or others
    if not choices:
        raise InputError(f"{table.source} has no column of values beside {x}.")
    if len(choices) > 1:
        names = format_list(choices)
        raise InputError(f"{table.source} holds several curves: {names}. Name the column to use.")
    return choices[0]


def _find_mismatch(header: Header, values: Array, response: str) -> str | None:
    """Return the evidence, if any, that a column does not hold `response`."""
    if header.is_response and header.role != response:
        return "is another response"
    highest, is_decibel = np.abs(values).max(), header.role == "tl" or header.unit == "dB"
    if response == "tl" and not is_decibel and (header.unit or highest <= 1):
        return "is not in dB, or never exceeds 1, like a coefficient"
    return (
        f"reaches {highest:g}" if response == "absorption" and highest > MAX_COEFFICIENT else None
    )
