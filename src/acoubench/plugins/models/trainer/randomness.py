"""The random streams of a fit, which depend on its seed alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np
import torch
from torch import Tensor

from acoubench.harness.contracts import Problem


@contextmanager
def fork_seeded_rng(problem: Problem) -> Iterator[None]:
    """Seed torch inside the block, and restore the caller's random state after it."""
    device = torch.device(problem.device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(problem.seed)
        yield


def iterate_batches(
    design_count: int, batch_size: int, problem: Problem, start: int = 0
) -> Iterator[Tensor]:
    """Yield the row indices of each full batch from step `start`, reshuffled in every epoch."""
    steps_per_epoch = design_count // batch_size
    first_epoch, skipped = divmod(start, steps_per_epoch)
    for epoch in count(first_epoch):
        order = np.random.default_rng([problem.seed, epoch]).permutation(design_count)
        yield from torch.as_tensor(order, device=problem.device).split(batch_size)[
            skipped:steps_per_epoch
        ]
        skipped = 0
