"""The sensitivity of a design's error to manufacturing tolerances."""

from itertools import product

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace
from acoubench.simulation.evaluator import BudgetedEvaluator

from .region import get_units_per_mm
from .results import ToleranceStudy, Verdict
from .targets import Target

TOLERANCE_MM = 0.05
MAX_CORNERS = 16


def count_tolerance_calls(space: DesignSpace) -> int:
    """The maximum number of calls that `study_tolerance` makes, which is 0 without lengths."""
    length_count = int(np.count_nonzero(_get_tolerances(space)))
    return length_count and 2 * length_count + min(2**length_count, MAX_CORNERS)


def study_tolerance(
    evaluator: BudgetedEvaluator, target: Target, design: Array
) -> ToleranceStudy | None:
    """Perturb each length of `design` alone, then all together. None if no variant is solved.

    `evaluator.frequencies` must include those of `target`.
    """
    tolerances = _get_tolerances(evaluator.space)
    length_columns = np.flatnonzero(tolerances)
    offsets = np.diag(tolerances)[length_columns]
    indices = target.find_indices(evaluator.frequencies)

    single = evaluator.evaluate(design + np.vstack([offsets, -offsets]))
    single_errors = target.compute_errors(single[:, indices])
    longer, shorter = np.where(np.isnan(single).any(axis=1), -np.inf, single_errors).reshape(2, -1)
    corners = _make_corner_signs(np.where(longer > shorter, 1, -1))
    spectra = np.vstack([single, evaluator.evaluate(design + corners @ offsets)])
    if not len(solved := spectra[~np.isnan(spectra).any(axis=1)]):
        return None
    errors, length_errors = target.compute_errors(solved[:, indices]), np.maximum(longer, shorter)
    return ToleranceStudy(
        size_mm=TOLERANCE_MM,
        errors={
            evaluator.space.names[length_columns[index]]: float(length_errors[index])
            for index in np.argsort(-length_errors, kind="stable")
            if np.isfinite(length_errors[index])
        },
        worst=Verdict.from_spectrum(target, solved[errors.argmax(), indices]),
        solved_count=len(solved),
        met_count=int(target.is_met(errors).sum()),
        infeasible_count=len(spectra) - len(solved),
        lower=solved.min(axis=0),
        upper=solved.max(axis=0),
    )


def _get_tolerances(space: DesignSpace) -> Array:
    """`TOLERANCE_MM` in each parameter's unit; 0 if it is not a length, or is a shorter one."""
    tolerances = TOLERANCE_MM * np.array([get_units_per_mm(p) or 0 for p in space.parameters])
    return np.where(tolerances < np.abs([space.low, space.high]).max(axis=0), tolerances, 0)


def _make_corner_signs(worst_signs: Array) -> Array:
    """Every corner, or if there are too many: all ones, `worst_signs` and random ones, each ±."""
    size = len(worst_signs)
    if 2**size <= MAX_CORNERS:
        return np.array(list(product((1, -1), repeat=size)))
    random_signs = np.random.default_rng(0).choice([1, -1], (MAX_CORNERS // 2 - 2, size))
    signs = np.vstack([np.ones(size), worst_signs, random_signs])
    return np.vstack([signs, -signs])
