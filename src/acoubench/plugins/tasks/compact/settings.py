"""The goals of a compact table as a suite states them, and the settings of its jobs."""

from typing import Annotated

from pydantic import Field, FiniteFloat

from acoubench.tasks.settings import FitSettings, ScoreSettings, Settings


class Case(Settings):
    """A named set of bands, each a lowest and a highest frequency."""

    name: str
    bands: Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=1)]


class GoalSettings(Settings):
    """The stated `cases`, and how many `reachable` ones to take from the test part of `split`."""

    cases: list[Case]
    threshold: float
    reachable: int
    split: str


class ShrinkSettings(FitSettings):
    goals: GoalSettings


class CompactScoreSettings(ScoreSettings):
    goals: GoalSettings
    references: dict[str, dict[str, float]]
