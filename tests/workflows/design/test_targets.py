import numpy as np
import pytest

from acoubench.harness.contracts import ABSORPTION, TL, Band
from acoubench.workflows.design.results import Verdict
from acoubench.workflows.design.targets import BandTarget, CurveTarget

GRID = np.arange(100.0, 1701.0, 5.0)


def test_band_target_detects_a_dip_between_grid_frequencies():
    limits = [(Band(691.3, 760), 20), (Band(750, 1800), 10)]
    target = BandTarget.from_limits(TL, limits, GRID, 20)
    assert target.frequencies[[0, -1]].tolist() == [691.3, 1800]
    assert np.diff(target.frequencies).max() < 1
    spectrum = np.where(np.abs(target.frequencies - 752.5) < 1, 15.0, 21.0)
    verdict = Verdict.from_spectrum(target, spectrum)
    assert (verdict.met, verdict.error) == (False, 5)
    assert [band.margin for band in verdict.margins] == [-5, 5]
    assert verdict.worst_frequency == pytest.approx(752.5, abs=1)
    assert {691.3, 750, 760, 1800} <= set(target.subsample(GRID, 30).frequencies)


def test_key_points_are_interpolated_without_overshoot():
    points, values = np.array([200.0, 503, 600, 900]), np.array([5.0, 30, 30, 10])
    curve = CurveTarget.from_points(TL, points, values, GRID, None)
    assert set(curve.frequencies) == {503, *range(200, 901, 5)}
    np.testing.assert_allclose(np.interp(points, curve.frequencies, curve.values), values)
    assert (curve.values.min(), curve.values.max()) == pytest.approx((5, 30))
    assert np.interp(400, curve.frequencies, curve.values) > np.interp(400, points, values) + 1


def test_dense_curve_is_evaluated_at_its_own_frequencies_within_two_percent():
    frequencies = np.geomspace(150, 1500, 60)
    curve = CurveTarget.from_points(TL, frequencies, np.full(60, 10.0), GRID, None)
    np.testing.assert_array_equal(curve.frequencies, frequencies)
    verdicts = [Verdict.from_spectrum(curve, np.full(60, tl)) for tl in (10.19, 10.21)]
    assert [verdict.met for verdict in verdicts] == [True, False]


@pytest.mark.parametrize(
    ("response", "value", "expected"),
    [(ABSORPTION, 1.03, False), (ABSORPTION, 1, True), (TL, -0.1, False), (TL, -1e-12, True)],
)
def test_exact_match_is_met_only_within_the_physical_range(response, value, expected):
    values = np.r_[value, np.full(29, 0.9)]
    curve = CurveTarget.from_points(response, GRID[:30], values, GRID, None)
    assert Verdict.from_spectrum(curve, values).met is expected
