"""The public `Dataset` class. Its conversions import pandas and xarray only when called."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from acoubench.harness.errors import InputError
from acoubench.io.netcdf import MAX_VARIABLE_VALUES

from .base import BaseDataset
from .display import format_dataset, render_dataset_html
from .layout import encode_dataset

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


class Dataset(BaseDataset):
    """Designs and their spectra on one frequency grid.

    Attributes:
        frequencies: Shape (frequency,), increasing, in `axis.unit`.
        designs: Shape (design, parameter), float64, with the columns of `space`.
        spectra: Shape (design, frequency), float32, in `unit`.
        splits: For each split, every design's part: 0 unused, 1 train, 2 validation or 3 test.
        response: The name of the real quantity in `spectra`, such as `tl` or `absorption`.
        structure: With `solver`, the names that solve a design again. None for imported data.
        recipe: How the dataset was made, as JSON values.
        version: Set by `load_dataset`, only if the dataset matches the registered one of its name.
        label_error: The labels' own mean error in `unit`, if it has been measured.
        allowance: CPU seconds for one fit under the `standard` protocol.
        numbers: Each design's row in the table that it came from, counted from 1.
        path: The file that the dataset was read from.
        axis: The name and unit of `frequencies`.
    """

    def to_xarray(self) -> "xr.Dataset":
        """Return a copy with the variables and attributes of the dataset's file."""
        return encode_dataset(self).to_xarray().copy(deep=True)

    @classmethod
    def from_xarray(cls, data: "xr.Dataset", name: str | None = None, *, seed: int = 0) -> Self:
        """Create a dataset from the result of `to_xarray`, which may have been edited.

        An edited dataset has an identity of its own and no label error. It keeps each split that is
        still valid, and keeps its structure and solver if they reproduce a sample of its spectra.

        Without the coordinate `parameter`, `data` is read as `import_dataset` reads netCDF: with a
        variable for each parameter, or as a grid such as `tl(d, h, frequency)`.

        Args:
            name: By default the attribute `title`, followed by `-edited` after an edit.
            seed: The seed of the new splits, if `data` has no valid split `main`.
        """
        from .xarray_conversion import convert_xarray

        return convert_xarray(cls, data, name, seed)

    @classmethod
    def from_dataframe(
        cls,
        frame: "pd.DataFrame",
        name: str = "dataset",
        *,
        parameters: str | Sequence[str] | None = None,
        frequency: str | Path | None = None,
        response: str | None = None,
        flip_sign: bool = False,
        drop_incomplete: bool = False,
        seed: int = 0,
    ) -> Self:
        """Create a dataset from a table, with the layouts and options of `import_dataset`.

        `frame` may have a row for each design and frequency, a row for each design, or a column for
        each design. Named index levels count as columns.
        """
        import pandas as pd

        from acoubench.io.sweeps.reader import make_import_context, read_sweep
        from acoubench.io.tables.files import convert_dataframe

        from .assembly import make_dataset

        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"frame is a {type(frame).__name__}, expected a pandas.DataFrame.")
        context = make_import_context(parameters, frequency, response)
        sweep = read_sweep([[convert_dataframe(frame)]], context, flip_sign, drop_incomplete)
        return make_dataset(cls, name, sweep, context, seed)

    def __repr__(self) -> str:
        return format_dataset(self)

    def _repr_html_(self) -> str:
        return render_dataset_html(self)


def check_size(design_count: int, column_count: int, source: object) -> None:
    """Raise `InputError`, before anything is allocated, if a table is too large to hold."""
    if max(design_count * column_count, design_count, column_count) > MAX_VARIABLE_VALUES:
        raise InputError(
            f"{source} has {design_count:,} designs by {column_count:,} values, "
            f"past the limit of {MAX_VARIABLE_VALUES:,} values in all. Use fewer of either."
        )
