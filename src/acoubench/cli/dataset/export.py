from pathlib import Path
from typing import Annotated

import typer

from acoubench.cli.options import DatasetName
from acoubench.harness.terminal import print_text

app = typer.Typer()


@app.command("export")
def export_command(
    dataset: DatasetName,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv, .npz or .nc file; by default NAME.csv."),
    ] = None,
    split: Annotated[str, typer.Option(help="The split whose parts are marked.")] = "main",
    wide: Annotated[bool, typer.Option("--wide", help="In CSV, a column per frequency.")] = False,
) -> None:
    """Write a dataset for MATLAB, a spreadsheet or NumPy."""
    from acoubench.datasets.export import export_dataset

    out = out or Path(f"{Path(dataset).stem}.csv")
    print_text(export_dataset(dataset, out, split=split, wide=wide))
