"""Write the content of `stored.zip` in the working directory. It needs acoubench 0.2.0."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import acoubench

SUITE = """
protocol = "quick"
dataset = "maze.nc"

[[table]]
baseline = "mean"
models = [
    "mean",
    "nearest-neighbours",
    "gaussian-process",
    "mlp[depth=1,steps=30,width=8]",
    "cnn[depth=1,steps=30,width=4]",
    "pps-net[depth=1,steps=30,width=8]",
    "resonance-net[depth=1,poles=2,steps=30,width=8]",
    "model.py:Median",
]

[[table]]
assistant = "tmm"
models = ["solver-only"]

[[table]]
task = "inverse"
targets = 2
models = ["nearest-design"]

[[table]]
task = "solvers"
designs = 2
models = ["tmm"]

[[table]]
dataset = "absorber.nc"
split = "main"
models = ["nearest-neighbours"]

[[table]]
dataset = "ring-maze"
models = ["mean"]
"""
MODEL = """import numpy as np

import acoubench


class Median(acoubench.ForwardModel):
    def fit(self, training):
        self.spectrum = np.median(training.train.spectra, axis=0)

    def predict(self, designs):
        return np.tile(self.spectrum, (len(designs), 1))
"""


def import_absorber():
    designs = np.random.default_rng(0).uniform([10, 1], [60, 3], (12, 2)).round(2)
    table = pd.DataFrame(designs, columns=["depth (mm)", "radius (mm)"])
    table = table.merge(pd.Series(range(200, 1400, 100), name="freq (Hz)"), how="cross")
    depth, radius, frequency = table.to_numpy().T
    table["absorption"] = 1 / (1 + (frequency * depth**0.5 / (2000 * radius) - 1) ** 2)
    table.to_csv("absorber.csv", index=False)
    acoubench.import_dataset("absorber.csv", out="absorber.nc")
    Path("absorber.csv").unlink()


def describe_dataset(path):
    dataset = acoubench.load_dataset(path)
    return {
        "content_hash": dataset.content_hash,
        "parameters": dataset.space.names,
        "response": [dataset.response, dataset.unit],
        "solver": [dataset.structure, dataset.solver],
        "splits": {name: parts.tolist() for name, parts in dataset.splits.items()},
        "design": dataset.designs[3].tolist(),
        "spectrum": dataset.spectra[3].tolist(),
    }


def describe_model(path):
    model = acoubench.load_model(path, "model.py:Median")
    design = model.training_designs[:2].mean(axis=0, keepdims=True)
    return {"design": design[0].tolist(), "spectrum": model.predict(design)[0, ::8].tolist()}


if __name__ == "__main__":
    acoubench.build_dataset(
        "ring-maze", "maze.nc", size=30, solver="tmm", frequencies="100:1700:50"
    )
    import_absorber()
    Path("suite.toml").write_text(SUITE)
    Path("model.py").write_text(MODEL)
    run = acoubench.run("suite.toml", out="results", published=False, jobs=1)
    assert not run.failures
    acoubench.submit(
        "results", "submission.zip", models=["mean", "model.py:Median", "nearest-design"]
    )
    expected = {
        "datasets": {name: describe_dataset(name) for name in ("maze.nc", "absorber.nc")},
        "models": {
            path.as_posix(): describe_model(path)
            for path in sorted(Path("results").rglob("model.safetensors"))
        },
    }
    Path("expected.json").write_text(json.dumps(expected))
