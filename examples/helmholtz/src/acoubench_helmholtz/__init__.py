"""The plugin's entries. Every acoubench command imports this module, so it imports nothing slow."""

from collections.abc import Iterator
from pathlib import Path

from acoubench import Entry, hookimpl

PACKAGE_DIRECTORY = Path(__file__).parent


@hookimpl
def acoubench_structures() -> Iterator[Entry]:
    summary = "A Helmholtz resonator on the side of a pipe; 4 parameters"
    yield Entry("helmholtz", summary, f"{__name__}.silencer:Silencer")


@hookimpl
def acoubench_models() -> Iterator[Entry]:
    yield Entry("extra-trees", "Extremely randomised trees", f"{__name__}.model:ExtraTrees")


@hookimpl
def acoubench_datasets() -> Iterator[Entry]:
    yield Entry(
        "helmholtz", "600 lossy silencers by 141 frequencies", PACKAGE_DIRECTORY / "helmholtz.toml"
    )


@hookimpl
def acoubench_suites() -> Iterator[Entry]:
    yield Entry(
        "helmholtz",
        "Forward models and inverse design on the silencer",
        PACKAGE_DIRECTORY / "suite.toml",
    )
