"""The tables in a terminal, in as many columns as fit."""

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from . import notes
from .cells import format_ranking, to_single_line
from .table import RankingTable, Row

COLUMN_GAP = 2
MODEL_COLUMN_INDEX = 1
MIN_COLUMN_COUNT = 4  # rank, model, primary score and interval


def print_tables(tables: list[RankingTable], read_errors: list[str], console: Console) -> None:
    for table in tables:
        _print_table(table, console)
    for message in read_errors:
        console.print(Text(to_single_line(message), "yellow"), soft_wrap=True)


def _print_table(table: RankingTable, console: Console) -> None:
    header, *lines = format_ranking(
        table, table.headline, notes.get_flagged_models(table, table.headline)
    )
    header = [label.replace(" ", "\n", 1) for label in header]
    widths = _fit_column_widths([header, *lines], console.width)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for index, width in enumerate(widths):
        grid.add_column(
            Text(header[index]),
            justify="left" if index == MODEL_COLUMN_INDEX else "right",
            width=width,
            overflow="fold",
        )
    for row, line in zip(table.rows, lines, strict=True):
        grid.add_row(*map(Text, line[: len(widths)]), style=_get_row_style(row))
    console.print(Text(to_single_line(table.title), "bold"))
    console.print(Text(to_single_line(notes.format_conditions(table)), "dim"))
    console.print(grid)
    visible_columns = table.headline[: len(widths) - MIN_COLUMN_COUNT + 1]
    for note in notes.list_warnings(table, table.headline) + notes.list_caveats(visible_columns):
        console.print(Text(to_single_line(note), "yellow"))
    console.print()


def _get_row_style(row: Row) -> str | None:
    if row.published:
        return "dim"
    return "bold" if row.rank == 1 else None if row.rank else "red"


def _fit_column_widths(lines: list[list[str]], available_width: int) -> list[int]:
    """Drop columns from the right, and only then wrap the names."""
    widths = [
        max(cell_len(part) for text in column for part in text.split("\n"))
        for column in zip(*lines, strict=True)
    ]

    def get_excess_width() -> int:
        return sum(widths) + COLUMN_GAP * (len(widths) - 1) - available_width

    while get_excess_width() > 0 and len(widths) > MIN_COLUMN_COUNT:
        widths.pop()
    widths[MODEL_COLUMN_INDEX] = max(
        len("model"), widths[MODEL_COLUMN_INDEX] - max(0, get_excess_width())
    )
    return widths
