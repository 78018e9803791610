"""The built-in datasets: a recipe each, and beside it the dataset or its fingerprint."""

from collections.abc import Iterator
from pathlib import Path

from acoubench.harness.hooks import Entry, hookimpl

DATASETS = {
    "ring-maze": "1,000 lossless mazes by 321 frequencies, from finite elements",
    "ring-maze-lossy": "The same mazes with thermoviscous losses",
    "ring-maze-reference": "Converged maze spectra, to score solvers against",
    "plate-stack": "30,000 four-layer stacks by 1,000 frequencies; built on first use",
    "plate-stack-mini": "600 four-layer stacks by 1,000 frequencies",
    "plate-stack-reference": "Converged stack spectra, to score solvers against",
}


@hookimpl
def acoubench_datasets() -> Iterator[Entry]:
    for name, summary in DATASETS.items():
        yield Entry(name, summary, Path(__file__).with_name(f"{name}.toml"))
