"""A DataFrame with the record of where it came from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError, make_unknown_name_error

from .headers import Header, generate_headers, match_names

MAX_CELLS = 200_000_000
MAX_COLUMNS = 200_000


@dataclass(frozen=True, eq=False)
class SourceTable:
    """One table of a user's file.

    Attributes:
        frame: Its columns are as the module `columns` describes.
        name: The name of the file, sheet or variable.
        constants: The values that the file states outside the table.
        has_design_rows: The file declares that each row of this matrix is one design.
        is_predicted: The file marks its spectra as a model's predictions, outside the table.
    """

    frame: pd.DataFrame
    name: str
    constants: dict[Header, float] = field(default_factory=dict)
    has_design_rows: bool = False
    is_predicted: bool = False

    @property
    def source(self) -> str:
        """`FILE` or `FILE#NAME`, for messages."""
        return str(self.frame.index.name)

    @property
    def file(self) -> str:
        return self.source.removesuffix(f"#{self.name}")

    @cached_property
    def headers(self) -> list[Header]:
        return list(self.frame.columns)

    @property
    def has_header(self) -> bool:
        return not self.headers[-1].is_generated

    @property
    def block_shape(self) -> tuple[int, int]:
        """The shape of the columns without names, which excludes an index that pandas wrote."""
        return len(self.frame), sum(header.is_generated for header in self.headers)

    def find_header(self, name: str | None) -> Header | None:
        """Return the header that `name` selects, by its text or by its position from 1."""
        if name and (matches := match_names([name], self.headers, self.source)):
            return matches[name]
        is_position = name and name.isdecimal() and 1 <= int(name) <= len(self.headers)
        return self.headers[int(str(name)) - 1] if is_position else None

    def get_header(self, name: str) -> Header:
        if header := self.find_header(name):
            return header
        raise make_unknown_name_error(f"column of {self.source}", name, map(str, self.headers[:30]))

    def find_frequency_header(self) -> Header | None:
        """Find it by its name, where a bare `f` yields to a longer one; or else by its unit."""
        named = [header for header in self.headers if header.role == "frequency"]
        if any(header.occurrence for header in named):
            raise InputError(f"{self.source} has several frequency columns. Keep one.")
        in_hertz = [h for h in self.headers if h.unit.endswith("Hz") and h.stem.isalpha()]
        choices = named or in_hertz * (len(in_hertz) == 1)
        return max(choices, key=lambda header: len(header.stem), default=None)


def make_frame(
    columns: Iterable[tuple[Header, Array]], lines: Iterable[int], source: str
) -> pd.DataFrame:
    index, series, occurrences = pd.Index(lines, name=source), {}, Counter[str]()
    for header, values in columns:
        label = replace(header, occurrence=occurrences[header.text])
        series[label] = pd.Series(values, index, dtype=values.dtype, copy=False)
        occurrences[header.text] += 1
    return pd.DataFrame(series, index, copy=False)


def make_block(matrix: Array, source: str) -> pd.DataFrame:
    validate_size(len(matrix), matrix.shape[1], source)
    index = pd.RangeIndex(1, len(matrix) + 1, name=source)
    return pd.DataFrame(matrix, index, generate_headers(matrix.shape[1]), copy=False)


def validate_size(rows: int, columns: int, source: object, limit: int = MAX_CELLS) -> None:
    if rows * max(columns, 1) > limit or columns > MAX_COLUMNS:
        raise InputError(
            f"{source} has {rows:,} rows by {columns:,} columns, past the limit of {limit:,} "
            f"cells or {MAX_COLUMNS:,} columns. Use fewer designs or frequencies."
        )
