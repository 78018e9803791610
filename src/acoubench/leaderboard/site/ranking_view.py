"""The headings, highlights and shading of a ranking on the site."""

import math
from typing import NamedTuple

from acoubench.leaderboard.table import Column, RankingTable, Row

from .glossary import describe_column
from .resources import Descriptions


class Heading(NamedTuple):
    """The header of a column.

    Attributes:
        is_hidden: Whether it is hidden until all columns are requested.
        best: The score to set in bold. Timings from different hardware have none.
    """

    column: Column
    description: str
    is_hidden: bool
    best: float | None


def get_headings(table: RankingTable, descriptions: Descriptions) -> list[Heading]:
    """The headline columns come first."""
    hidden_columns = [column for column in table.columns if column not in table.headline]
    return [
        Heading(
            column,
            describe_column(column.name, descriptions),
            column in hidden_columns,
            _get_best_score(table, column),
        )
        for column in table.headline + hidden_columns
    ]


def get_local_rows(table: RankingTable) -> list[Row]:
    """Return the user's rows, if the table also has published ones."""
    local_rows = [row for row in table.rows if not row.published]
    return local_rows if len(local_rows) < len(table.rows) else []


def has_unequal_seed_counts(table: RankingTable) -> bool:
    return len({len(row.succeeded) for row in table.ranked}) > 1


def compute_shade(row: Row, rows: list[Row]) -> float:
    """Return 1 for the best of `rows` and 0 for the worst; logarithmic if all are positive."""
    scores = [other.standing.score for other in [row, *rows] if other.standing]
    score, *others = map(math.log, scores) if min(scores) > 0 else scores
    worst = min(others) if row.result.primary.higher_is_better else max(others)
    return round(abs(worst - score) / (max(others) - min(others) or 1), 2)


def _get_best_score(table: RankingTable, column: Column) -> float | None:
    scores = {row.scores[column.name] for row in table.ranked if column.name in row.scores}
    if len(scores) < 2 or (column.is_timing and len(table.machines) > 1):
        return None
    return max(scores) if column.higher_is_better else min(scores)
