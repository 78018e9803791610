"""The ranked tables of some results, as text, HTML or a data frame."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from acoubench.harness.execution.record import Record
from acoubench.records.summaries import TableKey

from .html import format_html
from .markdown import format_markdown
from .table import RankingTable
from .terminal import print_tables

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """Ranked tables, and the location of their files.

    Attributes:
        directory: Holds `index.html`, `leaderboard.md` and `results.csv`.
        notes: A message for each summary that could not be read.
    """

    directory: Path
    tables: list[RankingTable]
    notes: list[str]

    def to_dataframe(self) -> "pd.DataFrame":
        """Return a row for each entry of each table, with its scores averaged over seeds.

        `primary` names the score that ranks the row's table, `primary_score` is its value, and
        `interval_low` and `interval_high` bound its 95% interval.
        """
        import pandas as pd

        records = [
            {
                "dataset": table.dataset,
                "task": table.key.task,
                "model": row.model,
                "rank": row.rank,
                "primary": table.primary.name,
                "primary_score": row.scores.get(table.primary.name, float("nan")),
                "interval_low": row.interval[0] if row.interval else float("nan"),
                "interval_high": row.interval[1] if row.interval else float("nan"),
                **row.scores,
                **table.key._asdict(),
                "status": row.status,
                "published": row.published,
                "seeds": len(row.succeeded),
            }
            for table in self.tables
            for row in table.rows
        ]
        return pd.DataFrame(records).astype({"rank": "Int64"})

    def print(self, console: Console, only: Iterable[Record] | None = None) -> None:
        """Print every table, or the tables that hold any of the summaries in `only`."""
        keys = None if only is None else set(map(TableKey.from_record, only))
        tables = [table for table in self.tables if keys is None or table.key in keys]
        print_tables(tables, self.notes, console)

    def __repr__(self) -> str:
        count = len(self.tables)
        return f"<Leaderboard of {count} table{'s' * (count != 1)} in {self.directory}>"

    def __str__(self) -> str:
        text = io.StringIO()
        self.print(Console(file=text, width=100, force_terminal=False, force_jupyter=False))
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        return format_html(self.tables, self.notes)

    def _repr_markdown_(self) -> str:
        return format_markdown(self.tables, self.notes)
