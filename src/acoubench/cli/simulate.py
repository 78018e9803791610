import sys
from pathlib import Path
from typing import Annotated

import typer

from . import options

app = typer.Typer()


@app.command("simulate")
def simulate_command(
    structure: Annotated[
        str, typer.Argument(help="A structure or FILE.py:CLASS, with any options in brackets.")
    ],
    solver: options.Solver = None,
    response: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="tl, absorption, reflection, transmission, or a plugin's own."
        ),
    ] = None,
    values: options.Set = None,
    designs: options.Designs = None,
    frequencies: options.Frequencies = None,
    out: options.SpectraOut = None,
    plot: options.Plot = None,
    modes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the mode shapes, and list the eigenfrequencies."),
    ] = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = None,
) -> None:
    """Solve a design, or a table of designs, for transmission loss or another response."""
    from acoubench.harness.logs import logger
    from acoubench.harness.terminal import print_text
    from acoubench.workflows.simulate import simulate

    result = simulate(
        structure,
        options.parse_named_values(values),
        designs=designs,
        solver=solver,
        response=response,
        frequencies=frequencies,
        out=out,
        plot=plot,
        modes=modes,
        jobs=jobs,
        timeout=timeout,
    )
    if not (out or plot or modes):
        result.write_csv(sys.stdout)
    for part_number, eigenfrequencies in enumerate(result.eigenfrequencies, 1):
        listed = ", ".join(f"{frequency:.2f}" for frequency in eigenfrequencies)
        print_text(f"Eigenfrequencies of part {part_number}: {listed} Hz")
    if len(result) == 1:
        quantities = result.space.to_mapping(result.designs[0]) | result.measures[0]
        logger.info(", ".join(f"{name}={value:g}" for name, value in quantities.items()))
    for row_number, error in result.errors.items():
        logger.error(f"Row {row_number} was not solved: {error}")
    requested_count = len(result) + len(result.errors)
    written = "".join(f" Wrote {path}." for path in (out, plot, modes) if path)
    logger.info(f"Solved {len(result)} of {requested_count} with {result.solver}.{written}")
    raise typer.Exit(bool(result.errors))
