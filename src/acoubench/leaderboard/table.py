"""A ranked table, and its rows."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from acoubench.records.schema import DatasetMetadata, ScoreColumn, SummaryResult
from acoubench.records.summaries import Summary, TableKey

from .ranking import Standing

TIME_UNITS = ("s", "ms")


@dataclass(frozen=True)
class Column:
    """A score, with its unit and direction."""

    name: str
    unit: str = ""
    higher_is_better: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def is_timing(self) -> bool:
        return self.unit in TIME_UNITS


@dataclass(frozen=True)
class Row:
    """The results of one entry, over its seeds.

    Attributes:
        jobs: One for each seed, failed ones included.
        standing: None unless some seed succeeded.
        outdated_seeds: The seeds that are excluded because their code is not the newest job's.
    """

    model: str
    jobs: list[Summary] = field(repr=False)
    standing: Standing | None
    outdated_seeds: list[int] = field(repr=False)

    @property
    def rank(self) -> int | None:
        return self.standing.rank if self.standing else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.standing.interval if self.standing else None

    @property
    def claimed_score(self) -> float | None:
        """The primary score according to the entry's own surrogate, if its task reports that."""
        return self.scores.get(f"claimed_{self.result.primary.name}")

    @property
    def status(self) -> str:
        return "ok" if self.standing else self.jobs[0].record.status

    @property
    def published(self) -> bool:
        """Whether it came with the package, and not from the user's directories."""
        return self.jobs[0].published

    @property
    def verification(self) -> str:
        """`score-checked` or `reproduced`, for a submitted entry."""
        return self.jobs[0].verification

    @cached_property
    def succeeded(self) -> list[Summary]:
        return [job for job in self.jobs if job.ok]

    @cached_property
    def scores(self) -> dict[str, float]:
        """Each score's mean over the seeds that have it."""
        names = dict.fromkeys(name for job in self.succeeded for name in job.scores)
        return {
            name: fmean(job.scores[name] for job in self.succeeded if name in job.scores)
            for name in names
        }

    @property
    def result(self) -> SummaryResult:
        """The result of the first successful seed, for values that cannot be averaged."""
        return self.succeeded[0].result if self.succeeded else self.jobs[0].result

    @property
    def machines(self) -> list[str]:
        return sorted({job.machine for job in self.succeeded})


@dataclass(frozen=True)
class RankingTable:
    """Results that may be compared. `rows` go from the best `primary` score to the failures.

    Attributes:
        outdated_models: The entries that are excluded because they have another primary score.
    """

    key: TableKey
    dataset: str
    baseline: str | None
    primary: Column
    rows: list[Row]
    outdated_models: list[str]

    def __getitem__(self, model: str) -> Row:
        return {row.model: row for row in self.rows}[model]

    @property
    def title(self) -> str:
        return f"{self.dataset}: {self.subtitle}"

    @property
    def subtitle(self) -> str:
        task, track, *_, verification = self.key
        return ", ".join(filter(None, [task, track, verification]))

    @cached_property
    def ranked(self) -> list[Row]:
        return [row for row in self.rows if row.standing]

    @cached_property
    def has_log_scale(self) -> bool:
        """Whether the primary score is an error: lower is better, and none is negative."""
        return not self.primary.higher_is_better and all(
            job.result.case_scores.min() >= 0 for row in self.ranked for job in row.succeeded
        )

    @cached_property
    def columns(self) -> list[Column]:
        """The columns in which any row has a score, starting with the primary score."""
        columns = {
            name: Column(name, metadata.unit, metadata.higher_is_better)
            for row in self.ranked
            for job in row.succeeded
            for name in job.scores
            for metadata in [job.result.columns.get(name) or ScoreColumn()]
        }
        return sorted(columns.values(), key=lambda column: column.name != self.primary.name)

    @cached_property
    def headline(self) -> list[Column]:
        """The compact set of columns, the most important first."""
        columns = {column.name: column for column in self.columns}
        names = [name for row in self.ranked for name in row.result.headline or columns]
        return [
            columns[name] for name in dict.fromkeys([*list(columns)[:1], *names]) if name in columns
        ]

    @property
    def data(self) -> DatasetMetadata:
        """The dataset's metadata, as the summaries store it."""
        return self.rows[0].result.data

    @cached_property
    def machines(self) -> list[str]:
        return sorted({machine for row in self.ranked for machine in row.machines})
