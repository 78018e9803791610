from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness.terminal import print_text

app = typer.Typer()


@app.command("sample")
def sample_command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE",
            help="A structure, FILE.py:CLASS, a recipe, or a dataset file to add new designs to.",
        ),
    ],
    size: Annotated[int, typer.Option(metavar="N", help="The number of designs.")],
    out: Annotated[Path, typer.Option(metavar="FILE.txt", help="The output file.")],
    seed: Annotated[int | None, typer.Option(metavar="N", help="The seed of the designs.")] = None,
) -> None:
    """Write designs as a parameter file, for a COMSOL sweep on another machine."""
    from acoubench.datasets.sampling import sample_designs
    from acoubench.harness.logs import logger

    sample_designs(source, out, size=size, seed=seed)
    logger.info(
        f"{size:,} designs. In the study's Parametric Sweep, choose Specified combinations, "
        "then Load from File."
    )
    print_text(out)
