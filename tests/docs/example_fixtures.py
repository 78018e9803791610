"""The files that the manual assumes. Each is created when a command first names it."""

import json
import os
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd

import acoubench
from acoubench.harness import registry

from .pages import ROOT, Page


def create_named_files(words):
    for previous, word in zip(["", *words], words, strict=False):
        name = word.partition(":")[0]
        if name in FILE_FACTORIES and previous != "--out" and not Path(name).exists():
            FILE_FACTORIES[name](Path(name))


def install_plugin(directory, monkeypatch):
    """Simulate `pip install -e`. The tests of the plugin tools run pip itself."""
    project = tomllib.loads((directory / "pyproject.toml").read_text())["project"]
    dist_info = Path("site", f"{project['name'].replace('-', '_')}-0.dist-info").absolute()
    dist_info.mkdir(parents=True)
    (dist_info / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0\n")
    points = (
        f"{name} = {module}\n" for name, module in project["entry-points"]["acoubench"].items()
    )
    (dist_info / "entry_points.txt").write_text("".join(["[acoubench]\n", *points]))
    monkeypatch.syspath_prepend(dist_info.parent)
    source_directory = directory / "src" if (directory / "src").is_dir() else directory
    monkeypatch.syspath_prepend(source_directory.absolute())
    registry._discover_listings.cache_clear()


def install_fake_comsol(monkeypatch):
    """Put the fake `mph` package on the path, with a model of each structure on the page."""
    Path("comsol.exe" if os.name == "nt" else "comsol").touch(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.syspath_prepend(ROOT / "tests/plugins/solvers/comsol/fake_mph")
    models = {"muffler": ["length", "radius", "baffles"], "maze": ["R3", "d", "tw", "lE"]}
    for name, parameters in models.items():
        model = {"parameters": dict.fromkeys(parameters, "1"), "chamber": parameters[:2]}
        model |= {"studies": ["Study 1"], "steps": ["Frequency"]}
        Path(f"{name}.mph").write_text(json.dumps(model))


def _write_sweep(path):
    """Expansion chambers, by their closed form. Each file name has its own."""
    designs = np.random.default_rng(list(path.name.encode())).uniform([20, 20], [90, 40], (20, 2))
    table = pd.DataFrame(designs, columns=["radius (mm)", "length (mm)"])
    table = table.merge(pd.Series(range(100, 3600, 100), name="freq (Hz)"), how="cross")
    radius, length, frequency = table.to_numpy().T
    ratio, sine = (radius / 10) ** 2, np.sin(2 * np.pi * frequency * length / 343e3)
    table["TL (dB)"] = 10 * np.log10(1 + ((ratio - 1 / ratio) * sine / 2) ** 2)
    table.to_csv(path, index=False)


def _write_dataset(path):
    create_named_files(["sweep.csv"])
    acoubench.import_dataset("sweep.csv", out=path)


def _write_fitted_model(path):
    _write_dataset(Path("fitted.nc"))
    run = acoubench.run("quick", dataset="fitted.nc", models=["mlp"], split="main", out="fitted")
    path.parent.mkdir(parents=True)
    shutil.copy(run.rows[0].path.with_name(path.name), path)


def _write_tutorial_model(path):
    blocks = Page(ROOT / "docs/your-model.md").blocks
    path.write_text(next(block.text for block in blocks if block.file == path.name))


def _run_tutorial_model(path):
    create_named_files(["my_model.py"])
    acoubench.run("quick", models=["my_model.py:MyModel"], dataset="ring-maze", out=path)


def _write_predictions(path):
    table = pd.read_csv("maze.csv").query("split == 'test'")
    table.iloc[:, -321:] += 1
    table.to_csv(path, index=False)


def _write_recording(path):
    """Record an empty tube with the page's microphones, and two terminations."""
    frequencies, positions = np.arange(100, 1000, 50), np.array([-385, -300, 800, 885])
    waves = np.exp(-2j * np.pi * np.outer(positions, frequencies) / 343e3)
    columns = {"frequency_hz": frequencies}
    for load, reflection in {"a": 0.1, "b": 0.8}.items():
        pressures = waves + reflection / waves
        columns |= {f"H{n}{load}": p / pressures[0] for n, p in enumerate(pressures, 1)}
    pd.DataFrame(columns).to_csv(path, index=False)


FILE_FACTORIES = {
    "acoubench-results": _run_tutorial_model,
    "curve.csv": lambda path: path.write_text("frequency_hz,tl_db\n200,25\n500,45\n900,60\n"),
    "designs.csv": lambda path: path.write_text("d,R3,tw,lE\n1.1,4.5,1,2\n1.4,5,0.9,1.5\n"),
    "my_model.py": _write_tutorial_model,
    "new-sweep.txt": _write_sweep,
    "new.txt": _write_sweep,
    "old.nc": _write_dataset,
    "other-results": lambda path: acoubench.run("quick", models=["mean"], out=path),
    "path/to/model.safetensors": _write_fitted_model,
    "predictions.csv": _write_predictions,
    "stack.csv": _write_recording,
    "sweep.csv": _write_sweep,
}
