"""A fitted model's spectra between the frequencies of its grid, and their error."""

import math

import numpy as np

from acoubench.harness.contracts import Array, Differentiable
from acoubench.records.fitted_model import FittedModel

from .targets import BandTarget, Target

VALUES_PER_CALL = 2**14  # keeps a network's activations in the CPU cache
ERROR_QUANTILE = 0.95
MIN_HELD_OUT_DESIGNS = 19  # the fewest whose maximum bounds a new one with that probability
# Multiples of `held_out_mae` that stand in for that quantile. See benchmarks/test_design.py.
BAND_MAE_FACTOR, CURVE_MAE_FACTOR = 5, 3


def predict_spectra(fitted: FittedModel, designs: Array, frequencies: Array) -> Array:
    """Spectra (design, frequency) in the physical range, interpolated linearly on the grid."""
    positions, columns = _locate_on_grid(fitted, frequencies)
    spectra = _predict_columns(fitted, designs, columns).astype(float)
    if np.array_equal(positions, columns):
        return spectra
    lower, upper = np.floor(positions), np.ceil(positions)
    below, above = (spectra[:, columns.searchsorted(indices)] for indices in (lower, upper))
    return below + (positions - lower) * (above - below)


def estimate_model_error(fitted: FittedModel, target: Target) -> float:
    """How much a design's true error against `target` may exceed the predicted one.

    Where |ŷ − y| is the prediction error at the target's frequencies, the worst margin of bands is
    off by at most max |ŷ − y|, and the mean error of a curve by at most mean |ŷ − y|. The result is
    the `ERROR_QUANTILE` of that bound over held-out designs. With too few of them it is at least a
    multiple of `held_out_mae`, and without that it is infinite.
    """
    is_band, mae = isinstance(target, BandTarget), fitted.metadata.held_out_mae
    factor = BAND_MAE_FACTOR if is_band else CURVE_MAE_FACTOR
    fallback = math.inf if mae is None else factor * mae
    if fitted.held_out_errors is None:
        return fallback
    errors = fitted.held_out_errors[:, _locate_on_grid(fitted, target.frequencies)[1]]
    bounds = errors.max(axis=1) if is_band else errors.mean(axis=1)
    quantile = float(np.quantile(bounds, ERROR_QUANTILE, method="higher"))
    return quantile if len(bounds) >= MIN_HELD_OUT_DESIGNS else max(quantile, fallback)


def _locate_on_grid(fitted: FittedModel, frequencies: Array) -> tuple[Array, Array]:
    """The fractional grid index of each of `frequencies`, and the sorted indices around them."""
    grid = fitted.problem.frequencies
    positions = np.interp(frequencies, grid, np.arange(len(grid)))
    return positions, np.union1d(np.floor(positions), np.ceil(positions)).astype(int)


def _predict_columns(fitted: FittedModel, designs: Array, columns: Array) -> Array:
    """A `Differentiable` model computes only the requested `columns`, which is faster."""
    if not isinstance(model := fitted.model, Differentiable):
        return fitted.predict_or_nan(designs)[:, columns]
    import torch  # slow to import

    batches = torch.tensor(designs).split(max(VALUES_PER_CALL // len(columns), 1))
    indices = torch.tensor(columns)
    with torch.no_grad():
        spectra = torch.cat([model.predict_tensor(batch, indices) for batch in batches])
    return fitted.response.clip(spectra.cpu().numpy())
