"""Intervals and shared ranks, from a bootstrap over cases (such as test designs) and seeds.

A resample draws the n cases with replacement, the same for every entry, and then draws
each entry's own seeds with replacement. Its value is the mean of the sampled scores. One
entry is significantly better than another when the 95% interval of their difference excludes 0.
"""

import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from acoubench.harness.contracts import Array

RESAMPLE_COUNT = 1000
TAIL_PROBABILITY = 0.025
# With five cases, one of two equal entries wins them all with a probability of 1/16.
MIN_CASE_COUNT = 6
DRAWS_PER_BLOCK = 500_000


@dataclass(frozen=True)
class Standing:
    """The position of an entry in its table.

    Attributes:
        score: The mean of the primary score over cases and seeds.
        interval: Its 95% interval, or None where there are too few cases for one.
        better_models: The entries that are significantly better; without intervals, simply better.
    """

    score: float
    interval: tuple[float, float] | None
    better_models: frozenset[str]

    @property
    def rank(self) -> int:
        return 1 + len(self.better_models)


def compute_standings(
    case_scores: Mapping[str, Sequence[Array]], higher_is_better: bool = False
) -> dict[str, Standing]:
    """Rank entries, each given as the per-case scores of each of its seeds."""
    if not case_scores:
        return {}
    names = list(case_scores)
    means = np.array([np.mean([seed.mean() for seed in case_scores[name]]) for name in names])
    sign = -1 if higher_is_better else 1
    runs = [seed for name in names for seed in case_scores[name]]
    if min(map(len, runs)) < MIN_CASE_COUNT:
        return {
            name: Standing(float(mean), None, _select_names(names, sign * means < sign * mean))
            for name, mean in zip(names, means, strict=True)
        }
    by_entry = np.split(
        _resample_cases(runs), np.cumsum([len(case_scores[name]) for name in names])[:-1]
    )
    resampled = np.array([_resample_seeds(*pair) for pair in zip(names, by_entry, strict=True)])
    tail = round(TAIL_PROBABILITY * RESAMPLE_COUNT)
    intervals = np.sort(resampled)[:, [tail, -1 - tail]].tolist()
    standings = {}
    for name, mean, samples, (low, high) in zip(names, means, resampled, intervals, strict=True):
        not_better_counts = np.count_nonzero(sign * (resampled - samples) >= 0, axis=1)
        is_better = (not_better_counts <= tail) & (sign * means < sign * mean)
        standings[name] = Standing(float(mean), (low, high), _select_names(names, is_better))
    return standings


def _resample_cases(runs: list[Array]) -> Array:
    """Return each run's mean score in each resample of the cases, (run, resample)."""
    by_size = defaultdict(list)
    for index, run in enumerate(runs):
        by_size[len(run)].append(index)
    means = np.empty((len(runs), RESAMPLE_COUNT))
    for size, indices in by_size.items():
        case_scores = np.array([runs[index] for index in indices])
        means[indices] = (
            np.hstack([case_scores @ block.T.astype(float) for block in _draw_case_counts(size)])
            / size
        )
    return means


@lru_cache(maxsize=4)
def _draw_case_counts(size: int) -> list[Array]:
    """Return how often each resample draws each case, in blocks of shape (resample, case)."""
    generator, step = np.random.default_rng(size), max(1, DRAWS_PER_BLOCK // size)
    blocks = (
        generator.integers(size, size=(min(step, RESAMPLE_COUNT - start), size))
        for start in range(0, RESAMPLE_COUNT, step)
    )
    return [
        np.array([np.bincount(draw, minlength=size) for draw in block], np.uint8)
        for block in blocks
    ]


def _resample_seeds(name: str, means: Array) -> Array:
    # Seeded by the name, so that an entry's interval does not change when another joins the table.
    generator = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
    indices = generator.integers(len(means), size=means.shape)
    return np.take_along_axis(means, indices, axis=0).mean(axis=0)


def _select_names(names: list[str], mask: Array) -> frozenset[str]:
    return frozenset(names[index] for index in np.flatnonzero(mask).tolist())
