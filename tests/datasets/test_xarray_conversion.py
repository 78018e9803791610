import json
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import acoubench
from acoubench import Axis, Dataset, DesignSpace, InputError, Parameter
from acoubench.datasets.splits import (
    FOLDS,
    TEST,
    TRAIN,
    find_leaking_splits,
    group_repeats,
    make_standard_splits,
)


@pytest.fixture(scope="module")
def plates():
    return acoubench.load_dataset("plate-stack-mini")


def test_unedited_round_trip_keeps_everything_and_shares_no_array(plates):
    data = plates.to_xarray()
    dataset = Dataset.from_xarray(data)
    data.tl[:] = 0
    assert dataset.digest == plates.digest
    assert dataset.spectra.any()
    assert plates.spectra.any()
    assert acoubench.load_dataset(dataset).identity == "plate-stack-mini-v1"


def test_file_written_by_xarray_loads(maze, tmp_path):
    maze.to_xarray().to_netcdf(tmp_path / "copy.nc")
    assert acoubench.load_dataset(tmp_path / "copy.nc").digest == maze.digest


@pytest.mark.parametrize("has_hash", [True, False])
def test_frequency_selection_keeps_splits_and_solver_but_no_claims(plates, has_hash):
    data = plates.to_xarray().sel(frequency=slice(100, 110))
    if not has_hash:
        del data.attrs["content_hash"]
    dataset = acoubench.load_dataset(Dataset.from_xarray(data))
    np.testing.assert_array_equal(dataset.spectra, plates.spectra[:, 99:110])
    np.testing.assert_equal(dataset.splits, plates.splits)
    assert (dataset.space, dataset.solver) == (plates.space, "modal")
    assert (dataset.name, dataset.version, dataset.label_error, dataset.recipe) == (
        "plate-stack-mini-edited",
        None,
        None,
        {"edited_from": "plate-stack-mini"},
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.transpose("frequency", "parameter", "design"),
        lambda data: data.isel(frequency=slice(None, None, -1)),
        lambda data: data.where(data.frequency > 0, drop=True),
        lambda data: xr.concat(
            [data.isel(design=slice(9)), data.isel(design=slice(9, None))], "design", "all"
        ),
        lambda data: data.assign_coords(
            frequency=("frequency", data.frequency.values / 1000, {"units": "kHz"})
        ),
    ],
    ids=["transpose", "reverse", "where", "concat", "kHz"],
)
def test_rearranged_data_gives_the_same_arrays(maze, edit):
    dataset = Dataset.from_xarray(edit(maze.to_xarray()))
    np.testing.assert_allclose(dataset.frequencies, maze.frequencies)
    assert replace(dataset, frequencies=maze.frequencies).identity == maze.identity


def test_edited_spectra_lose_their_solver(maze):
    data = maze.to_xarray()
    dataset = Dataset.from_xarray(data.assign(tl=data.tl + 3), name="shifted")
    assert (dataset.name, dataset.structure, dataset.solver) == ("shifted", None, None)


def test_derived_response_gets_its_own_unit_and_tolerances(maze):
    data = maze.to_xarray()
    dataset = Dataset.from_xarray(data.assign(absorption=data.tl / 100).drop_vars("tl"))
    assert (dataset.response, dataset.unit) == ("absorption", "1")
    assert dataset.tolerances.bandwidth_levels == (0.5, 0.8)


def test_parameter_selection_matches_steps_by_name(plates):
    names = list(plates.space.names[:9][::-1])
    dataset = Dataset.from_xarray(plates.to_xarray().sel(parameter=names))
    assert dataset.space.parameters == plates.space.parameters[:9][::-1]
    assert (dataset.space.groups, dataset.structure) == ((), None)


def test_edited_designs_widen_the_bounds_and_lose_their_steps(plates):
    data = plates.to_xarray()
    dataset = Dataset.from_xarray(data.assign(x=data.x * np.pi))
    space = dataset.space
    assert dataset.solver is None
    np.testing.assert_array_equal(space.high, plates.designs.max(axis=0) * np.pi)
    assert not any(parameter.step for parameter in space.parameters)


def test_selection_without_test_designs_gets_new_splits(maze):
    data = maze.to_xarray()
    dataset = Dataset.from_xarray(data.isel(design=data.split_main == TRAIN))
    assert dataset.count_parts("main") == {"train": 26, "validation": 3, "test": 3}
    assert (sum(dataset.splits[fold] == TEST for fold in FOLDS) == 1).all()
    assert dataset.numbers.tolist() == (maze.rows("main", "train") + 1).tolist()


