import typer

from acoubench.cli.discovery import add_commands

app = typer.Typer(
    name="dataset",
    help="Build, import, describe, verify or export a dataset.",
    no_args_is_help=True,
)
add_commands(app, __name__)
