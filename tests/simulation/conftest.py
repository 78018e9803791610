import pytest

USER_CODE = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import acoubench
from acoubench.plugins.descriptions.duct_network import Circle, Duct, DuctNetwork

SPACE = acoubench.DesignSpace((acoubench.Parameter("length", 100, 400),))
Path(__file__).with_name("executed").touch()


@dataclass(frozen=True)
class Pipe(acoubench.Structure):
    losses: bool = False
    space = SPACE
    frequencies = np.array([100.0, 200.0])

    def duct_network(self, design):
        section = Circle(0.01)
        return DuctNetwork(Duct(design["length"] / 1000, section), section, section, self.losses)


class Length(acoubench.Solver):
    solves = "duct_network"

    def solve(self, description, frequencies):
        return description.path.length + 0 * frequencies


class Undeclared(Length):
    solves = None


def compute_reflectance(design, wavelengths):
    return design["length"] / wavelengths


film = acoubench.FunctionStructure(
    compute_reflectance,
    SPACE,
    [400, 800],
    response=acoubench.Response("reflectance", low=0, high=1),
    axis=acoubench.Axis("wavelength", "nm"),
)
"""


@pytest.fixture
def user_file(tmp_path, monkeypatch):
    """`user.py` in the working directory. Executing it creates the file `executed`."""
    monkeypatch.chdir(tmp_path)
    path = tmp_path.resolve() / "user.py"
    path.write_text(USER_CODE, encoding="utf-8")
    return path
