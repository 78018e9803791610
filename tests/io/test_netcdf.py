from concurrent.futures import ThreadPoolExecutor

import netCDF4
import numpy as np
import pytest
import xarray as xr

from acoubench.harness.errors import InputError
from acoubench.io.netcdf import (
    NetcdfContent,
    Variable,
    encode_netcdf,
    read_arrays,
    read_netcdf,
    read_xarray,
    write_netcdf,
)

CONTENT = NetcdfContent(
    {
        "name": Variable(("name",), np.array(["d", "Länge"])),
        "x": Variable(("row", "name"), np.arange(6, dtype="f4").reshape(3, 2), {"units": "µm"}),
    },
    {"title": "Müller", "solver": None},
)


def test_written_file_reads_back_here_and_in_xarray(tmp_path):
    write_netcdf(CONTENT, tmp_path / "a.nc")
    content = read_netcdf(tmp_path / "a.nc")
    assert content["x"].dtype == np.float32
    assert content.attributes == {"title": "Müller"}
    expected = CONTENT.to_xarray()
    del expected.attrs["solver"]
    xr.testing.assert_identical(content.to_xarray(), expected)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "a.nc"), expected)
    assert read_netcdf(encode_netcdf(NetcdfContent.from_xarray(expected)))["x"][2, 1] == 5


def test_written_file_can_be_modified_in_place(tmp_path):
    variables = {"x": Variable(("row",), np.arange(3.0), {"units": "µm", "note": ""})}
    write_netcdf(NetcdfContent(variables, {"title": "ducts"}), path := tmp_path / "a.nc")
    with netCDF4.Dataset(path, "r+") as file:
        file["x"][0] = 7
    content = read_netcdf(path)
    assert content["x"].tolist() == [7, 1, 2]
    assert content.variables["x"].attributes == {"units": "µm", "note": ""}
    assert content.attributes == {"title": "ducts"}


def test_library_never_receives_the_path(tmp_path, monkeypatch):
    names, open_file = [], netCDF4.Dataset

    def record_name(name, *arguments, **options):
        names.append(str(name))
        return open_file(name, *arguments, **options)

    monkeypatch.setattr(netCDF4, "Dataset", record_name)
    path = tmp_path / "Müller" / "数据.nc"
    path.parent.mkdir()
    write_netcdf(CONTENT, path)
    assert read_xarray(path).x.shape == (3, 2)
    assert names == ["memory.nc"]


def test_read_arrays_concatenates_files():
    (x,) = read_arrays([encode_netcdf(CONTENT)] * 2, "x")
    assert x[:, 0].tolist() == [0, 2, 4, 0, 2, 4]


def test_variable_without_rows_round_trips():
    content = NetcdfContent({"x": Variable(("row", "column"), np.empty((0, 2)))})
    assert read_netcdf(encode_netcdf(content))["x"].shape == (0, 2)


@pytest.mark.parametrize("file_format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_read_xarray_decodes_packed_missing_and_unwritten_values(tmp_path, file_format):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=file_format) as file:
        file.createDimension("row", 3)
        packed = file.createVariable("packed", "i2", ("row",), fill_value=-1)
        packed.scale_factor, packed.units = 0.5, "seconds"
        packed[:2] = [1.5, 2.0]
        file.createVariable("unwritten", "f4", ("row",))[0] = 7
    data = read_xarray(tmp_path / "a.nc")
    np.testing.assert_array_equal(data.packed, [1.5, 2.0, np.nan])
    np.testing.assert_array_equal(data.unwritten, [7, np.nan, np.nan])


@pytest.mark.parametrize(
    ("lengths", "message"),
    [([10**9], r"'v0' has shape \(1000000000,\)"), ([4 * 10**8] * 3, "1,200,000,000 values")],
)
def test_declared_sizes_are_checked_before_reading(tmp_path, lengths, message):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        for index, length in enumerate(lengths):
            file.createDimension(f"d{index}", length)
            file.createVariable(f"v{index}", "f8", (f"d{index}",), compression="zlib")
    with pytest.raises(InputError, match=message):
        read_netcdf(tmp_path / "a.nc")


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", encode_netcdf(CONTENT)[:2000]], ids=len)
def test_damaged_file_is_named_in_the_error(tmp_path, content):
    (tmp_path / "a.nc").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.nc is damaged, or is not a netCDF file"):
        read_netcdf(tmp_path / "a.nc")


def test_missing_file_is_named_in_the_error(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*a\.nc"):
        read_netcdf(tmp_path / "a.nc")


def test_threads_may_read_and_write_concurrently():
    with ThreadPoolExecutor(8) as pool:
        sums = set(pool.map(lambda _: read_netcdf(encode_netcdf(CONTENT))["x"].sum(), range(64)))
    assert sums == {15}
