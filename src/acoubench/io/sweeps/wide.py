"""Read wide tables: a column for each frequency, or a column for each design."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import MIN_UNMARKED_HERTZ, get_numbers, get_real_matrix, is_numeric
from acoubench.io.tables.headers import ASSIGNMENT, Header, parse_assignments, parse_header
from acoubench.io.tables.numbers import AMBIGUOUS, is_text, parse_number
from acoubench.io.tables.source import SourceTable

from .sweep import SPECTRUM_NAME, ImportContext, Sweep, make_designs

_NUMBER = (
    r"(?P<number>\d+(?: \d{3})?(?:[.,p]\d+)?(?:e[+-]?\d+)?)[ _]?[(\[]?(?P<unit>k?hz|k\b)?[)\]]?"
)
_AT_FREQUENCY = re.compile(
    rf"(?P<prefix>.*?)[ @,:]*(?:\b\d+: )?\bf(?:req\w*)? ?= ?'?{_NUMBER}'?(?P<suffix>.*)", re.I
)
_NUMBERED = re.compile(rf"(?P<prefix>.*?)[ _@(]*{_NUMBER}(?P<suffix>(?: ?[(\[]\D+|_db)?)", re.I)

# Columns such as `tl_500, tl_510`, each with the match that found the number in its header.
ColumnRun = dict[Header, re.Match[str]]


def read_frequency_columns(table: SourceTable, context: ImportContext) -> list[Sweep]:
    """Return a sweep for each run of headers through frequencies, or through their indices.

    COMSOL writes a run for each design: `TL (dB) @ freq=200, d=6`, `TL (dB) @ freq=300, d=6`, …
    """
    runs: dict[str, ColumnRun] = defaultdict(dict)
    for header in table.headers if table.has_header else ():
        if match := _AT_FREQUENCY.fullmatch(header.text) or _NUMBERED.fullmatch(header.text):
            runs[match["prefix"] + match["suffix"]][header] = match
    if not (runs := {text: run for text, run in runs.items() if _is_spectral(text, run, context)}):
        return []
    longest = max(map(len, runs.values()))
    quantities = {_get_quantity(text): 0 for text, run in runs.items() if len(run) == longest}
    response = context.choose_response(list(quantities), table.source)
    spectral = {h for text, run in runs.items() if _get_quantity(text) in quantities for h in run}
    if not context.parameters:
        _validate_frequency_headers(table, spectral)
    designs = make_designs(table.frame[[h for h in table.headers if h not in spectral]])
    sweeps, layout = [], "wide: a column for each frequency"
    for text, run in runs.items():
        if _get_quantity(text) == response:
            grid, spectra = _parse_grid(run, table, context), get_real_matrix(table.frame[[*run]])
            sweep = Sweep(table.source, layout, designs, grid, spectra, response)
            sweeps.append(sweep.with_constants(parse_assignments(text)))
    return sweeps


def read_design_columns(table: SourceTable, axis: Header, context: ImportContext) -> Sweep | None:
    """Read a table that has each frequency once. Return None if it holds a single design."""
    frame, ignored_roles = table.frame, ("label", "split", "prediction")
    others = [h for h in table.headers if h != axis and h.role not in ignored_roles]
    varying = {h for h in others if _is_varying(get_numbers(frame[h]))}
    if len(varying) < 2 or table.find_header(context.response):
        return None
    quantities = defaultdict(list)
    for header in others:
        quantities[_get_quantity(header.text)].append(header)
    choices = [q for q, hs in quantities.items() if varying & {*hs} and (hs[1:] or q.is_response)]
    response = context.choose_response(choices, table.source) if choices else parse_header("")
    unnamed = (header for header in others if frame[header].dtype != object or header in varying)
    if len(headers := quantities.get(response) or list(unnamed)) == 1:
        return None
    rows = [parse_assignments(header.text) | {SPECTRUM_NAME: header.text} for header in headers]
    designs = pd.DataFrame(rows, [f"{table.source}, column {header}" for header in headers])
    grid, spectra = context.make_grid(frame[axis], axis), get_real_matrix(frame[headers]).T
    return Sweep(table.source, "wide: a column for each design", designs, grid, spectra, response)


def _is_varying(values: Array) -> bool:
    present = values[~np.isnan(values)]
    return bool((present != present[:1]).any())


def _get_quantity(text: str) -> Header:
    """`d=1 mm, h=2, TL (dB)` and `TL_3 (dB)` are both `TL (dB)`."""
    remainder, count = ASSIGNMENT.subn("", text)
    if count:
        return parse_header(re.sub(r"@.*", "", remainder).strip(" ,;:-"))
    return parse_header(re.sub(r"[ _]?\d+(?=( \(\D+\))?$)", "", text))


def _is_spectral(text: str, run: ColumnRun, context: ImportContext) -> bool:
    """Whether a run is a response, and not parameters such as `a1, a2, a3`."""
    quantity, match = parse_header(text), next(iter(run.values()))
    is_named = quantity.is_response or quantity.role == "frequency" or context.is_response(quantity)
    has_unit = quantity.unit == "dB" or bool(match["unit"]) or match.re is _AT_FREQUENCY
    fits_grid = context.grid is not None and len(run) == len(context.grid)
    return len(run) > 1 and (is_named or has_unit or fits_grid or not quantity.stem.strip("() "))


def _validate_frequency_headers(table: SourceTable, spectral: set[Header]) -> None:
    """A frequency column with a corrupt header would become a parameter, and leak the labels."""
    indices = [index for index, header in enumerate(table.headers) if header in spectral]
    for index in range(max(indices[0] - 1, 0), min(indices[-1] + 2, len(table.headers))):
        text = (header := table.headers[index]).text
        is_corrupt = re.search(r"^\d|\d{3}|^column \d+$", text) or (text and not is_text(text))
        is_suspect = header not in spectral and (is_corrupt or indices[0] < index < indices[-1])
        if is_suspect and is_numeric(table.frame[header]):
            raise InputError(
                f"{table.source} has the column {text!r} among its frequencies. Head it as "
                "they are headed, or name the parameters with --parameters."
            )


def _parse_grid(run: ColumnRun, table: SourceTable, context: ImportContext) -> pd.Index:
    matches = list(run.values())
    texts = [match["number"].replace("p", ".") for match in matches]
    units = [(match["unit"] or "").lower() for match in matches]
    values = np.array([parse_number(text) for text in texts], float)
    values = np.where(np.char.startswith(units, "k"), (values * 1000).round(9), values)
    subject = f"The columns {matches[0].string} … {matches[-1].string} of {table.source}"
    if context.grid is not None:
        if len(context.grid) != len(run):
            raise InputError(f"{subject} are {len(run):,}, for {len(context.grid):,} frequencies.")
        return context.grid[values.argsort().argsort()]

    # `dataset export --wide` heads its columns in Hz, and a grid may be 1, 2, 3 … Hz.
    prefix = matches[0]["prefix"]
    is_export = list(map(str, table.headers[:2])) == ["design", "split"] and not prefix
    unit = "Hz" if any(units) or is_export else context.frequency_unit
    is_counted = values.min() <= 1 and (np.diff(np.sort(values)) == 1).all()
    if is_counted and not (unit or matches[0].re is _AT_FREQUENCY):
        raise InputError(
            f"{subject} are numbered, and give no frequencies. Name a file of them with "
            "--frequency FILE, or give --frequency START:STOP:STEP in Hz."
        )
    if np.diff(values).min() < 0 < np.diff(values).max():
        is_mixed = any(map(AMBIGUOUS.fullmatch, texts)) and any(map(str.isdecimal, texts))
        if is_mixed and values.min() < MIN_UNMARKED_HERTZ:
            raise InputError(f"{subject}: write the frequencies without thousands separators.")
        # In a transposed table, the header holds a parameter and the first column the frequencies.
        first_column = get_numbers(table.frame.iloc[:, 0]).real
        is_transposed = len(run) == len(table.headers) - 1 and (np.diff(first_column) > 0).all()
        if is_transposed and first_column[0] > 1 and not (unit or prefix):
            raise InputError(
                f"{subject} are out of order, so may not be frequencies. Sort them; or if each "
                "column is a design, head it like `d=1.5, h=2`, and head the first `frequency_hz`."
            )
    return context.convert_grid(values, unit, table.source)
