"""How a module is trained."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from acoubench.harness.errors import InputError

WARM_UP_FRACTION = 0.05


@dataclass(kw_only=True)
class TrainingOptions:
    """The options of every network. One left at None takes its value from the protocol."""

    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    batch_size: PositiveInt | None = None

    def __post_init__(self) -> None:
        if self.steps and self.epochs:
            raise InputError(
                f"steps={self.steps} and epochs={self.epochs} both set the length of the fit. "
                "Give only one."
            )


def get_default_batch_size(design_count: int) -> int:
    return 32 if design_count < 4000 else 64


def one_cycle_schedule(fraction: float) -> float:
    """A linear warm-up, then a cosine decay to zero."""
    if fraction < WARM_UP_FRACTION:
        return fraction / WARM_UP_FRACTION
    return (1 + math.cos(math.pi * (fraction - WARM_UP_FRACTION) / (1 - WARM_UP_FRACTION))) / 2


def constant_schedule(fraction: float) -> float:
    return 1.0


@dataclass(frozen=True)
class Recipe:
    """The settings of AdamW, which is Adam when `weight_decay` is 0.

    Attributes:
        schedule: Takes the completed fraction of the steps, and returns the learning rate's factor.
        steps: The length of the fit. It overrides `epochs`; with neither, the fit is as long as
            the allowance permits.
        optimiser: `soap` takes AdamW's steps along the principal axes of each matrix's gradients.
    """

    learning_rate: float
    batch_size: int = 32
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)
    schedule: Callable[[float], float] = one_cycle_schedule
    steps: int | None = None
    epochs: int | None = None
    optimiser: Literal["adamw", "soap"] = "adamw"

    def with_overrides(self, model: object) -> "Recipe":
        """Return a copy with each of the `TrainingOptions` of `model` that is not None."""
        names = (option.name for option in fields(TrainingOptions))
        options = {name: value for name in names if (value := getattr(model, name)) is not None}
        return replace(self, **options)
