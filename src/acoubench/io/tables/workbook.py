"""Read Excel workbooks. Each sheet is parsed as text, since numbers are often stored as text."""

import io
import re
from collections.abc import Iterator
from pathlib import Path

import openpyxl
import pandas as pd
from openpyxl.cell import ReadOnlyCell

from .numbers import AMBIGUOUS
from .source import SourceTable, validate_size
from .text import read_text

MAX_SHEET_CELLS = 20_000_000


def read_workbook(path: Path) -> Iterator[SourceTable | None]:
    # pandas.read_excel discards the number formats, which show that a cell is a percentage.
    sheets = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), True, data_only=True).worksheets
    for sheet in sheets:
        source, name = (f"{path}#{sheet.title}", sheet.title) if sheets[1:] else (path, path.stem)
        validate_size(sheet.max_row or 0, sheet.max_column or 0, source, MAX_SHEET_CELLS)
        sheet.reset_dimensions()  # some programs declare fewer cells than they write
        rows, width = [], 0
        for row in sheet.iter_rows():
            rows.append(list(map(_format_cell, row)))
            validate_size(len(rows), width := max(width, len(row)), source, MAX_SHEET_CELLS)
        cells = pd.DataFrame([row + [None] * (width - len(row)) for row in rows], dtype=object)
        text = cells.dropna(axis=1, how="all").to_csv(sep="\t", header=False, index=False)
        yield read_text(io.StringIO(text, newline=None), str(source), name, "\t")


def _format_cell(cell: ReadOnlyCell) -> str | None:
    if type(cell.value) not in (int, float):
        return None if cell.value is None else " ".join(str(cell.value).split())
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):  # a quoted % does not scale
        return f"{100 * cell.value:.15g}%"
    return f"{cell.value}0" if AMBIGUOUS.fullmatch(str(cell.value)) else str(cell.value)
