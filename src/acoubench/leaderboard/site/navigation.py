"""The order, titles and anchors of the site's tables: by dataset, then by task."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from acoubench.harness.files import slugify
from acoubench.leaderboard.table import RankingTable, Row

from .resources import Descriptions
from .score_scale import ScoreScale

TASK_ORDER = ("forward", "inverse", "compact", "solvers")


@dataclass(frozen=True, eq=False)
class DatasetSection:
    """The tables of one dataset.

    Attributes:
        tasks: The tables of each task, starting with its main table.
    """

    tasks: dict[str, list[RankingTable]]

    @cached_property
    def tables(self) -> list[RankingTable]:
        return [table for group in self.tasks.values() for table in group]

    @property
    def name(self) -> str:
        return self.tables[0].dataset

    def describe(self, descriptions: Descriptions) -> str:
        if has_registered_dataset(self.tables[0]):
            return descriptions.get(("dataset", self.name), "")
        return f"A file, with the identity {self.tables[0].key.dataset_id[:12]}"

    @property
    def structure(self) -> str:
        """Its name, without options."""
        return str(self.tables[0].data.structure).partition("[")[0]

    def is_on_scale(self, table: RankingTable) -> bool:
        """Whether `table` is ranked by the same score as the first, so that one axis serves."""
        return table.primary.name == self.tables[0].primary.name

    @cached_property
    def scale(self) -> ScoreScale:
        tables = list(filter(self.is_on_scale, self.tables))
        scores = [row.standing.score for table in tables for row in table.rows if row.standing]
        return ScoreScale.from_scores(scores, all(table.has_log_scale for table in tables))


def group_by_dataset(tables: list[RankingTable]) -> list[DatasetSection]:
    """The datasets with the most tables come first."""
    grouped: dict[str, dict[str, list[RankingTable]]] = defaultdict(lambda: defaultdict(list))
    for table in sorted(tables, key=_get_sort_key):
        grouped[table.key.dataset_id][table.key.task].append(table)
    return sorted(
        map(DatasetSection, grouped.values()), key=lambda group: (-len(group.tables), group.name)
    )


def get_anchor(table: RankingTable, row: Row | None = None) -> str:
    """Return a URL fragment that does not change when other results are added."""
    return slugify(" ".join([*table.key, row.model] if row else table.key))


def format_task_title(task: str) -> str:
    return task.capitalize()


def format_variant(table: RankingTable) -> str:
    """Describe how a table differs from the others of its dataset and task."""
    _, track, _, split, protocol, verification = table.key
    parts = [track, split != "main" and split, protocol != "standard" and protocol, verification]
    return " · ".join(part for part in parts if part) or "main"


def has_registered_dataset(table: RankingTable) -> bool:
    """Whether its dataset is identified by a name and a version, and not by a content hash."""
    return table.key.dataset_id.startswith(f"{table.dataset}-v")


def _get_sort_key(table: RankingTable) -> tuple[int, str, bool, int, bool, bool]:
    task, track, _, split, protocol, verification = table.key
    return (
        [*TASK_ORDER, task].index(task),
        verification,
        protocol != "standard",
        len(track),
        split != "main",
        not split.startswith("train-"),
    )
