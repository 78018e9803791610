"""The ways in which an entry may use the solver. Each has a table of its own."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.tasks.evaluation import CALLS_PER_TARGET

UNVERIFIED = "unverified"

TrackName = Literal["one", "many", "adaptive"]


@dataclass(frozen=True)
class Track:
    """The rules of one table.

    Attributes:
        max_proposals: The most designs that are solved for a target. The best one is scored.
        is_adaptive: Whether the entry sees each solved spectrum before it proposes again.
    """

    title: str
    max_proposals: int = 1
    is_adaptive: bool = False

    def format_title(self, target_count: int, test_count: int, judge: str | None = None) -> str:
        """Return the title of a table on `target_count` of a split's `test_count` test designs."""
        subset = f", {target_count} targets" if target_count < test_count else ""
        return self.title.format(judge=judge) + subset


TRACKS = {
    "one": Track("one proposal"),
    "many": Track(f"best of {CALLS_PER_TARGET} independent proposals", CALLS_PER_TARGET),
    "adaptive": Track(
        f"adaptive search with {CALLS_PER_TARGET} solver calls", CALLS_PER_TARGET, is_adaptive=True
    ),
    UNVERIFIED: Track("one proposal, unverified: scored by {judge} and not by a solver"),
}


def select_evenly_spaced(rows: Array, count: int | None) -> Array:
    """Select at most `count` of `rows`, or all if it is None, identically on every machine."""
    count = min(count or len(rows), len(rows))
    return rows[np.arange(count) * len(rows) // count]
