"""The command line: a thin module for each command, over the public API.

Each module has a Typer `app`, and defers slow imports to its command, so that `--help` is fast.
"""

import atexit
import gc
import sys

import typer

from acoubench.harness.errors import InputError
from acoubench.harness.terminal import escape_unencodable_output, print_text

from .discovery import add_commands

app = typer.Typer(
    help="The benchmark for machine learning on acoustic metamaterials.",
    epilog="Start with: acoubench run quick",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
add_commands(app, __name__)


def _print_version(requested: bool) -> None:
    if requested:
        from importlib.metadata import version

        print_text(f"acoubench {version('acoubench')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 on success, 1 if a job failed or a target is unmet, and 2 on invalid input."""
    # Imports dominate a short command, and the garbage collector would scan their objects often.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    escape_unencodable_output(sys.stdout)
    escape_unencodable_output(sys.stderr)
    try:
        app(arguments, prog_name="acoubench")
    except (InputError, OSError) as error:
        print_text(f"Error: {error}", err=True)
        sys.exit(2)
