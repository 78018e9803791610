"""Get validated values from the columns of a `SourceTable`.

A column is a Series whose name is its `Header`. It holds floats (categorical, if a large file
repeats them), complex numbers, or a mixture of numbers and text. Its index holds line numbers and
is named after the source, so that an error can locate a cell.
"""

import re

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError
from acoubench.io.units import convert_units

NUMBER_ADVICE = "Write plain numbers, with units in the header and no thousands separators."
# A sweep of sound that ends below this is as likely to be in kHz.
MIN_UNMARKED_HERTZ = 30
# Above this, values are not an absorption coefficient, even a measured one.
MAX_COEFFICIENT = 1.5

_MALFORMED_NUMBER = re.compile(r"[(+−-]?\d[\d.,' ]*(e[+-]?\d+)?[)-]? ?\[?[^\d\s]{0,6}", re.I)
_SUMMARY_LABEL = re.compile(
    r"(?i)(grand |sub)?(average|avg|mean|median|total|sum|std?\.? ?dev|std|mittelwert|summe"
    r"|gesamt|moyenne|promedio|среднее|итого|平均值?|合计|合計)s?[.:]?"
)


def get_numbers(column: pd.Series) -> Array:
    """Return real or complex values, with NaN for text and for missing values."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return np.asarray(column)
    return np.array([np.nan if isinstance(cell, str) else cell for cell in column])


def is_numeric(column: pd.Series) -> bool:
    """Also True for cells such as `5 mm`, so that they are reported instead of ignored."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return not pd.isna(column.array).all()
    return any(not isinstance(c, str) or _MALFORMED_NUMBER.fullmatch(c) for c in column.dropna())


def get_real_values(column: pd.Series, allow_missing: bool = True) -> Array:
    """Return floats, or raise `InputError` for text and for complex values."""
    values = get_numbers(column)
    is_text = np.isnan(values) & pd.notna(column.array)
    reject_cells(column, is_text if allow_missing else ~np.isfinite(values))
    if np.iscomplexobj(values):
        reject_cells(column, abs(values.imag) > 1e-9 * abs(values), "It must be real, not complex.")
    return values.real


def get_real_matrix(frame: pd.DataFrame) -> Array:
    if (frame.dtypes == np.float64).all():
        return frame.to_numpy(float)
    return np.column_stack([get_real_values(column) for _, column in frame.items()])


def get_frequencies(column: pd.Series, unit: str, advice: str = "") -> Array:
    """Convert from `unit` to Hz. Without a unit they are in Hz, unless kHz is as likely."""
    values = get_real_values(column, allow_missing=False)
    reject_cells(column, values < 0, "A frequency cannot be negative.")
    if not unit and values.max() < MIN_UNMARKED_HERTZ:
        raise InputError(
            f"The frequencies of {column.index.name} reach only {values.max():g}, and state no "
            f"unit. Put kHz or Hz in their header, as in `frequency (kHz)`{advice}."
        )
    return convert_units(values, unit, "Hz", f"The frequency in {column.index.name}")


def reject_summary_rows(frame: pd.DataFrame) -> None:
    """Raise `InputError` for a row that is labelled as an average or a total."""
    for _, column in frame.select_dtypes(exclude=["number", "category"]).items():
        is_summary = [bool(_SUMMARY_LABEL.fullmatch(str(cell))) for cell in column]
        reject_cells(column, np.array(is_summary), "That summarizes the designs: delete it.")


def reject_cells(column: pd.Series, is_invalid: Array, advice: str = NUMBER_ADVICE) -> None:
    """Raise `InputError` with the location and content of the first invalid cell, if any."""
    if count := np.count_nonzero(is_invalid):
        row, source = int(is_invalid.argmax()), column.index.name
        location = f"{source}, line {column.index[row]}" if source else column.index[row]
        cell = format_cell(column.iloc[row])
        raise InputError(
            f"{location}: {str(column.name) or 'the label'} "
            + (f"is {cell[:40]!r}" if cell else "has no value")
            + (f" (and {count - 1:,} more such cells). " if count > 1 else ". ")
            + (advice if cell else "Fill it in, or delete the row.")
        )


def format_cell(cell: str | complex) -> str:
    return cell if isinstance(cell, str) else "" if cell != cell else f"{cell:.15g}"
