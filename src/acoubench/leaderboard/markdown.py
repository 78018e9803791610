"""`leaderboard.md`."""

import re
from collections.abc import Iterator

from . import notes
from .cells import format_details, format_grid, format_ranking, to_single_line
from .table import RankingTable

# An underscore within a word is not markup; "://", "www." and "@" would start a link.
MARKUP = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def format_markdown(tables: list[RankingTable], read_errors: list[str]) -> str:
    blocks = ["# Leaderboard", notes.BOOTSTRAP_METHOD, _format_list(read_errors)]
    blocks += [block for table in tables for block in _iterate_table_blocks(table)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _iterate_table_blocks(table: RankingTable) -> Iterator[str]:
    yield "## " + escape_markdown(f"{table.title} ({table.key.split}, {table.key.protocol})")
    yield escape_markdown(f"{notes.format_conditions(table)} {notes.format_order(table)}".strip())
    yield format_markdown_table(
        format_ranking(table, table.columns, notes.get_flagged_models(table, table.columns)),
        name_column=1,
    )
    yield _format_list(
        notes.list_warnings(table, table.columns) + notes.list_caveats(table.columns)
    )
    if grid := format_grid(table):
        yield f"### {escape_markdown(notes.GRID_TITLE)}"
        yield format_markdown_table(grid)
    for row in table.ranked:
        if details := format_details(row):
            yield f"### {escape_markdown(row.model)}, seed {row.succeeded[0].seed}"
            yield format_markdown_table(details)


def format_markdown_table(lines: list[list[str]], name_column: int = 0) -> str:
    """Align every column to the right, except the column `name_column`."""
    header, *rows = ([escape_markdown(cell) for cell in line] for line in lines)
    rule = [":--" if index == name_column else "--:" for index in range(len(header))]
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *rows])


def _format_list(items: list[str]) -> str:
    return "\n".join(f"- {escape_markdown(item)}" for item in items)


def escape_markdown(text: str) -> str:
    """Escape `text`, so that Markdown renders it literally."""
    return MARKUP.sub(r"\\\g<0>", to_single_line(text))
