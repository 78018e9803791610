"""`acoubench dataset import`."""

from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness.logs import logger
from acoubench.harness.terminal import format_command

app = typer.Typer()


@app.command("import")
def import_command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Tables, .xlsx, .mat, .npz, .nc, or a directory."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE.nc", help="The dataset to write.")],
    parameters: Annotated[
        str | None, typer.Option(metavar="A,B", help="The columns that are parameters.")
    ] = None,
    frequency: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN|FILE", help="The frequencies; START:STOP:STEP in Hz; or their unit."
        ),
    ] = None,
    response: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The response, such as TL or absorption.")
    ] = None,
    flip_sign: Annotated[
        bool, typer.Option("--flip-sign", help="Reverse a response that is mostly negative.")
    ] = False,
    drop_incomplete: Annotated[
        bool, typer.Option("--drop-incomplete", help="Leave out designs that lack values.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the splits.")] = 0,
) -> None:
    """Make a dataset of your own sweep, or join several."""
    from acoubench.cli.output import print_table
    from acoubench.datasets.display import summarize_import
    from acoubench.datasets.importers.importer import import_dataset

    dataset = import_dataset(
        *files,
        out=out,
        parameters=parameters,
        frequency=frequency,
        response=response,
        flip_sign=flip_sign,
        drop_incomplete=drop_incomplete,
        seed=seed,
    )
    print_table(["", ""], summarize_import(dataset))
    command = format_command("acoubench", "run", "quick", "--dataset", out)
    logger.info(f"Wrote {out}. Rank the models on it with: {command}")
