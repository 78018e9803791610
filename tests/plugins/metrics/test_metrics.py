from itertools import permutations
from pkgutil import resolve_name

import numpy as np
import pytest

from acoubench.harness.contracts import Tolerances
from acoubench.harness.errors import NotApplicableError
from acoubench.plugins.metrics import acoubench_metrics
from acoubench.plugins.metrics.peaks import compute_matched_shifts

METRICS = {entry.name: resolve_name(entry.target) for entry in acoubench_metrics()}
GRID = np.arange(0.0, 505.0, 5.0)


def compute_score(name, truth, prediction, frequencies=None, **tolerances):
    truth, prediction = np.array(truth, dtype=float), np.array(prediction, dtype=float)
    if frequencies is None:
        frequencies = GRID[: truth.shape[1]]
    return METRICS[name].score(truth, prediction, np.array(frequencies), Tolerances(**tolerances))


def make_spikes(*frequencies, height=30.0):
    return height * np.isin(GRID, frequencies)


def test_metrics_are_registered_in_column_order():
    assert " ".join(METRICS) == (
        "mae rmse mse r2 relative_l2 peak_frequency_error tl_max_error bw10_error bw20_error "
        "peak_f1 peak_shift"
    )


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mae", 7 / 4),
        ("rmse", 5 / 2),
        ("mse", 25 / 4),
        ("r2", 1 - 25 / 14.75),
        ("relative_l2", 100 * (3 / 5 + 4 / 10) / 2),
        ("peak_frequency_error", 5.0),
        ("tl_max_error", 2.0),
    ],
)
def test_metric_matches_closed_form_value(name, expected):
    assert compute_score(name, [[3, 4], [6, 8]], [[6, 4], [10, 8]]) == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
def test_perfect_prediction_gets_best_score(name):
    truth = [make_spikes(100, 300), make_spikes(250)]
    assert compute_score(name, truth, truth) == (1 if METRICS[name].higher_is_better else 0)


def test_bandwidth_weights_samples_by_cell_width_on_nonuniform_grid():
    frequencies = [100, 200, 400, 800]  # cells of 100, 150, 300 and 400 Hz
    truth, prediction = [[15, 25, 0, 0], [0, 0, 0, 0]], [[0, 0, 15, 25], [0, 0, 0, 0]]
    assert compute_score("bw10_error", truth, prediction, frequencies) == (700 - 250) / 2
    assert compute_score("bw20_error", truth, prediction, frequencies) == (400 - 150) / 2
    assert compute_score("peak_frequency_error", truth, prediction, frequencies) == 600 / 2


def test_bandwidth_uses_levels_from_tolerances():
    assert compute_score("bw20_error", [[0.9, 0.9]], [[0.9, 0.6]], bandwidth_levels=(0.5, 0.8)) == 5


def test_peaks_match_within_window_and_above_prominence():
    truth = [make_spikes(100, 200, 300) + make_spikes(400, height=4.9), make_spikes(50)]
    prediction = [make_spikes(120, 225), make_spikes(45, 60)]
    assert compute_score("peak_f1", truth, prediction) == 2 * 2 / (4 + 4)
    assert compute_score("peak_shift", truth, prediction) == (20 + 5) / 2


def test_peak_matching_agrees_with_brute_force():
    generator = np.random.default_rng(0)
    for true, predicted in generator.uniform(0, 120, (50, 2, 4)):
        pairings = [np.abs(true - order) for order in permutations(predicted)]
        best = min((d[d <= 20] for d in pairings), key=lambda d: (-len(d), d.sum()))
        shifts = compute_matched_shifts(true, predicted, 20)
        assert (len(shifts), shifts.sum()) == (len(best), pytest.approx(best.sum()))


def test_peak_f1_is_zero_without_predicted_peaks():
    assert compute_score("peak_f1", [make_spikes(100)], [make_spikes()]) == 0


def test_relative_l2_skips_all_zero_spectra():
    assert compute_score("relative_l2", [[0, 0], [3, 4]], [[1, 1], [3, 5]]) == pytest.approx(20)


@pytest.mark.parametrize(
    ("name", "truth", "reason"),
    [
        ("r2", [[0.1, 0.1, 0.1]], "constant"),
        ("relative_l2", [[0, 0]], "zero throughout"),
        ("peak_frequency_error", [[1, 1], [2, 2]], "flat"),
        ("bw10_error", [[0, 10]], "never rises above 10"),
        ("bw20_error", [[0, 15]], "never rises above 20"),
        ("bw10_error", [[30]], "single frequency"),
        ("peak_f1", [[0, 1, 0]], "no peak of prominence 5"),
        ("peak_shift", [[0, 1, 0]], "no peak of prominence 5"),
        ("peak_shift", [[0, 9, 0]], "No predicted peak"),
    ],
)
def test_undefined_score_raises_with_reason(name, truth, reason):
    with pytest.raises(NotApplicableError, match=reason):
        compute_score(name, truth, np.zeros_like(truth))


@pytest.mark.parametrize(
    ("name", "response_unit", "expected"),
    [
        ("mae", "Pa", "Pa"),
        ("mse", "dB", "dB²"),
        ("mse", "m/s", "(m/s)²"),
        ("mse", "1", "1"),
        ("relative_l2", "dB", "%"),
        ("peak_shift", "dB", "nm"),
        ("bw10_error", "dB", "nm"),
    ],
)
def test_unit_follows_response_and_axis(name, response_unit, expected):
    assert METRICS[name].get_unit(response_unit, "nm") == expected


def test_tolerances_from_typical_tl_spectra_are_the_defaults():
    frequencies = np.arange(0.0, 1001.0, 5.0)
    spectra = 20 + 15 * np.sin(frequencies / 50)[None]
    assert Tolerances.from_spectra(frequencies, spectra, "tl") == Tolerances()


@pytest.mark.parametrize(
    ("response", "offset", "amplitude"),
    [("absorption", 0.5, 0.45), ("tl", 3, 2), ("reflectance", 2e-4, 1e-4), ("pressure", 1e5, 3)],
)
@pytest.mark.parametrize("axis_scale", [1e-9, 1, 1e6])
def test_every_metric_applies_with_tolerances_from_spectra(response, offset, amplitude, axis_scale):
    phase = np.linspace(1, 20, 400)
    truth, predicted = (offset + amplitude * np.sin(phase + shift)[None] for shift in (0, 0.1))
    frequencies = axis_scale * phase
    tolerances = Tolerances.from_spectra(frequencies, truth, response)
    scores = {
        name: metric.score(truth, predicted, frequencies, tolerances)
        for name, metric in METRICS.items()
    }
    assert scores["peak_f1"] == 1
    assert scores["peak_shift"] == pytest.approx(0.1 * axis_scale, rel=0.1)
    assert truth.min() < min(tolerances.bandwidth_levels) < max(tolerances.bandwidth_levels)
