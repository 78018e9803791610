from pathlib import Path
from typing import Annotated

import typer

from acoubench.harness.terminal import format_command, print_text

app = typer.Typer()


@app.command("new")
def new_command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The entry's name, as in my-model.")],
    kind: Annotated[
        str, typer.Option(metavar="model|solver|structure|task", help="The kind of the entry.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The package's directory; by default NAME.")
    ] = None,
) -> None:
    """Write a working plugin package, with its tests."""
    from acoubench.harness.logs import logger
    from acoubench.workflows.plugin_tools.scaffold import new_plugin

    directory = new_plugin(name, kind, out)
    print_text(directory)
    install_command = format_command("pip", "install", "-e", directory.absolute())
    check_command = format_command("acoubench", "plugin", "check", name)
    logger.info(f"Next:\n  {install_command}\n  {check_command}")
