"""Formatting of values and tables as cells of text, shared by all output formats."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from acoubench.harness.files import escape_spreadsheet_formula

from .table import Column, RankingTable, Row

MISSING = "–"
INTERVAL = "95% interval"


def to_single_line(text: object) -> str:
    """Replace line breaks and other control characters with spaces."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def strip_directories(name: str) -> str:
    """Return an entry's `name` with each path in it reduced to the file name, for publication."""
    return re.sub(r"[^\[\],=]*[/\\]", "", name)


def format_number(value: float | None) -> str:
    """Format to three significant digits, or four where three would round to 1."""
    if value is None:
        return MISSING
    magnitude = abs(value)
    if magnitude == 0:
        return "0"
    if not 1e-4 <= magnitude < 1e9:
        return f"{value:.2e}"
    if magnitude >= 99.95:
        return f"{value:,.0f}"
    return f"{value:.4f}" if 0.99 < magnitude < 1 else f"{value:#.3g}"


def format_value(value: Any) -> str:
    """Format any JSON value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) or value is None:
        return format_number(value)
    return f"{value:,}" if isinstance(value, int) else to_single_line(value)


def format_interval(row: Row) -> str:
    if not row.interval:
        return MISSING
    separator = " to " if min(row.interval) < 0 else "–"
    return separator.join(map(format_number, row.interval))


def format_ranking(
    table: RankingTable, columns: Sequence[Column], flagged_models: Collection[str] = ()
) -> list[list[str]]:
    """Return the header and the rows. A failed row has its status in place of its primary score."""
    labels = [to_single_line(column.label) for column in columns] or ["status"]
    lines = [["rank", "model", labels[0], INTERVAL, *labels[1:]]]
    for row in table.rows:
        scores = [format_number(row.scores.get(column.name)) for column in columns] or [MISSING]
        name = to_single_line(row.model) + " *" * (row.model in flagged_models)
        primary = scores[0] if row.standing else to_single_line(row.status)
        lines.append([format_value(row.rank), name, primary, format_interval(row), *scores[1:]])
    return lines


def format_details(row: Row) -> list[list[str]]:
    """Return the header and the rows of an entry's table of details, if it has one."""
    details = row.result.details
    names = list(dict.fromkeys(name for detail in details for name in detail))
    lines = [[format_value(detail.get(name)) for name in names] for detail in details]
    return [[to_single_line(name) for name in names], *lines] if names else []


def list_grid_entries(table: RankingTable) -> list[tuple[str, str, Row]]:
    """Return each occupied cell of the grid, if there is one, with its best entry."""
    entries: dict[tuple[str, str], Row] = {}
    for row in table.ranked:
        if position := row.result.grid:
            entries.setdefault((to_single_line(position.row), to_single_line(position.column)), row)
    return [(*names, entries[names]) for names in sorted(entries)] if len(entries) > 1 else []


def arrange_grid(table: RankingTable) -> tuple[list[str], dict[str, list[Row | None]]]:
    """Return the column labels of the grid, and the entries of each of its rows."""
    entries = {
        (row_label, column_label): row for row_label, column_label, row in list_grid_entries(table)
    }
    names = sorted({column_label for _, column_label in entries})
    return names, {
        row_label: [entries.get((row_label, column_label)) for column_label in names]
        for row_label, _ in entries
    }


def format_grid(table: RankingTable) -> list[list[str]]:
    """Return the header and the rows of the grid: primary scores, with claimed ones."""

    def format_cell(row: Row | None) -> str:
        scores = row.scores if row else {}
        claim = f" ({format_number(row.claimed_score)})" if row and row.claimed_score else ""
        return format_number(scores.get(table.primary.name)) + claim

    column_labels, grid = arrange_grid(table)
    lines = [[name, *map(format_cell, rows)] for name, rows in grid.items()]
    return [["encoder / decoder", *column_labels], *lines] if column_labels else []


def get_grid_values(table: RankingTable) -> list[list[object]]:
    """Return a line for each cell of the grid, at full precision."""
    name = table.primary.name
    lines: list[list[object]] = [["encoder", "decoder", name, f"claimed_{name}"]]
    for *names, row in list_grid_entries(table):
        lines.append([*names, row.scores.get(name), row.claimed_score])
    return lines


def get_score_values(table: RankingTable) -> list[list[object]]:
    """Return the header and the rows, with every column and at full precision."""
    name = table.primary.name
    leading_cells = ["rank", "model", "status", "seeds", f"{name}_low", f"{name}_high"]
    lines: list[list[object]] = [[*leading_cells, *(column.name for column in table.columns)]]
    for row in table.rows:
        bounds = row.interval or (None, None)
        scores = [row.scores.get(column.name) for column in table.columns]
        lines.append([row.rank, row.model, row.status, len(row.succeeded), *bounds, *scores])
    return lines


def format_csv(lines: Iterable[Iterable[object]]) -> str:
    """Return CSV in which a spreadsheet evaluates no text as a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [
            escape_spreadsheet_formula(to_single_line(cell)) if isinstance(cell, str) else cell
            for cell in line
        ]
        for line in lines
    )
    return text.getvalue()


def format_toml_lines(keys: Mapping[str, Any]) -> list[str]:
    """Format the keys that are not None. JSON with `=` for `:` is TOML's inline syntax."""
    encode = partial(json.dumps, ensure_ascii=False, separators=(", ", " = "))
    return [f"{name} = {encode(value)}" for name, value in keys.items() if value is not None]
