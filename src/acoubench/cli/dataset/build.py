from pathlib import Path
from typing import Annotated

import typer

from acoubench.cli import options
from acoubench.harness.errors import InputError
from acoubench.harness.spec import parse_assignments
from acoubench.harness.terminal import print_text

app = typer.Typer()


@app.command("build")
def build_command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE",
            help="A dataset, a structure, FILE.py:CLASS, a recipe, or a file to rebuild.",
        ),
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE.nc", help="The output file.")] = None,
    size: Annotated[int | None, typer.Option(metavar="N", help="The number of designs.")] = None,
    frequencies: options.Frequencies = None,
    bounds: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LOW:HIGH", help="Another range for a parameter."),
    ] = None,
    solver: options.Solver = None,
    response: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What the spectra hold, such as tl or absorption."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The seed of the designs and splits.")
    ] = None,
    fingerprint: Annotated[
        Path | None, typer.Option(metavar="FILE.npz", help="Write its fingerprint too.")
    ] = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Sample designs and solve them. An interrupted build resumes."""
    from acoubench.datasets.build import build_dataset
    from acoubench.harness.logs import logger

    dataset = build_dataset(
        source,
        out,
        size=size,
        frequencies=frequencies,
        bounds=_parse_bounds(bounds or []),
        solver=solver,
        response=response,
        seed=seed,
        fingerprint=fingerprint,
        jobs=jobs,
        timeout=timeout,
        scheduler=scheduler,
    )
    errors = dataset.recipe.get("failed", {})
    for number, error in errors.items():
        logger.warning(f"Design {number} was left out: {error}")
    logger.info(
        f"{dataset.name}: {len(dataset):,} designs by {len(dataset.frequencies):,} frequencies."
    )
    print_text(dataset.path)
    raise typer.Exit(bool(errors))


def _parse_bounds(assignments: list[str]) -> dict[str, tuple[float, float]]:
    bounds = {}
    for name, text in parse_assignments(assignments, "NAME=LOW:HIGH").items():
        low, colon, high = text.partition(":")
        try:
            bounds[name] = float(low), float(high if colon else low)
        except ValueError:
            raise InputError(
                f"Cannot read the bounds {text!r}. Write {name}=LOW:HIGH, as in {name}=1:1.5."
            ) from None
    return bounds
