import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import acoubench
from acoubench import Axis, FunctionStructure, Parameter, Tolerances

COARSE_MAZE = "ring-maze --solver tmm --size 12 --frequencies 100:1700:100"


def test_options_override_size_grid_bounds_and_solver(command):
    line = "dataset build ring-maze --size 8 --frequencies 200:400:100 --bounds d=1:1.1"
    assert command(f"{line} --solver tmm --out mine.nc").status == 0
    mine = acoubench.load_dataset("mine.nc")
    assert mine.spectra.shape == (8, 3)
    assert 1 <= mine.designs[:, 0].min() < mine.designs[:, 0].max() <= 1.1
    assert (mine.version, mine.label_error, mine.solver) == (None, None, "tmm")
    assert mine.tolerances == Tolerances()
    assert command("dataset verify mine.nc").status == 0
    assert acoubench.build_dataset("mine.nc", "again.nc").identity == mine.identity
    assert acoubench.build_dataset(mine, "from-object.nc").identity == mine.identity


def test_workers_give_the_same_content_as_this_process(recipe_path, tmp_path):
    in_process = acoubench.build_dataset(recipe_path, tmp_path / "a.nc", size=12)
    in_workers = acoubench.build_dataset(
        recipe_path, tmp_path / "b.nc", size=12, jobs=2, timeout=600
    )
    assert in_process.content_hash == in_workers.content_hash


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("ring-mace --out a.nc", "Did you mean ring-maze"),
        ("ring-maze --size 10", "--out"),
        ("ring-maze --size 1 --out a.nc", "size"),
        ("ring-maze --size 9000000 --out a.nc", "past the limit"),
        ("ring-maze --bounds r3=4:5 --out a.nc", "Did you mean R3"),
        ("ring-maze --bounds d=2:1 --out a.nc", "Swap"),
        ("ring-maze --bounds d=1-2 --out a.nc", "d=LOW:HIGH"),
        ("ring-maze --bounds d=1: --out a.nc", "d=LOW:HIGH"),
        ("ring-maze --size 8 --out a.nc --fingerprint a.nc", ".npz"),
        ("ring-maze --bounds d=20:30 --out a.nc", "feasible designs"),
        ("ring-maze --solver modal --out a.nc", "does not serve"),
        ("ring-maze --response reflection --out a.nc", "one real response. Choose from: tl, abs"),
        ("ring-maze --response absorbtion --out a.nc", "Did you mean absorption"),
        (f"{COARSE_MAZE} --response absorption --out a.nc", "ring-maze[losses=true]"),
        ("missing.py:Film --out a.nc", "no file missing.py"),
    ],
)
def test_bad_request_is_explained(command, options, message):
    result = command(f"dataset build {options}")
    assert result.status == 2
    assert message in result.err


def test_build_never_overwrites_its_source(command):
    command(f"dataset build {COARSE_MAZE} --out mine.nc")
    original = Path("mine.nc").read_bytes()
    result = command("dataset build mine.nc --size 5 --out ./mine.nc")
    assert (result.status, Path("mine.nc").read_bytes()) == (2, original)
    assert "would overwrite the input" in result.err
    with pytest.raises(acoubench.InputError, match="would overwrite the input"):
        acoubench.build_dataset(acoubench.load_dataset("mine.nc"), "mine.nc", size=5)


def test_absorption_dataset_has_its_own_unit_and_tolerances(command):
    line = "ring-maze-lossy --solver tmm --size 12 --frequencies 100:1700:100"
    assert command(f"dataset build {line} --response absorption --out a.nc").status == 0
    dataset = acoubench.load_dataset("a.nc")
    assert (dataset.response, dataset.unit, dataset.label_error) == ("absorption", "1", None)
    assert 0 <= dataset.spectra.min() < 0.1 < dataset.spectra.max() <= 1
    assert dataset.tolerances.bandwidth_levels == (0.5, 0.8)
    assert acoubench.build_dataset("a.nc", "again.nc").identity == dataset.identity
    assert acoubench.build_dataset("a.nc", "tl.nc", response="tl").tolerances == Tolerances()


def test_recipe_tolerances_override_only_the_fields_that_they_set(recipe_path, tmp_path):
    text = recipe_path.read_text().replace("ring-maze", "ring-maze[losses=true]")
    recipe_path.write_text(f'{text}response = "absorption"\ntolerances.peak_window = 7')
    tolerances = acoubench.build_dataset(recipe_path, tmp_path / "a.nc", size=6).tolerances
    assert (tolerances.peak_window, tolerances.peak_prominence) == (7, 0.1)


def test_parameter_without_effect_separates_no_split(tmp_path):
    space = [Parameter("a", 1, 20, step=1), Parameter("unused", 0, 1)]
    structure = FunctionStructure(lambda design, grid: design["a"] * grid, space, [1, 2])
    dataset = acoubench.build_dataset(structure, tmp_path / "a.nc", size=100)
    for parts in dataset.splits.values():
        assert len(set(zip(dataset.designs[:, 0], parts, strict=True))) == 20


def test_recipe_names_a_file_based_structure_relative_to_itself(command, simulator_path):
    simulator_path.with_name("recipe.toml").write_text('structure = "optics.py:film"\nsize = 30')
    assert command("dataset build project/recipe.toml --out film.nc").status == 0
    dataset = acoubench.load_dataset("film.nc")
    assert (dataset.response, dataset.axis) == ("reflectance", Axis("wavelength", "nm"))
    assert dataset.tolerances.peak_prominence < 0.1
    assert acoubench.dataset_info(dataset)["frequencies"] == "31, from 400 to 700 nm"
    designs = acoubench.sample_designs("project/optics.py:film", "sweep.txt", size=30)
    np.testing.assert_array_equal(designs, dataset.designs)


def test_stored_dataset_runs_a_python_file_only_if_the_user_names_it(command, simulator_path):
    """The script has its own process, because naming a file trusts it until the process ends."""
    name = f"{simulator_path}:film"
    acoubench.build_dataset(name, "film.nc", size=12)
    (marker := simulator_path.with_name("imported")).unlink()
    script = """
import acoubench, sys
from pathlib import Path

dataset = acoubench.load_dataset("film.nc")
assert "No design was solved" in acoubench.verify_dataset(dataset)[-1]
acoubench.sample_designs(dataset, "sweep.txt", size=3)
assert acoubench.Dataset.from_xarray(dataset.to_xarray().isel(frequency=[0, 1])).structure is None
try:
    acoubench.build_dataset("film.nc", "again.nc")
except acoubench.InputError as error:
    assert "ACOUBENCH_TRUST" in str(error)
assert not Path("again.nc").exists() and not Path(sys.argv[2]).exists()

assert "agree within" in acoubench.verify_dataset(dataset, solver=sys.argv[1])[-1]
again = acoubench.build_dataset("film.nc", "again.nc", solver=sys.argv[1])
assert again.identity == dataset.identity
"""
    subprocess.run([sys.executable, "-c", script, name, marker], check=True)
