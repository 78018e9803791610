from typing import Annotated

import typer

from acoubench.cli.options import DatasetName, Solver
from acoubench.harness.terminal import print_text

app = typer.Typer()


@app.command("verify")
def verify_command(
    dataset: DatasetName,
    sample: Annotated[int, typer.Option(metavar="N", min=0, help="Designs to solve again.")] = 8,
    solver: Solver = None,
) -> None:
    """Check a dataset's hash and splits, and solve a sample of it again."""
    from acoubench.datasets.verification import verify_dataset

    print_text("\n".join(verify_dataset(dataset, sample, solver)))
