"""Export of datasets and spectra as CSV, NumPy and netCDF files."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from acoubench.harness.contracts import Array, Axis, get_response
from acoubench.harness.errors import make_unknown_name_error
from acoubench.harness.files import (
    escape_spreadsheet_formula,
    reject_overwriting_inputs,
    validate_output_path,
    write_output_file,
)
from acoubench.harness.terminal import escape_control_characters
from acoubench.io.netcdf import NetcdfContent, Variable, write_netcdf

from .base import PREDICTED_BY
from .dataset import Dataset
from .layout import EXTRAPOLATED, encode_dataset
from .registered import DatasetReference, load_dataset
from .splits import PARTS


def export_dataset(
    reference: DatasetReference, out: str | Path, *, split: str = "main", wide: bool = False
) -> Path:
    """Write a dataset as `.csv`, `.npz` or `.nc`, with the part of `split` that holds each design.

    Args:
        reference: A dataset, or its name or path.
        wide: Write a CSV row per design, instead of a row per design and frequency.
    """
    out = validate_output_path(out, (".csv", ".npz", ".nc"))
    dataset = load_dataset(reference)
    reject_overwriting_inputs(
        [out], [reference.path if isinstance(reference, Dataset) else dataset.path]
    )
    if dataset.splits and split not in dataset.splits:
        raise make_unknown_name_error(f"split of {dataset.name}", split, dataset.splits)
    parts = np.array(PARTS)[dataset.splits.get(split, np.zeros(len(dataset), int))]
    with write_output_file(out) as temporary:
        match out.suffix.lower():
            case ".nc":
                write_netcdf(make_netcdf_content(dataset), temporary)
            case ".npz":
                _write_npz(dataset, parts, temporary)
            case _:
                _write_csv(dataset, parts, wide, temporary)
    return out


def make_netcdf_content(dataset: Dataset) -> NetcdfContent:
    """Return the stored layout of `dataset`; for predictions, with the variable `EXTRAPOLATED`."""
    content = encode_dataset(dataset)
    if PREDICTED_BY not in dataset.recipe:
        return content
    flags = Variable(
        ("design",),
        _get_extrapolation_flags(dataset),
        {"long_name": "1 if the design is outside the training range of the model"},
    )
    attributes = {**content.attributes, PREDICTED_BY: dataset.recipe[PREDICTED_BY]}
    return NetcdfContent({**content.variables, EXTRAPOLATED: flags}, attributes)


def write_columns(
    file: TextIO,
    axis: Axis,
    frequencies: Array,
    columns: Mapping[str, Array],
    *,
    is_predicted: bool = False,
) -> None:
    """Write CSV with a row per frequency: the column of `axis`, and then `columns`.

    Args:
        is_predicted: Write the frequencies with a plus sign, by which `dataset import` refuses it.
    """
    file.write(escape_control_characters(_format_row([axis.column, *columns])) + "\n")
    formats = ["%+.12g" if is_predicted else "%.12g"] + ["%.7g"] * len(columns)
    np.savetxt(file, np.column_stack([frequencies, *columns.values()]), formats, ",")


def _get_extrapolation_flags(dataset: Dataset) -> Array:
    """The space of a predicted dataset is the model's training range."""
    return (~dataset.space.contains(dataset.designs)).astype(np.int8)


def _write_npz(dataset: Dataset, parts: Array, path: Path) -> None:
    arrays: dict[str, Any] = {
        "x": dataset.designs,
        dataset.response: dataset.spectra,
        "frequency": dataset.frequencies,
        "parameter": np.array(dataset.space.names),
        "split": parts,
    }
    if PREDICTED_BY in dataset.recipe:
        arrays[PREDICTED_BY] = np.array(str(dataset.recipe[PREDICTED_BY]))
        arrays[EXTRAPOLATED] = _get_extrapolation_flags(dataset)
    with path.open("wb") as file:
        np.savez(file, **arrays)


def _write_csv(dataset: Dataset, parts: Array, wide: bool, path: Path) -> None:
    frequencies = [f"{frequency:.12g}" for frequency in dataset.frequencies]
    response = get_response(dataset.response, dataset.unit)
    value_names = frequencies if wide else [dataset.axis.column, response.column]
    header = ["design", "split", *dataset.space.names, *value_names]
    suffixes = ["\n"] * len(dataset)
    if PREDICTED_BY in dataset.recipe:
        header += [PREDICTED_BY, EXTRAPOLATED]
        model = _format_row([str(dataset.recipe[PREDICTED_BY])]).replace("%", "%%")
        suffixes = [f",{model},{flag}\n" for flag in _get_extrapolation_flags(dataset)]
    # One format call per design is several times faster than one per number.
    fields = [",%.9g" * len(frequencies)] if wide else [f",{f},%.9g" for f in frequencies]
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(_format_row(header) + "\n")
        for number, part, design, spectrum, suffix in zip(
            dataset.design_numbers, parts, dataset.designs, dataset.spectra, suffixes, strict=True
        ):
            prefix = ",".join(map(str, [number, part, *design.tolist()]))
            template = prefix + (suffix + prefix).join(fields) + suffix
            file.write(template % tuple(spectrum.tolist()))


def _format_row(texts: Iterable[str]) -> str:
    """Join `texts` as CSV fields that a spreadsheet does not evaluate."""
    row = io.StringIO()
    csv.writer(row).writerow(map(escape_spreadsheet_formula, texts))
    return row.getvalue().removesuffix("\r\n")
