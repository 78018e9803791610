"""Files as users' programs write them. `clean.csv` is the right reading of every sweep."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acoubench.datasets.storage import read_dataset


@pytest.fixture
def run_import(command, reference_data, tmp_path):
    shutil.copytree(reference_data / "inputs", tmp_path, dirs_exist_ok=True)
    return lambda arguments: command(f"dataset import {arguments} --out out.nc")


def assert_equals_clean_sweep():
    dataset, clean = read_dataset(Path("out.nc")), pd.read_csv("clean.csv").to_numpy()
    expected = clean[np.argsort(clean[:, 0], kind="stable")].reshape(8, 12, 4)
    order = np.argsort(dataset.designs[:, 0])
    np.testing.assert_array_equal(dataset.designs[order], expected[:, 0, :2])
    np.testing.assert_array_equal(dataset.frequencies, expected[0, :, 2])
    np.testing.assert_array_equal(dataset.spectra[order], expected[..., 3].astype("f4"))
    assert dataset.response == "tl"


@pytest.mark.parametrize(
    "arguments",
    [
        "clean.csv",
        "key_column key_column.csv",
        "key_column comment_rows.csv",
        "pandas_default --frequency 200:1300:100",
        "no_header.csv --frequency 200:1300:100 --parameters d,h",
        "nested_struct.mat",
        "windows_1252.csv",
        "utf16.txt",
        "wrapped_header.csv",
        "unsorted_columns.csv",
        "row_index",
        "comsol_data.txt",
        "quoted_values.csv",
        "analyzer --frequency 2 --response 3",
        "file_scalars",
        "struct_array.mat",
        "frequency_matrix.mat",
        "extra_variable.mat",
    ],
)
def test_file_gives_the_clean_sweep(run_import, arguments):
    assert run_import(arguments).status == 0
    assert_equals_clean_sweep()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("header_commas.csv", "has 8 cells, and the rows have 6"),
        ("thousands.txt", "line 10: freq (Hz) is '1.000'"),
        ("unmarked_khz.csv", "state no unit"),
        ("footer.csv", "line 10: run is 'Average'"),
        ("no_header.csv --frequency 200:1200:100", "name them with --parameters"),
        (
            "no_header.csv --frequency 200:1300:100 --parameters d",
            "2 columns of parameters, and --parameters has 1 name",
        ),
    ],
)
def test_ambiguous_file_is_refused(run_import, arguments, message):
    result = run_import(arguments)
    assert (result.status, Path("out.nc").exists()) == (2, False)
    assert message in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("header_commas.csv", r"(Power, port \d \(W\))", r'"\1"'),
        ("footer.csv", r"Average.*", ""),
    ],
)
def test_advised_edit_makes_the_file_readable(run_import, name, old, new):
    Path(name).write_text(re.sub(old, new, Path(name).read_text()))
    assert run_import(name).status == 0
    assert_equals_clean_sweep()


@pytest.mark.parametrize("option", ["kHz", "'frequency (kHz)'"])
def test_frequency_option_states_the_unit(run_import, option):
    assert run_import(f"unmarked_khz.csv --frequency {option}").status == 0
    np.testing.assert_array_equal(
        read_dataset(Path("out.nc")).frequencies, range(1000, 12001, 1000)
    )


def test_percent_cells_hold_fractions(run_import):
    assert run_import("percent_cells.xlsx").status == 0
    dataset = read_dataset(Path("out.nc"))
    assert (dataset.response, dataset.designs[0].tolist()) == ("absorption", [6, 51.9])
    assert dataset.spectra[0, 0] == pytest.approx(0.2792)


def test_repeat_counter_separates_no_split(run_import):
    assert run_import("repeats.csv").status == 0
    dataset = read_dataset(Path("out.nc"))
    assert (dataset.space.names, len(np.unique(dataset.designs, axis=0))) == (("d", "h"), 8)
    for parts in dataset.splits.values():
        assert (parts.reshape(3, 8) == parts[:8]).all()
