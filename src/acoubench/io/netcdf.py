"""Read and write netCDF files. No other module calls the netCDF library.

Python reads and writes the bytes, because the library cannot open a path with a non-ASCII
directory name on Windows.

acoubench's own files are exchanged as `NetcdfContent`, which converts to and from xarray. xarray
is imported only for that conversion: with pandas and dask, it costs each process about 1 s.
"""

import io
import math
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import netCDF4
import numpy as np
from numpy.typing import NDArray

from acoubench.harness.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

MAX_VARIABLE_VALUES = 500_000_000
MAX_FILE_VALUES = 2 * MAX_VARIABLE_VALUES
MAX_FILE_BYTES = 8 * MAX_FILE_VALUES

# The netCDF library crashes if two threads enter it at once, even on different files.
_library_lock = threading.RLock()


class Variable(NamedTuple):
    """A netCDF variable, in the tuple form that `xarray.Dataset` accepts."""

    dimensions: tuple[str, ...]
    values: NDArray[Any]
    attributes: Mapping[str, Any] = {}


@dataclass(frozen=True)
class NetcdfContent:
    """The variables and global attributes of a file's root group, with values as stored."""

    variables: Mapping[str, Variable]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.variables[name].values

    def to_xarray(self) -> "xr.Dataset":
        """Return an `xarray.Dataset` that shares this object's arrays."""
        import xarray as xr

        return xr.Dataset(self.variables, attrs=self.attributes)

    @classmethod
    def from_xarray(cls, data: "xr.Dataset") -> Self:
        """Return the variables, coordinates and attributes of `data`."""
        variables = {
            str(name): Variable(tuple(map(str, variable.dims)), variable.values, variable.attrs)
            for name, variable in data.variables.items()
        }
        return cls(variables, data.attrs)


def encode_netcdf(content: NetcdfContent) -> bytes:
    """Return `content` as the bytes of a netCDF4 file. Attributes that are None are omitted."""
    byte_count = sum(variable.values.nbytes for variable in content.variables.values())
    with _library_lock:
        file = netCDF4.Dataset("memory.nc", "w", memory=byte_count)
        try:
            _write_content(file, content)
        finally:
            image = file.close()
    return bytes(image)


def write_netcdf(content: NetcdfContent, path: Path) -> None:
    """Write a file for the user to `path`, which is from `atomic` or `write_output_file`.

    The netCDF library cannot modify a file that it created in memory, so h5netcdf writes this one.
    That takes 0.1 s longer than `encode_netcdf`.
    """
    from h5netcdf import legacyapi

    with _library_lock, legacyapi.Dataset(buffer := io.BytesIO(), "w") as file:
        _write_content(file, content)
    path.write_bytes(buffer.getbuffer())


def read_netcdf(source: Path | bytes) -> NetcdfContent:
    """Read a whole file, without masking or scaling its values.

    Raises:
        InputError: `source` is unreadable, is not netCDF, or declares too many values.
    """
    with _open_netcdf(source) as file:
        _check_declared_sizes(file, _describe_source(source))
        variables = {
            name: Variable(variable.dimensions, np.asarray(variable[...]), variable.__dict__)
            for name, variable in file.variables.items()
        }
        return NetcdfContent(variables, file.__dict__)


def read_xarray(source: Path | bytes) -> "xr.Dataset":
    """Read a file from any program: packed values are scaled, and missing values become NaN."""
    import xarray as xr

    content = read_netcdf(source)
    variables = {name: _declare_default_fill(item) for name, item in content.variables.items()}
    try:
        encoded = NetcdfContent(variables, content.attributes).to_xarray()
        return xr.decode_cf(encoded, decode_times=False, decode_timedelta=False).load()
    except (ValueError, TypeError) as error:
        raise InputError(f"xarray cannot decode {_describe_source(source)}: {error}") from None


def read_arrays(sources: Iterable[Path | bytes], *names: str) -> list[NDArray[Any]]:
    """Return each of the variables `names`, concatenated over `sources` along its first axis."""
    contents = [read_netcdf(source) for source in sources]
    return [np.concatenate([content[name] for content in contents]) for name in names]


def _write_content(file: Any, content: NetcdfContent) -> None:
    for name, variable in content.variables.items():
        _add_variable(file, name, variable)
    _set_attributes(file, content.attributes)


def _set_attributes(target: Any, attributes: Mapping[str, Any]) -> None:
    for name, value in attributes.items():
        # As bytes, text gets the type NC_CHAR, which every version of MATLAB reads.
        is_ascii = isinstance(value, str) and value.isascii() and value
        if value is not None:
            target.setncattr(name, np.bytes_(value) if is_ascii else value)


def _add_variable(file: Any, name: str, variable: Variable) -> None:
    dimensions, values, attributes = variable
    for dimension, length in zip(dimensions, values.shape, strict=True):
        if dimension not in file.dimensions:
            file.createDimension(dimension, length)
    is_text = values.dtype.kind in "OU"
    stored = file.createVariable(name, str if is_text else values.dtype, dimensions)
    stored[...] = values.astype(object) if is_text else values
    _set_attributes(stored, attributes)


@contextmanager
def _open_netcdf(source: Path | bytes) -> Iterator[netCDF4.Dataset]:
    image = _read_bytes(source) if isinstance(source, Path) else source
    try:
        with _library_lock, netCDF4.Dataset("memory.nc", memory=image) as file:
            file.set_auto_maskandscale(False)
            file.set_auto_chartostring(False)
            yield file
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, AttributeError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{_describe_source(source)} is damaged, or is not a netCDF file ({cause})."
        ) from None


def _read_bytes(path: Path) -> bytes:
    try:
        if (byte_count := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(
                f"{path} has {byte_count:,} bytes, past the limit of {MAX_FILE_BYTES:,}."
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _describe_source(source: Path | bytes) -> str:
    return str(source) if isinstance(source, Path) else "The netCDF data"


def _check_declared_sizes(file: netCDF4.Dataset, source_name: str) -> None:
    """A small compressed file can declare huge variables, so check before reading any."""
    shapes = {name: variable.shape for name, variable in file.variables.items()}
    for name, shape in shapes.items():
        if max((math.prod(shape), *shape)) > MAX_VARIABLE_VALUES:
            raise InputError(
                f"{source_name}: variable {name!r} has shape {shape}, "
                f"past the limit of {MAX_VARIABLE_VALUES:,} values."
            )
    if (value_count := sum(map(math.prod, shapes.values()))) > MAX_FILE_VALUES:
        raise InputError(
            f"{source_name} has {value_count:,} values, past the limit of {MAX_FILE_VALUES:,}."
        )


def _declare_default_fill(variable: Variable) -> Variable:
    """Unwritten values hold the library's default fill value, which xarray does not mask."""
    dimensions, values, attributes = variable
    if values.dtype.kind not in "fiu" or values.itemsize == 1 or "_FillValue" in attributes:
        return variable
    fill_value = values.dtype.type(netCDF4.default_fillvals[values.dtype.str[1:]])
    if not (values == fill_value).any():
        return variable
    return Variable(dimensions, values, {**attributes, "_FillValue": fill_value})
