"""What this plugin offers. Every acoubench command imports it, so keep heavy imports out."""

from pathlib import Path

from acoubench import Entry, hookimpl

HERE = Path(__file__).parent


@hookimpl
def acoubench_structures():
    yield Entry("released-structure", "An expansion chamber in a pipe", f"{__name__}.structure:ReleasedStructure")


@hookimpl
def acoubench_datasets():
    yield Entry("released-structure", "600 expansion chambers", HERE / "dataset.toml")


@hookimpl
def acoubench_suites():
    yield Entry("released-structure", "Forward models on the expansion chamber", HERE / "suite.toml")