def test_split_that_an_edit_made_leaky_is_replaced(maze):
    data = maze.to_xarray()
    data.x[maze.rows("main", "test")[0]] = data.x[maze.rows("main", "train")[0]].values
    dataset = Dataset.from_xarray(data)
    assert "main" in dataset.splits
    assert find_leaking_splits(group_repeats(dataset.designs), dataset.splits) == []


def test_stored_split_that_separates_a_parameter_without_effect_is_replaced(maze):
    space = DesignSpace((*maze.space.parameters, Parameter("run", 1, 2, "")))
    designs = np.column_stack([np.tile(maze.designs, (2, 1)), np.repeat([1, 2], 40)])
    spectra = np.tile(maze.spectra, (2, 1))
    leaky = Dataset(
        "runs", space, maze.frequencies, designs, spectra, make_standard_splits(designs)
    )
    with pytest.raises(InputError, match="more than one part"):
        acoubench.verify_dataset(leaky)
    for parts in Dataset.from_xarray(leaky.to_xarray()).splits.values():
        np.testing.assert_array_equal(parts[:40], parts[40:])


def test_training_subset_of_the_wrong_size_is_dropped():
    data = acoubench.load_dataset("ring-maze").to_xarray().isel(design=slice(600), frequency=[0, 1])
    assert list(Dataset.from_xarray(data).splits) == ["main", "extrapolation"]


@pytest.mark.parametrize("is_grid", [True, False])
def test_parameters_may_be_variables_or_dimensions(is_grid):
    coordinates = {"depth": [10, 20, 30], "neck": [1.5, 2.5], "frequency": [100, 200, 300, 400]}
    tl = np.random.default_rng(0).uniform(5, 30, (3, 2, 4)).astype("f4")
    data = xr.DataArray(tl, coordinates, name="tl").to_dataset()
    data = data if is_grid else data.stack(design=["depth", "neck"])
    dataset = Dataset.from_xarray(data)
    assert (dataset.space.names, dataset.designs[3].tolist()) == (("depth", "neck"), [20, 2.5])
    np.testing.assert_array_equal(dataset.spectra, tl.reshape(6, 4))


def test_minimal_data_needs_no_attributes():
    generator = np.random.default_rng(0)
    data = xr.Dataset(
        {
            "x": (("design", "parameter"), generator.random((20, 2))),
            "reflectance": (("design", "wavelength"), generator.random((20, 3))),
        },
        {"parameter": ["a", "b"], "wavelength": ("wavelength", [400, 500, 600], {"units": "nm"})},
    )
    dataset = Dataset.from_xarray(data, "film")
    assert (dataset.response, dataset.axis) == ("reflectance", Axis("wavelength", "nm"))
    assert dataset.count_parts("main") == {"train": 16, "validation": 2, "test": 2}
    assert Dataset.from_xarray(dataset.to_xarray().isel(frequency=[0, 2])).axis == dataset.axis


@pytest.mark.parametrize("has_attributes", [True, False])
def test_edited_predictions_remain_predictions(maze, has_attributes):
    data = maze.to_xarray().isel(frequency=[0, 1])
    if has_attributes:
        data.attrs["recipe"] = json.dumps({"predicted_by": "mlp"})
    else:
        data = data.assign(extrapolated=data.design * 0)
        data.attrs = {}
    with pytest.raises(InputError, match="cannot serve as labels"):
        Dataset.from_xarray(data).require_labels()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data.tl, "DataArray, expected an xarray.Dataset"),
        (lambda data: data.isel(design=0), r"needs the variable x .* x \(parameter\)"),
        (lambda data: data.sel(frequency=500), r"needs one response .* tl \(design\)"),
        (lambda data: data.sel(frequency=slice(1, 2)), "frequency is empty"),
        (lambda data: data.isel(frequency=[0, 0]), "frequency has duplicates"),
        (lambda data: data.assign(tl=data.tl.where(data.design > 1)), "33 values that are NaN"),
        (lambda data: data.assign(tl=data.tl * 1j), "expected real numbers"),
        (lambda data: data.assign(split_main=data.split_main + 4), "split_main must hold"),
        (lambda data: data.assign(x=data.x * data.frequency), "x varies along"),
        (lambda data: data.assign_attrs(tolerances="{"), "Cannot read the dataset's"),
    ],
)
def test_unusable_data_is_explained(maze, edit, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_xarray(edit(maze.to_xarray()))
