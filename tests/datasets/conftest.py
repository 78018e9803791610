from pathlib import Path

import pytest

import acoubench
from acoubench.datasets.registered import RegisteredDataset

RECIPE = 'structure = "ring-maze"\nsolver = "tmm"\nsize = 40\nfrequencies = "100:1700:50"\n'

SIMULATOR_SOURCE = """
from pathlib import Path

import numpy as np

import acoubench

Path(__file__).with_name("imported").touch()


def compute(design, wavelengths):
    return design["depth"] / 20 * np.exp(-(((wavelengths - design["centre"]) / 60) ** 2))


film = acoubench.FunctionStructure(
    compute,
    acoubench.DesignSpace(
        (
            acoubench.Parameter("centre", 450, 650, "nm"),
            acoubench.Parameter("depth", 1, 10, "nm", levels=(1, 2, 10)),
        )
    ),
    np.arange(400.0, 701, 10),
    response=acoubench.Response("reflectance", low=0, high=1),
    axis=acoubench.Axis("wavelength", "nm"),
)
"""


@pytest.fixture
def recipe_path(tmp_path):
    (path := tmp_path / "mine.toml").write_text(RECIPE)
    return path


@pytest.fixture
def published(recipe_path, tmp_path, monkeypatch):
    """A registered dataset that ships only its fingerprint, and a build of it."""
    fingerprint_path = recipe_path.with_suffix(".fingerprint.npz")
    dataset = acoubench.build_dataset(
        recipe_path, tmp_path / "first.nc", fingerprint=fingerprint_path
    )
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path / "home"))
    return RegisteredDataset("first", recipe_path), dataset


@pytest.fixture
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(40))


@pytest.fixture
def simulator_path(tmp_path):
    """A file-based structure `film`. Importing it creates the file `imported` beside it."""
    path = Path(tmp_path, "project", "optics.py")
    path.parent.mkdir()
    path.write_text(SIMULATOR_SOURCE)
    return path
