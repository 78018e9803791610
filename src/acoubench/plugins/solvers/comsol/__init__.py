"""COMSOL, through MPh: a structure made from the user's model, and a solver that drives it."""

from collections.abc import Iterator

from acoubench.harness.hooks import Entry, hookimpl

from .installation import get_unavailable_reason


@hookimpl
def acoubench_structures() -> Iterator[Entry]:
    # It needs no COMSOL, so that designs can be sampled here and solved on another machine.
    yield Entry(
        "comsol",
        "Your own COMSOL model, described in a TOML file: comsol[config=FILE]",
        "acoubench.plugins.structures.comsol:ComsolStructure",
    )


@hookimpl
def acoubench_solvers() -> Iterator[Entry]:
    yield Entry(
        "comsol",
        "Your COMSOL model of any structure, driven through MPh: comsol[config=FILE]",
        f"{__name__}.solver:Comsol",
        solves="quantities",
        unavailable=get_unavailable_reason,
    )
