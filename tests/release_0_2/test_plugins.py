"""The example plugin of 0.2.0, and the packages that its `plugin new` wrote, still conform."""

import os
import subprocess
import sys
from pathlib import Path

import acoubench

DIRECTORY = Path(__file__).parent
PACKAGES = ["released-model", "released-solver", "released-structure", "helmholtz"]


def test_released_plugins_conform(tmp_path):
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--target", tmp_path]
    plugins = sorted((DIRECTORY / "plugins").iterdir())
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *plugins], check=True)
    program = f"import acoubench\nfor p in {PACKAGES}: acoubench.assert_conforms('acoubench-' + p)"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)


def test_released_names_are_public():
    assert set((DIRECTORY / "public_names.txt").read_text().split()) <= set(acoubench.__all__)
