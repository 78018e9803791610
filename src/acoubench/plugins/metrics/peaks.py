"""The detection score and the frequency error of prominent peaks."""

import numpy as np

from acoubench.harness.contracts import Array, Metric, Tolerances
from acoubench.harness.errors import NotApplicableError


def find_peak_frequencies(spectra: Array, frequencies: Array, prominence: float) -> list[Array]:
    """For each spectrum, the frequencies of its local maxima of at least `prominence`."""
    from scipy.signal import find_peaks  # slow to import, and a leaderboard only needs the units

    return [frequencies[find_peaks(spectrum, prominence=prominence)[0]] for spectrum in spectra]


def compute_matched_shifts(true_peaks: Array, predicted_peaks: Array, window: float) -> Array:
    """The distances in a one-to-one matching: the most pairs, then the minimum total distance."""
    from scipy.optimize import linear_sum_assignment

    distances = np.abs(true_peaks[:, None] - predicted_peaks)
    unmatched_cost = window * len(true_peaks) + 1  # exceeds the total cost of any matching
    pairs = linear_sum_assignment(np.where(distances <= window, distances, unmatched_cost))
    shifts = distances[pairs]
    return shifts[shifts <= window]


def _match_peaks(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> tuple[Array, int]:
    """The shifts of all matched peaks, and the count of true and predicted peaks together."""
    prominence, window = tolerances.peak_prominence, tolerances.peak_window
    true = find_peak_frequencies(truth, frequencies, prominence)
    if not any(map(len, true)):
        raise NotApplicableError(f"The spectra have no peak of prominence {prominence:g} or more.")
    predicted = find_peak_frequencies(prediction, frequencies, prominence)
    shifts = [compute_matched_shifts(*pair, window) for pair in zip(true, predicted, strict=True)]
    return np.concatenate(shifts), sum(map(len, true + predicted))


def compute_peak_f1(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """2 × matched / (true + predicted), with peaks counted over all designs."""
    shifts, peak_count = _match_peaks(truth, prediction, frequencies, tolerances)
    return 2 * len(shifts) / peak_count


def compute_peak_shift(
    truth: Array, prediction: Array, frequencies: Array, tolerances: Tolerances
) -> float:
    """The mean distance between matched peaks, in the axis's unit."""
    shifts, _ = _match_peaks(truth, prediction, frequencies, tolerances)
    if not len(shifts):
        raise NotApplicableError(
            f"No predicted peak lies within peak_window = {tolerances.peak_window:g} of a true one."
        )
    return float(shifts.mean())


PEAK_F1 = Metric(compute_peak_f1, unit="", higher_is_better=True)
PEAK_SHIFT = Metric(compute_peak_shift, unit="Hz")
