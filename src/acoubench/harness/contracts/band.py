"""A closed interval of frequencies."""

from typing import NamedTuple

from .space import Array


class Band(NamedTuple):
    """The frequencies from `low` to `high` inclusive, in the unit of the axis."""

    low: float
    high: float

    def contains(self, frequencies: Array) -> Array:
        """Whether each of `frequencies` lies in the band."""
        return (self.low <= frequencies) & (frequencies <= self.high)
