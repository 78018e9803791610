"""`acoubench design`."""

from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness.terminal import print_text

from . import options

app = typer.Typer()


@app.command("design")
def run_design(
    source: Annotated[
        str,
        typer.Argument(
            metavar="STRUCTURE|FILE.py:CLASS|FITTED_MODEL",
            help="A structure or a fitted model, with the structure's options in brackets.",
        ),
    ],
    target: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A curve to match, or up to 20 key points.")
    ] = None,
    bands: Annotated[
        list[str] | None,
        typer.Option(
            "--band",
            metavar="LOW-HIGH:LEVEL",
            help="A lower limit throughout a band, as in 690-760:20. Repeatable.",
        ),
    ] = None,
    fix: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A parameter that is not optimized."),
    ] = None,
    minimize: Annotated[
        str | None,
        typer.Option(metavar="area|mass", help="Minimize this while the target stays met."),
    ] = None,
    solver: options.Solver = None,
    response: Annotated[
        str | None,
        typer.Option(metavar="tl|absorption", help="The response that the target refers to."),
    ] = None,
    model: options.ModelFile = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The target's column, among several curves.")
    ] = None,
    within: Annotated[
        float | None,
        typer.Option(
            metavar="ERROR", help="The mean error that meets a curve; by default 2% of it."
        ),
    ] = None,
    solves: Annotated[
        int | None, typer.Option(metavar="N", help="The maximum number of solver calls, in total.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the search.")] = 0,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the spectrum, plots and CAD here.")
    ] = None,
) -> None:
    """Find a design that meets a target curve, or levels in bands. Exits with 1 if none does."""
    from acoubench.harness.logs import logger
    from acoubench.workflows.design import design
    from acoubench.workflows.design.report.text import format_candidate_table, format_findings

    from .output import print_table

    result = design(
        source,
        target,
        bands=bands or (),
        fix=options.parse_named_values(fix),
        minimize=minimize,
        solver=solver,
        response=response,
        model=model,
        column=column,
        within=within,
        solves=solves,
        seed=seed,
        out=out,
    )
    print_table(*format_candidate_table(result))
    print_text("\n".join(["", *format_findings(result)]))
    for note in result.notes:
        logger.warning(note)
    names = ", ".join(path.name for path in result.files)
    logger.info(f"Wrote {names} in {out}." if out else "For plots and CAD files, add --out DIR.")
    if not result.met:
        raise typer.Exit(1)
