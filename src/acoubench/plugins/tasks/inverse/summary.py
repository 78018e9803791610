"""Scoring proposals by their solved spectra."""

from collections.abc import Iterable

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array
from acoubench.records.schema import SummaryResult
from acoubench.simulation.evaluator import snap_designs
from acoubench.tasks.evaluation import fill_infeasible_spectra
from acoubench.tasks.scoring import DESIGN_MS, MAE, SOLVER_CALLS, Score, add_scores, score_spectra

from .proposals import Proposals
from .tracks import TRACKS, UNVERIFIED

CLAIMED_MAE = Score("claimed_mae")
MEAN_MAE = Score("mean_mae")
FEASIBLE_PERCENT = Score("feasible_share", "%", higher_is_better=True)
GOOD_PERCENT = Score("good_share", "%", higher_is_better=True)
DIVERSITY = Score("diversity", "%", higher_is_better=True)
# A good proposal has a lower error than every training design, by more than rounding.
GOOD_ERROR_FACTOR = 0.999


def summarize_proposals(
    dataset: Dataset,
    split: str,
    track: str,
    proposals: Proposals,
    solved: Array,
    metrics: Iterable[str],
) -> tuple[SummaryResult, Array]:
    """Return the scores of each target's best proposal, and the spectra that were scored.

    Args:
        solved: The spectra (target, proposal, frequency) of `proposals`; NaN where infeasible.
    """
    rules, rows = TRACKS[track], proposals.rows
    designs, targets = snap_designs(dataset.space, proposals.designs), dataset.spectra[rows]
    is_feasible = np.isfinite(solved).all(axis=2)
    spectra = fill_infeasible_spectra(dataset, split, solved)
    errors = np.abs(spectra - targets[:, None]).mean(axis=2, dtype=float)
    best = np.arange(len(rows)), errors.argmin(axis=1)

    result = score_spectra(dataset, rows, spectra[best], metrics)
    for example in result.examples:
        example.proposed = np.nan_to_num(designs[best][rows == example.row][0]).tolist()
    claims = proposals.claims[best]
    claims = claims[np.isfinite(claims)]
    has_choice = rules.max_proposals > 1
    # A single proposal is solved only to score it: no choice depends on that call.
    calls = np.mean([len(np.unique(own, axis=0)) for own in designs]) if has_choice else 0
    add_scores(
        result, {CLAIMED_MAE: claims.mean() if len(claims) else None, SOLVER_CALLS: float(calls)}
    )
    headline = [MAE, CLAIMED_MAE, Score("relative_l2")]
    if track == UNVERIFIED:
        result.notes.append("Unverified: a surrogate scored these designs, and no solver did.")
    else:
        add_scores(result, {FEASIBLE_PERCENT: 100 * is_feasible.mean()})
        headline.append(FEASIBLE_PERCENT)
    if has_choice and not rules.is_adaptive:
        limits = GOOD_ERROR_FACTOR * _compute_nearest_training_errors(dataset, split, targets)
        is_good = is_feasible & (errors < limits[:, None])
        spreads = list(map(_compute_spread, dataset.space.to_unit(designs), is_good))
        add_scores(
            result,
            {
                MEAN_MAE: errors.mean(),
                GOOD_PERCENT: 100 * is_good.mean(),
                DIVERSITY: 100 * np.mean(spreads),
            },
        )
        headline += [MEAN_MAE, DIVERSITY]
    if has_choice:
        headline.append(SOLVER_CALLS)
    result.headline = [score.name for score in (*headline, DESIGN_MS)]
    return result, spectra[best]


def _compute_nearest_training_errors(dataset: Dataset, split: str, targets: Array) -> Array:
    """Return the least mean absolute error of a training spectrum, for each target."""
    from scipy.spatial.distance import cdist  # slow to import, and a cached run scores nothing

    train = dataset.spectra[dataset.rows(split, "train")]
    return cdist(targets, train, "cityblock").min(axis=1) / targets.shape[1]


def _compute_spread(unit_designs: Array, is_good: Array) -> float:
    """Return the mean, over pairs of good designs, of their root-mean-square difference."""
    good = unit_designs[is_good]
    first, second = np.triu_indices(len(good), 1)
    distances = np.sqrt(np.square(good[first] - good[second]).mean(axis=1))
    return float(distances.mean()) if len(distances) else 0.0
