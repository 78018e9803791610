"""The site's inputs that are not in the summaries. `workflows.leaderboard` provides them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from acoubench.leaderboard.table import RankingTable, Row
from acoubench.records.schema import Example

# The summary of each installed entry, by plugin kind and name.
Descriptions = Mapping[tuple[str, str], str]


class DesignKey(NamedTuple):
    """A design, as the name of its structure and its (parameter, value) pairs."""

    structure: str
    values: tuple[tuple[str, float], ...]

    @classmethod
    def from_table(cls, table: RankingTable, design: Sequence[float]) -> "DesignKey":
        values = tuple(zip(table.data.parameters, design, strict=False))
        return cls(str(table.data.structure), values)


@dataclass(frozen=True)
class Drawing:
    """A design, as matplotlib drew it.

    Attributes:
        svg: The children of an `<svg>` element.
        box: The left, top, width and height of the drawn area, in points.
        unit: The unit of length; empty if the drawing is not to scale.
        scale: Points per `unit`.
    """

    svg: str
    box: tuple[float, float, float, float]
    unit: str
    scale: float


@dataclass(frozen=True)
class SiteResources:
    """What plugins and prediction files contribute to the site.

    Attributes:
        read_overlays: Returns a row's spectra for the examples of its table's leader.
    """

    drawings: Mapping[DesignKey, Drawing]
    read_overlays: Callable[[RankingTable, Row], list[Example]]
    descriptions: Descriptions

    def get_drawing_index(self, table: RankingTable, design: Sequence[float] | None) -> int | None:
        return self._indices.get(DesignKey.from_table(table, design)) if design else None

    def get_thumbnail_index(self, tables: list[RankingTable]) -> int | None:
        """Return the index of the first drawing of any design in `tables`."""
        keys = (key for t in tables for row in t.ranked for key in iterate_design_keys(t, row))
        return next((self._indices[key] for key in keys if key in self._indices), None)

    @cached_property
    def _indices(self) -> dict[DesignKey, int]:
        return {key: index for index, key in enumerate(self.drawings)}


def iterate_design_keys(table: RankingTable, row: Row) -> Iterator[DesignKey]:
    """Yield the true and the proposed design of each of the row's examples."""
    for example in row.result.examples:
        for design in filter(None, [example.design, example.proposed]):
            yield DesignKey.from_table(table, design)
