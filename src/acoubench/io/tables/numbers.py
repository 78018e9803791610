"""Parse the cells that pandas cannot: local formats, complex numbers and spreadsheet errors."""

import math
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from acoubench.harness.contracts import Array

# 1,234 and 1.234 are each an integer in one locale and a fraction in another.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_MISSING = re.compile(r"|-+|n/?a|null|none|#[\w/]+[!?]?", re.IGNORECASE)


def detect_decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """Return the mark that `cells` prove, or an empty string if they prove none."""
    marked = [cell for cell in cells if "," in cell or "." in cell]
    certain = [cell for cell in marked if not AMBIGUOUS.fullmatch(cell)]
    if any(is_number(cell) for cell in certain if cell.rfind(",") > cell.rfind(".")):
        return ","
    if any(map(is_number, certain)):
        return "."
    marked = list(filter(AMBIGUOUS.fullmatch, marked))
    # Semicolons accompany decimal commas, so there 1.000 and 2.500 may be thousands.
    suspect_count = sum("," in cell or cell.endswith("0") for cell in marked)
    return "," if delimiter == ";" and 2 * suspect_count > len(marked) else ""


def parse_column(column: pd.Series, decimal_mark: str, is_percent: bool, is_hertz: bool) -> Array:
    """Return numbers; or objects, if some cells are text. `5%` is 5 if `is_percent`, else 0.05."""
    if column.dtype.kind in "biufc":
        return column.to_numpy(complex if column.dtype.kind == "c" else float)
    codes, distinct = pd.factorize(column)
    cells = [str(cell).strip(' \t"') for cell in distinct]
    mark = "?" if _may_be_grouped(cells, decimal_mark, is_hertz) else decimal_mark or "."
    values: list[complex | str] = []
    for cell in cells:
        number = parse_number(cell, mark)
        scale = 100 if cell.endswith("%") and not is_percent else 1
        values.append(cell if number is None else number / scale)
    has_text = any(isinstance(value, str) for value in values)
    return np.array([*values, np.nan], object if has_text else None)[codes]


def _may_be_grouped(cells: list[str], decimal_mark: str, is_hertz: bool) -> bool:
    """Detect `800, 900, 1.000` and `1.000, 2.000` Hz, where a point may separate thousands."""
    marked = [cell for cell in cells if (decimal_mark or ".") in cell]
    if not all(map(AMBIGUOUS.fullmatch, marked)):
        return False
    if not (integers := [cell for cell in cells if cell.isdecimal()]):
        return is_hertz and not decimal_mark and all(len(cell) <= len("10.000") for cell in marked)
    # A program that writes 900 does not pad a fraction with zeros.
    evidence = any(c.endswith("0") for c in marked), any(len(c) == len("900") for c in integers)
    return all(evidence) if decimal_mark else any(evidence)


@lru_cache(maxsize=4096)
def parse_number(cell: str, decimal_mark: str | None = None) -> float | complex | None:
    """Return the number in `cell`, NaN if it marks a missing value, or None if it is text.

    An `AMBIGUOUS` cell is text unless its mark is `decimal_mark`, or that is None.
    """
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    if _MISSING.fullmatch(cell):
        return math.nan
    if AMBIGUOUS.fullmatch(cell):
        return float(cell.replace(",", ".")) if decimal_mark in (None, cell[-4]) else None
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    # `float` would accept 1_000, and `200,` if its delimiter became a point.
    cell = re.sub(r",(?=\d)", ".", cell.removesuffix("%")).replace("_", "?")
    try:
        if not re.search(r"[\d.][ij]\)?$", cell):
            return float({"true": 1, "false": 0}.get(cell.lower(), cell))
        # 0.048i, (1 + 2j) and MATLAB's 0.43+-0.11i
        return complex(re.sub(r" *([+-]) *", r"\1", cell).replace("+-", "-").replace("i", "j"))
    except ValueError:
        return None


def is_number(cell: str) -> bool:
    number = parse_number(cell)
    return number is not None and number == number


def is_text(cell: str) -> bool:
    return parse_number(cell) is None
