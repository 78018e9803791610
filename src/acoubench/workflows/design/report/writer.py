"""The output directory of `design --out`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from acoubench.datasets.sampling import write_parameter_file
from acoubench.harness.contracts import Structure
from acoubench.harness.errors import InputError
from acoubench.harness.files import (
    check_output_path,
    escape_spreadsheet_formula,
    reject_overwriting_inputs,
    write_output_file,
)
from acoubench.io.plots import has_drawing
from acoubench.workflows.design.results import DesignResult
from acoubench.workflows.design.targets import is_within_grid

from . import cad
from .plots import plot_drawing, plot_spectrum
from .summary import format_summary

FILE_NAMES = (
    "design.json",
    "spectrum.csv",
    "spectrum.png",
    "drawing.png",
    "design.dxf",
    "design.stl",
    "candidates.txt",
)


def validate_output_directory(directory: Path, inputs: Iterable[object] = ()) -> None:
    """Raise `InputError` if the report would replace one of `inputs`, or a user's file."""
    paths = [directory / name for name in FILE_NAMES]
    reject_overwriting_inputs(paths, inputs)
    for path in paths:
        check_output_path(path)


def write_report(
    result: DesignResult, structure: Structure | None, directory: Path
) -> DesignResult:
    """Write the files. Returns `result` with its `files`, and a note for each omitted file."""
    paths = [directory / name for name in FILE_NAMES]
    summary, spectrum, plot, drawing, dxf, stl, candidates = paths
    validate_output_directory(directory)
    # The CAD files of an earlier design must not remain beside a design that has none.
    for path in paths:
        path.unlink(missing_ok=True)

    _write_spectrum(result, spectrum)
    notes = list(result.notes)
    try:
        rows = [list(candidate.parameters.values()) for candidate in result.candidates]
        write_parameter_file(result.space, rows, candidates)
    except InputError as error:
        notes.append(f"{candidates.name} was not written. {error}")
    solids = structure.solids(result.parameters) if structure else []
    if solids and not cad.is_available():
        notes.append("For DXF and STL files, run pip install '.[cad]' in the checkout.")
    result = replace(result, notes=tuple(notes))
    with write_output_file(summary) as temporary:
        temporary.write_text(format_summary(result), encoding="utf-8")
    plot_spectrum(result, plot)
    if structure and has_drawing(structure):
        plot_drawing(structure, result.parameters, drawing)
    if solids and cad.is_available():
        cad.write_dxf(solids, dxf)
        cad.write_stl(solids, stl)
    return replace(result, files=tuple(path for path in paths if path.exists()))


def _write_spectrum(result: DesignResult, path: Path) -> None:
    """The rows are the grid, the target beyond it, the user's points and each worst margin."""
    target, frequencies, response = result.target, result.frequencies, result.response
    suffix = response.column.removeprefix(response.name)  # such as "_db"
    column = response.column if result.solver else f"predicted_{response.column}"
    table = pd.DataFrame({result.axis.column: frequencies, column: result.spectrum})
    table[f"target{suffix}"] = pd.Series(target.values, target.find_indices(frequencies))
    margins = result.verdict.margins
    if result.as_built:
        table[f"as_built{suffix}"] = result.as_built.spectrum
        margins += result.as_built.verdict.margins
    if not result.solver:
        table["predicted_by"] = escape_spreadsheet_formula(str(result.model))

    worst_frequencies = [margin.frequency for margin in margins]
    rows = np.isin(frequencies, [*result.grid, *target.key_frequencies, *worst_frequencies])
    rows |= ~is_within_grid(frequencies, result.grid)
    table = table[rows].rename(columns=escape_spreadsheet_formula)
    with write_output_file(path) as temporary:
        table.to_csv(temporary, index=False, float_format="%.10g", lineterminator="\n")
