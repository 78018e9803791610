import numpy as np
import pytest

from acoubench.plugins.solvers.modal.sweep import run_rational_sweep

GRID = np.arange(1.0, 1001.0)


def run_sweep(function):
    sampled = []
    values = run_rational_sweep(lambda f: sampled.extend(f) or function(f)[:, None], GRID, 1)[:, 0]
    assert len(sampled) == len(set(sampled))
    return values, len(sampled)


@pytest.mark.parametrize("seed", range(5))
def test_sweep_finds_resonances_between_its_samples(seed):
    poles = np.random.default_rng(seed).uniform(50, 1200, 15) * (1 + 5e-4j)

    def compute_response(f):
        return np.exp(-1j * f / 500) * np.sum(1 / (poles**2 - f[:, None] ** 2), axis=1)

    values, sample_count = run_sweep(compute_response)
    assert values / compute_response(GRID) == pytest.approx(1, abs=1e-5)
    assert sample_count < 100


def test_band_with_many_columns_is_not_halved_before_convergence():
    poles = np.linspace(50, 1000, 64)[:, None] * (1 + 5e-3j) + np.arange(5)
    sampled = []

    def compute_response(f):
        return np.sum(1 / (poles - f[:, None, None]), axis=1)

    values = run_rational_sweep(lambda f: sampled.extend(f) or compute_response(f), GRID, 5)
    assert values / compute_response(GRID) == pytest.approx(1, abs=1e-5)
    assert len(sampled) < 200


def test_noise_is_solved_at_every_frequency():
    noise = np.random.default_rng(0).normal(size=1001) + 1j
    values, sample_count = run_sweep(lambda f: noise[f.astype(int)])
    assert np.array_equal(values, noise[1:])
    assert sample_count == len(GRID)


@pytest.mark.parametrize("constant", [0j, 1 + 0j])
def test_constant_response_is_reproduced(constant):
    values, _ = run_sweep(lambda f: np.full(len(f), constant))
    assert values == pytest.approx(constant)
