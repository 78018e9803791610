"""The axis on which the overview plots the scores of a dataset's tables."""

import math
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class ScoreScale:
    """An axis from `low` to `high`, with `division_count` equal intervals between its ticks."""

    low: float
    high: float
    division_count: int
    is_logarithmic: bool

    @classmethod
    def from_scores(cls, scores: list[float], is_logarithmic: bool) -> Self:
        """Bound `scores` by powers of ten, or on a linear axis by multiples of one."""
        if is_logarithmic:
            powers = [math.floor(math.log10(score)) for score in scores if score > 0] or [0]
            first, last = min(powers), max(powers) + 1
            return cls(10.0**first, 10.0**last, last - first, True)
        low, high = min(scores), max(scores)
        step = 10.0 ** math.floor(math.log10(high - low or abs(high) or 1))
        first, last = math.floor(low / step), math.floor(high / step) + 1
        return cls(first * step, last * step, last - first, False)

    def get_position(self, score: float) -> float:
        """Return the position of `score`, from 0 to 100. On a logarithmic axis, 0 is at `low`."""
        values = [max(score, self.low), self.low, self.high]
        value, low, high = map(math.log, values) if self.is_logarithmic else values
        return round(100 * (value - low) / (high - low), 1)
