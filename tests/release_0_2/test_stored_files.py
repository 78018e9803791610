"""Files that 0.2.0 stored open with the same content. `store_files.py` wrote them."""

import numpy as np
import pandas as pd
import pytest

import acoubench

from .store_files import describe_dataset

ROW_KEY = ["task", "dataset", "track", "model"]


def read_results(directory):
    return pd.read_csv(f"{directory}/leaderboard/results.csv").set_index(ROW_KEY).sort_index()


@pytest.mark.parametrize("name", ["maze.nc", "absorber.nc"])
def test_dataset_loads_with_the_same_content(expected, name):
    np.testing.assert_equal(describe_dataset(name), expected["datasets"][name])
    assert acoubench.verify_dataset(name, sample=2)


def test_fitted_models_predict_the_same_spectra(expected):
    assert len(expected["models"]) > 40
    for path, case in expected["models"].items():
        model = acoubench.load_model(path, "model.py:Median")
        spectrum = model.predict(np.array([case["design"]]))[0, ::8]
        # 0.2.0 did not clip predictions to the physical range.
        np.testing.assert_allclose(
            spectrum, np.maximum(case["spectrum"], 0), atol=1e-3, err_msg=path
        )


def test_results_rank_with_the_same_scores(expected):
    leaderboard = acoubench.build_leaderboard("results", out="rebuilt", published=False)
    stored, rebuilt = read_results("results"), read_results("rebuilt")
    assert leaderboard.notes == []
    pd.testing.assert_frame_equal(rebuilt[stored.columns], stored)


def test_results_can_be_submitted_and_verified(expected):
    path = acoubench.submit("results", "again.zip", models=["mean", "nearest-design"])
    assert acoubench.verify(path, datasets=["maze.nc"]).ok


def test_submission_verifies_with_the_same_scores(expected):
    assert acoubench.verify("submission.zip", "board", datasets=["maze.nc"]).ok
    acoubench.build_leaderboard("board", published=False)
    stored, verified = read_results("results"), read_results("board")
    assert len(verified) == 6
    np.testing.assert_allclose(verified["mae"], stored.loc[verified.index, "mae"], rtol=1e-5)


def test_a_run_adds_to_stored_results_with_the_same_seeded_score(expected):
    model = "mlp[depth=1,steps=30,width=8]"
    stored = read_results("results")
    acoubench.run("quick", dataset="maze.nc", models=[model], out="results", published=False)
    updated = read_results("results")
    assert set(updated.index) == set(stored.index)
    scores = updated.xs(model, level="model")["mae"].tolist()
    assert scores == pytest.approx(
        stored.xs(model, level="model")["mae"].tolist() * len(scores), rel=1e-3
    )
