import numpy as np
import pytest

from acoubench import BudgetedEvaluator, Dataset, DesignSpace, Parameter
from acoubench.plugins.tasks.inverse.proposals import Proposals
from acoubench.plugins.tasks.inverse.summary import summarize_proposals

SPACE = DesignSpace((Parameter("level", 0, 10, step=1), Parameter("unused", 0, 1)))


def solve_flat(designs):
    """Return a flat spectrum at `level`, or NaN if `level` is 9."""
    return np.where(designs[:, :1] == 9, np.nan, designs[:, :1]) * np.ones(3)


@pytest.fixture
def dataset():
    designs = np.array([[0, 0], [2, 0], [4, 0], [6, 0], [7, 0]], dtype=float)
    splits = {"main": np.array([1, 1, 2, 3, 3])}
    return Dataset("flat", SPACE, np.array([100.0, 200, 300]), designs, solve_flat(designs), splits)


def summarize_designs(dataset, track, designs):
    designs = np.array(designs, dtype=float)
    claims = np.arange(designs[..., 0].size).reshape(designs.shape[:2]) / 10
    proposals = Proposals.from_bytes(Proposals(np.array([3, 4]), designs, claims).to_bytes(dataset))
    solved = BudgetedEvaluator(SPACE, dataset.frequencies, solve_flat).evaluate(proposals.designs)
    return summarize_proposals(dataset, "main", track, proposals, solved, ["mae"])[0]


@pytest.mark.parametrize("level", [9, np.nan, np.inf])
def test_infeasible_proposal_scores_as_the_mean_training_spectrum(dataset, level):
    summary = summarize_designs(dataset, "one", [[[6, 0]], [[level, 0]]])
    assert summary.case_scores.tolist() == [0, 6]
    assert summary.scores["mae"] == 3
    assert summary.scores["feasible_share"] == 50
    assert summary.scores["solver_calls"] == 0


def test_many_proposals_give_the_best_error_the_mean_error_and_the_diversity(dataset):
    designs = [[[0, 1], [6, 0], [6, 1]], [[8, 0], [8, 0], [2, 0]]]
    scores = summarize_designs(dataset, "many", designs).scores
    assert scores["mae"] == 0.5
    assert scores["claimed_mae"] == pytest.approx((0.1 + 0.3) / 2)
    assert scores["mean_mae"] == pytest.approx((6 + 1 + 1 + 5) / 6)
    assert scores["good_share"] == pytest.approx(100 * 4 / 6)
    assert scores["diversity"] == pytest.approx(100 * 0.5**0.5 / 2)
    assert scores["solver_calls"] == 2.5
