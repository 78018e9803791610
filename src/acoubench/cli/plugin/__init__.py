import typer

from acoubench.cli.discovery import add_commands

app = typer.Typer(
    name="plugin", help="Create a plugin package, or check its entries.", no_args_is_help=True
)
add_commands(app, __name__)
