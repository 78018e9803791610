import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from acoubench import (
    Dataset,
    DesignSpace,
    InputError,
    Parameter,
    build_dataset,
    import_dataset,
    simulate,
)
from acoubench.cli import main
from acoubench.datasets.sampling import sample_designs, write_parameter_file
from acoubench.datasets.storage import write_dataset


@pytest.fixture(autouse=True)
def _use_empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read_sweep(path):
    lists = re.findall(r'"(.*)"', Path(path).read_text())
    return np.array([values.split(",") for values in lists], float).T


def test_parameter_file_has_a_line_for_each_parameter():
    space = DesignSpace((Parameter("d", 0, 2), Parameter("n", 1, 9, unit="")))
    write_parameter_file(space, [[0.1 + 0.2, 3], [1.25, 8]], "sweep.txt")
    assert Path("sweep.txt").read_text() == 'd "0.3, 1.25" [mm]\nn "3, 8" []\n'


def test_parameter_file_aligns_columns_by_name():
    space = DesignSpace((Parameter("d", 0, 2), Parameter("n", 1, 9, unit="")))
    write_parameter_file(space, {"n": [3, 8], "d": [1, 2]}, "sweep.txt")
    assert read_sweep("sweep.txt").tolist() == [[1, 3], [2, 8]]


def test_sampling_never_overwrites_its_source(maze):
    shutil.copyfile(maze.path, "old.nc")
    Path("sweep.txt").hardlink_to("old.nc")
    with pytest.raises(InputError, match="would overwrite the input"):
        sample_designs("old.nc", "sweep.txt", size=3)


@pytest.mark.parametrize(("name", "unit"), [("wall width", "mm"), ("d", 'mm]\nx "1')])
def test_name_that_would_be_misread_is_refused(name, unit):
    with pytest.raises(InputError, match="cannot hold"):
        write_parameter_file(DesignSpace((Parameter(name, 0, 1, unit),)), [[1]], "sweep.txt")


def test_recipe_gives_the_designs_of_its_build_and_dataset_gives_new_designs():
    Path("recipe.toml").write_text(
        'structure = "ring-maze"\nsolver = "tmm"\nseed = 4\nfrequencies = "100,200"\n'
        "bounds = { R3 = [1.5, 3.5] }"
    )
    built = build_dataset("recipe.toml", "old.nc", size=20)
    with pytest.raises(SystemExit, match="0"):
        main(["dataset", "sample", "recipe.toml", "--size", "20", "--out", "sweep.txt"])
    np.testing.assert_allclose(read_sweep("sweep.txt"), built.designs, rtol=1e-11)

    new = sample_designs("old.nc", "sweep.txt", size=50, seed=4)
    assert ((new >= built.space.low) & (new <= built.space.high)).all()
    assert (new[:, 1] > new[:, 0] + new[:, 2]).all()
    assert np.abs(new[:, None] - built.designs).max(axis=2).min() > 1e-3


def test_solved_sweep_joins_the_dataset_that_it_was_sampled_from():
    grid = {"solver": "tmm", "frequencies": "100:1000:100"}
    old = build_dataset("ring-maze", "old.nc", size=20, **grid)
    sample_designs("old.nc", "sweep.txt", size=10)
    new = simulate("ring-maze", designs=read_sweep("sweep.txt"), **grid).dataset
    rows = [
        [*design, frequency, tl]
        for design, spectrum in zip(new.designs, new.spectra, strict=True)
        for frequency, tl in zip(new.frequencies, spectrum, strict=True)
    ]
    names = ["d (mm)", "R3 (mm)", "tw (mm)", "lE (mm)", "freq (Hz)", "TL (dB)"]
    header = "Model:    maze.mph\n" + "".join(f"{name:25}" for name in names)
    np.savetxt("new.txt", rows, "%-24.15g", header=header, comments="% ")

    joined = import_dataset(Path("old.nc"), Path("new.txt"), out=Path("all.nc"))
    assert joined.space.names == old.space.names
    np.testing.assert_allclose(joined.designs, np.vstack([old.designs, new.designs]))
    np.testing.assert_allclose(joined.spectra, np.vstack([old.spectra, new.spectra]), rtol=1e-6)


def test_only_the_missing_points_of_a_grid_are_sampled():
    space = DesignSpace((Parameter("n", 1, 30, "", step=1), Parameter("h", 1, 4, levels=(1, 4))))
    grid = np.array([[n, h] for n in range(1, 31) for h in (1, 4)], float)
    old = Dataset("old", space, np.array([100.0]), grid[3:], np.zeros((57, 1), np.float32))
    write_dataset(old, Path("old.nc"))
    assert sorted(sample_designs("old.nc", "sweep.txt", size=3).tolist()) == grid[:3].tolist()
    with pytest.raises(InputError, match="only 3 of 4"):
        sample_designs("old.nc", "sweep.txt", size=4)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"size": 0}, "from 1 to 100,000"),
        ({"size": 10**9}, "from 1 to 100,000"),
        ({"seed": -1}, "0 or more"),
        ({"out": "sweep.csv"}, "End its name in .txt"),
        ({"out": "notes.txt"}, "exists"),
        ({"source": "ring-mase"}, "Did you mean ring-maze"),
    ],
)
def test_bad_input_is_refused(overrides, message):
    Path("notes.txt").write_text("mine")
    with pytest.raises(InputError, match=message):
        sample_designs(**{"source": "ring-maze", "out": "sweep.txt", "size": 2} | overrides)
    assert Path("notes.txt").read_text() == "mine"
