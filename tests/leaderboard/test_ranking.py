import numpy as np
import pytest

from acoubench.leaderboard.ranking import compute_standings


def compute_ranks(errors):
    return {name: standing.rank for name, standing in compute_standings(errors).items()}


def test_large_sample_interval_matches_the_normal_approximation():
    errors = np.random.default_rng(0).exponential(size=2000)
    low, high = compute_standings({"a": [errors]})["a"].interval
    half = 1.96 * errors.std() / np.sqrt(len(errors))
    assert [errors.mean() - low, high - errors.mean()] == pytest.approx([half, half], rel=0.12)


def test_pairing_separates_entries_whose_intervals_overlap():
    errors = np.random.default_rng(0).exponential(size=100)
    result = compute_standings({"a": [errors], "b": [errors + 0.01]})
    assert result["b"].interval[0] < result["a"].interval[1]
    assert (result["a"].rank, result["b"].rank) == (1, 2)


def test_indistinguishable_entries_share_a_rank():
    errors = np.random.default_rng(0).exponential(size=100)
    entries = {"a": [errors], "same": [errors] * 3, "like": [errors[::-1] + 0.01]}
    assert compute_ranks(entries | {"bad": [errors + 5]}) == {
        "a": 1,
        "same": 1,
        "like": 1,
        "bad": 4,
    }


def test_difference_within_the_spread_of_seeds_is_not_significant():
    errors = np.linspace(1, 2, 100)
    assert compute_ranks({"a": [errors - 0.5, errors, errors + 0.4], "b": [errors]}) == {
        "a": 1,
        "b": 1,
    }
    assert compute_ranks({"a": [errors - 0.04, errors - 0.03], "b": [errors]}) == {"a": 1, "b": 2}


def test_false_positive_rate_is_about_5_percent():
    random = np.random.default_rng(1)
    trials = [{name: [random.exponential(size=60)] for name in "ab"} for _ in range(200)]
    assert 2 <= sum(max(compute_ranks(trial).values()) == 2 for trial in trials) <= 22


def test_interval_is_independent_of_other_entries():
    scores, other = np.random.default_rng(0).exponential(size=(2, 3, 50))
    alone = compute_standings({"a": list(scores)})["a"].interval
    assert compute_standings({"b": list(other), "a": list(scores)})["a"].interval == pytest.approx(
        alone
    )


def test_too_few_cases_are_ranked_by_mean_without_intervals():
    result = compute_standings({"a": [np.array([1.0, 4])], "b": [np.array([2.0, 2])]})
    assert [(scores.rank, scores.interval) for scores in result.values()] == [(2, None), (1, None)]
