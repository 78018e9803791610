from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import acoubench


@pytest.mark.parametrize("wide", [False, True])
def test_csv_holds_every_value_exactly(coarse_maze, tmp_path, wide):
    dataset = acoubench.load_dataset(coarse_maze(40))
    out = acoubench.export_dataset(dataset, tmp_path / "all.csv", wide=wide)
    table = pd.read_csv(out)
    spectra = table.iloc[:, 6:] if wide else table.pivot_table("tl_db", "design", "frequency_hz")
    np.testing.assert_array_equal(spectra.to_numpy(np.float32), dataset.spectra)
    designs = table.drop_duplicates("design")
    np.testing.assert_allclose(designs[list(dataset.space.names)], dataset.designs, rtol=1e-15)
    assert designs.split.value_counts().to_dict() == {"train": 32, "validation": 4, "test": 4}


def test_npz_opens_without_pickles(coarse_maze, tmp_path):
    with np.load(acoubench.export_dataset(coarse_maze(40), tmp_path / "all.npz")) as arrays:
        assert arrays["tl"].shape == (40, 33)
        assert arrays["parameter"].tolist() == ["d", "R3", "tw", "lE"]


def test_netcdf_of_a_modified_dataset_holds_the_modification(coarse_maze, tmp_path):
    dataset = acoubench.load_dataset(coarse_maze(40))
    out = acoubench.export_dataset(replace(dataset, spectra=dataset.spectra + 1), tmp_path / "a.nc")
    np.testing.assert_array_equal(acoubench.load_dataset(out).spectra, dataset.spectra + 1)


def test_every_format_marks_predictions_and_extrapolation(coarse_maze, tmp_path):
    dataset = acoubench.load_dataset(coarse_maze(40))
    designs = dataset.designs.copy()
    designs[1, 0] = 5
    entry = '=mlp[a=1,b="5%"]'
    predicted = replace(dataset, designs=designs, recipe={"predicted_by": entry})
    expected_flags = [0, 1] + [0] * 38
    for wide in (False, True):
        table = pd.read_csv(acoubench.export_dataset(predicted, tmp_path / "a.csv", wide=wide))
        assert set(table.predicted_by) == {f"'{entry}"}
        assert table.drop_duplicates("design").extrapolated.tolist() == expected_flags
    with np.load(acoubench.export_dataset(predicted, tmp_path / "a.npz")) as arrays:
        assert (arrays["predicted_by"], arrays["extrapolated"].tolist()) == (entry, expected_flags)
    with xr.open_dataset(acoubench.export_dataset(predicted, tmp_path / "a.nc")) as data:
        assert (data.predicted_by, data.extrapolated.values.tolist()) == (entry, expected_flags)


def test_export_does_not_overwrite_the_dataset(coarse_maze):
    with pytest.raises(acoubench.InputError, match="would overwrite the input"):
        acoubench.export_dataset(coarse_maze(40), coarse_maze(40))
