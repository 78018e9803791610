"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness.errors import InputError
from acoubench.harness.spec import parse_assignments

DatasetName = Annotated[str, typer.Argument(metavar="NAME|FILE.nc", help="A dataset.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Worker processes; by default one for each core.")
]
Timeout = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Kill a job that runs longer than this.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this dask scheduler.")
]
Published = Annotated[
    bool, typer.Option(help="Rank the entries among the published results of the same tables.")
]
Solver = Annotated[
    str | None, typer.Option(metavar="S", help="A solver, with any options in brackets.")
]
Frequencies = Annotated[
    str | None, typer.Option(metavar="START:STOP:STEP", help="Another frequency grid, in Hz.")
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="A parameter. Repeatable; the rest take their defaults."
    ),
]
Designs = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table with a column for each parameter.")
]
ModelFile = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="FILE.py:CLASS", help="The class of a model that was fitted from a file."
    ),
]
SpectraOut = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv|FILE.nc", help="Write here, and not to standard output."),
]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the spectra, as .png, .pdf or .svg.")
]


def parse_named_values(items: Iterable[str] | None) -> dict[str, float]:
    """Parse the `NAME=VALUE` items of a repeated option."""
    texts = parse_assignments(items or (), "NAME=VALUE")
    return {name: _parse_number(name, text) for name, text in texts.items()}


def _parse_number(name: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        if "=" in text:
            raise InputError(
                f"Cannot read {name}={text}. Repeat the option for each name."
            ) from None
        raise InputError(f"{name} must be a plain number, such as 1.5, not {text!r}.") from None
