from typing import Annotated

import typer

from acoubench.harness.terminal import print_text

app = typer.Typer()


@app.command("check")
def check_command(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="An entry, a plugin's package, or FILE.py:Class.")
    ],
    structure: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The structure to check a solver on; or FILE.py:Class."),
    ] = None,
    solver: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The solver to check a structure with; or FILE.py:Class."
        ),
    ] = None,
) -> None:
    """Check that entries conform to their contracts, and show how to fix each failure."""
    from acoubench.workflows.plugin_tools.conformance import iterate_reports

    has_failure = False
    for report in iterate_reports(name, structure=structure, solver=solver):
        print_text(report)
        has_failure |= report.status == "failed"
    raise typer.Exit(has_failure)
