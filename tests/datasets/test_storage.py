import shlex
import shutil
from dataclasses import replace

import pytest
import xarray as xr

import acoubench
from acoubench import Axis, InputError
from acoubench.datasets.storage import read_dataset, write_dataset


@pytest.fixture
def path(coarse_maze, tmp_path):
    return shutil.copyfile(coarse_maze(40), tmp_path / "copy.nc")


def test_xarray_reads_the_documented_layout(path):
    data = xr.load_dataset(path)
    assert (data.x.dims, data.x.units) == (("design", "parameter"), "mm")
    assert (data.tl.dims, data.tl.units) == (("design", "frequency"), "dB")
    assert data.upper_bound.sel(parameter="R3") == 6
    assert (data.split_main == 1).sum() == 32
    xr.testing.assert_identical(data, read_dataset(path).to_xarray())


def test_round_trip_keeps_every_field_and_the_order_of_splits(tmp_path):
    original = replace(acoubench.load_dataset("ring-maze"), axis=Axis("k", "1/m", label="Wave"))
    write_dataset(original, tmp_path / "copy.nc")
    copy = read_dataset(tmp_path / "copy.nc")
    for name in ("digest", "space", "recipe", "solver", "tolerances", "name", "axis"):
        assert getattr(copy, name) == getattr(original, name)
    assert list(copy.splits)[:4] == ["main", "train-25", "train-50", "train-100"]


@pytest.mark.parametrize("variable", ["tl", "x", "split_main", "upper_bound"])
def test_edited_value_fails_the_hash(path, variable):
    data = xr.load_dataset(path)
    data[variable][0] += 1
    data.to_netcdf(path)
    with pytest.raises(InputError, match="does not match its hash"):
        read_dataset(path)


@pytest.mark.parametrize("has_hash", [True, False])
def test_advice_for_a_file_edited_in_xarray_works(command, maze, has_hash):
    data = maze.to_xarray().sel(frequency=slice(200, 900))
    if not has_hash:
        del data.attrs["content_hash"]
    data.to_netcdf("my edit.nc")
    advice = command("dataset info 'my edit.nc'").err.rpartition(": acoubench ")[2]
    assert command(advice).status == 0
    imported = acoubench.load_dataset(shlex.split(advice)[-1])
    assert (imported.space, imported.spectra.shape) == (maze.space, (40, 15))
    assert imported.splits["main"].tolist() == maze.splits["main"].tolist()


@pytest.mark.parametrize("byte_count", [0, 100, 5000])
def test_truncated_file_is_reported_as_damaged(path, byte_count):
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(InputError, match="damaged"):
        read_dataset(path)


def test_later_format_version_asks_for_an_upgrade(path):
    xr.load_dataset(path).assign_attrs(format_version=2).to_netcdf(path)
    with pytest.raises(InputError, match="newer acoubench"):
        read_dataset(path)


@pytest.mark.parametrize("response", ["x", "split_loss", "a/b"])
def test_response_name_that_would_corrupt_the_file_is_refused(maze, tmp_path, response):
    with pytest.raises(InputError, match="response cannot be named"):
        write_dataset(replace(maze, response=response), tmp_path / "a.nc")
