"""Results on standard output. Markup and control characters in them are never interpreted."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from acoubench.harness.terminal import escape_control_characters

REDIRECTED_WIDTH = 200


def create_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = REDIRECTED_WIDTH
    return console


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for name in header:
        table.add_column(_format_cell(name), overflow="fold")
    for row in rows:
        table.add_row(*map(_format_cell, row))
    create_console().print(table)


def _format_cell(value: object) -> str:
    return "" if value is None else escape_control_characters(str(value))
