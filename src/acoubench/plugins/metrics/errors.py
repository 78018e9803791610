"""Errors of whole spectra. Samples have equal weights, and sums are in double precision."""

import numpy as np

from acoubench.harness.contracts import Array, Metric, Tolerances
from acoubench.harness.errors import NotApplicableError


def compute_mae(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """mean |ŷ − y|"""
    return float(np.abs(prediction - truth).mean(dtype=float))


def compute_mse(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """mean (ŷ − y)²"""
    return float(np.square(prediction - truth, dtype=float).mean())


def compute_rmse(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """√mean (ŷ − y)²"""
    return float(np.sqrt(compute_mse(truth, prediction, frequencies, tolerances)))


def compute_r2(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """1 − Σ(ŷ − y)² / Σ(y − ȳ)², where ȳ is the mean over all designs and frequencies."""
    if np.ptp(truth) == 0:
        raise NotApplicableError("The response is constant, so it has no variance to explain.")
    mse = compute_mse(truth, prediction, frequencies, tolerances)
    return 1 - mse / float(truth.var(dtype=float))


def compute_relative_l2(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """100 ‖ŷ − y‖ / ‖y‖, averaged over the designs whose spectrum is not zero throughout."""
    truth_norms = np.linalg.norm(truth.astype(float, copy=False), axis=1)
    error_norms = np.linalg.norm(np.subtract(prediction, truth, dtype=float), axis=1)
    if not truth_norms.any():
        raise NotApplicableError("The response is zero throughout, so no error is relative to it.")
    nonzero = truth_norms > 0
    return float(100 * np.mean(error_norms[nonzero] / truth_norms[nonzero]))


MAE = Metric(compute_mae)
RMSE = Metric(compute_rmse)
MSE = Metric(compute_mse, is_squared=True)
R2 = Metric(compute_r2, unit="", higher_is_better=True)
RELATIVE_L2 = Metric(compute_relative_l2, unit="%")
