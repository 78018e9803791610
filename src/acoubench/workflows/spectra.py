"""The spectra that `simulate` and `predict` return, and their files."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.export import make_netcdf_content, write_columns
from acoubench.harness.contracts import Array, Axis, DesignSpace, Response
from acoubench.harness.errors import InputError
from acoubench.harness.files import write_output_file
from acoubench.io.netcdf import NetcdfContent, write_netcdf

if TYPE_CHECKING:
    import xarray as xr

SPECTRA_SUFFIXES = (".csv", ".nc")


@dataclass(frozen=True, eq=False, repr=False)
class DesignSpectra(ABC):
    """The spectra of the requested designs that have one, and the errors of the others.

    Attributes:
        designs: (design, parameter), in the order of `space.names`.
        frequencies: The grid, in the unit of `axis`.
        spectra: (design, frequency), in the unit of `response`. Complex if the response is.
        errors: The message of each failed design, by its row number in the request, from 1.
    """

    space: DesignSpace
    designs: Array
    frequencies: Array
    spectra: Array
    response: Response
    axis: Axis
    errors: dict[int, str]

    def __len__(self) -> int:
        return len(self.designs)

    def __repr__(self) -> str:
        first, last = self.frequencies[[0, -1]]
        failures = f", {len(self.errors):,} failed" if self.errors else ""
        return (
            f"<{type(self).__name__} {self.origin}: {self.response.column} of {len(self):,} "
            f"design{'s' * (len(self) != 1)} at {len(self.frequencies):,} points from {first:g} "
            f"to {last:g} {self.axis.unit}{failures}>"
        )

    @property
    @abstractmethod
    def origin(self) -> str:
        """A phrase that names what computed the spectra, such as `by mlp`."""

    @abstractmethod
    def _add_provenance(self, dataset: Dataset) -> Dataset:
        """Return `dataset` with the name and the attributes that record `origin`."""

    @property
    def row_numbers(self) -> Array:
        """The row number of each of `designs` in the request, from 1."""
        return np.setdiff1d(np.arange(len(self) + len(self.errors)) + 1, list(self.errors))

    @property
    def is_single_design(self) -> bool:
        """Whether exactly one design was requested."""
        return len(self) == 1 and not self.errors

    @property
    def column_names(self) -> list[str]:
        """The response's column, such as `tl_db`, for a single design; otherwise `design_N`."""
        if self.is_single_design:
            return [self.response.column]
        return [f"design_{number}" for number in self.row_numbers]

    @property
    def dataset(self) -> Dataset:
        """The designs and spectra as a `Dataset` without splits."""
        if self.response.is_complex:
            raise InputError(
                f"A dataset holds a real response, and {self.response.name} is complex. "
                "Use to_xarray()."
            )
        return self._make_dataset(self.spectra)

    def _make_dataset(self, real_spectra: Array) -> Dataset:
        dataset = Dataset(
            "",
            self.space,
            self.frequencies,
            self.designs,
            real_spectra,
            response=self.response.name,
            unit=self.response.unit,
            axis=self.axis,
            numbers=self.row_numbers,
        )
        return self._add_provenance(dataset)

    def to_xarray(self) -> "xr.Dataset":
        """Return the variables of a dataset's file, with `spectra` in its own dtype."""
        data = make_netcdf_content(self._make_dataset(self.spectra.real)).to_xarray()
        data[self.response.name] = data[self.response.name].copy(data=self.spectra)
        if self.response.is_complex:
            del data.attrs["content_hash"]
        return data.copy(deep=True)

    def _make_netcdf_content(self, title: str) -> NetcdfContent:
        """netCDF has no complex type, so a complex response becomes two real variables."""
        content = make_netcdf_content(replace(self._make_dataset(self.spectra.real), name=title))
        if not self.response.is_complex:
            return content
        variables, attributes = dict(content.variables), dict(content.attributes)
        template = variables.pop(self.response.name)
        for name, part in _split_complex_values({self.response.name: self.spectra}).items():
            variables[name] = template._replace(values=part)
        del attributes["content_hash"]  # the file is not a dataset
        return NetcdfContent(variables, attributes)

    def write_csv(self, file: TextIO) -> None:
        """Write a row per frequency, and a column per design: two if the response is complex."""
        write_columns(file, self.axis, self.frequencies, self._get_columns())

    def _get_columns(self) -> dict[str, Array]:
        columns = dict(zip(self.column_names, self.spectra, strict=True))
        return _split_complex_values(columns) if self.response.is_complex else columns

    def write(self, path: Path) -> None:
        """Write netCDF if the suffix of `path` is `.nc`, and otherwise CSV."""
        with write_output_file(path) as temporary:
            if path.suffix.lower() == ".nc":
                write_netcdf(self._make_netcdf_content(path.stem), temporary)
            else:
                with temporary.open("w", newline="", encoding="utf-8") as file:
                    self.write_csv(file)


def _split_complex_values(arrays: dict[str, Array]) -> dict[str, Array]:
    return {
        f"{name}_{suffix}": part
        for name, values in arrays.items()
        for suffix, part in (("real", values.real), ("imag", values.imag))
    }
