"""The one training loop of all torch models, forward and inverse."""

from .loop import train
from .randomness import fork_seeded_rng
from .recipe import (
    Recipe,
    TrainingOptions,
    constant_schedule,
    get_default_batch_size,
    one_cycle_schedule,
)

__all__ = [
    "Recipe",
    "TrainingOptions",
    "constant_schedule",
    "fork_seeded_rng",
    "get_default_batch_size",
    "one_cycle_schedule",
    "train",
]
