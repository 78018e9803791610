from pathlib import Path
from typing import Annotated

import typer

from . import options

app = typer.Typer()


@app.command("leaderboard", epilog="To add a submission to DIR: acoubench verify FILE --out DIR")
def leaderboard_command(
    directories: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Directories of results.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write DIR/leaderboard; by default in the first DIR."),
    ] = None,
    published: options.Published = True,
) -> None:
    """Rank the results in some directories, and write the site and tables."""
    from acoubench.harness.logs import logger
    from acoubench.workflows.leaderboard.build import build_leaderboard

    from .output import create_console

    leaderboard = build_leaderboard(*directories, out=out, published=published)
    leaderboard.print(create_console())
    logger.info(f"Leaderboard: {leaderboard.directory / 'index.html'}")
