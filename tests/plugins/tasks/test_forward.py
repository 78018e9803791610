import csv
import shutil

import numpy as np
import pytest
import xarray

import acoubench

MODEL_SOURCE = """
import numpy as np
import acoubench

class Linear(acoubench.ForwardModel):
    def fit(self, training):
        self.seen = len(training.train), len(training.validation)
        inputs = np.c_[training.train.designs, np.ones(len(training.train))]
        self.weights = np.linalg.lstsq(inputs, training.train.spectra)[0]

    def predict(self, designs):
        return np.c_[designs, np.ones(len(designs))] @ self.weights

    def report(self):
        return {"seen": self.seen}

class Tuned(Linear):
    has_learning_rate = True

    def fit(self, training):
        if training.learning_rate_scale > 1:
            raise FloatingPointError("diverged")
        super().fit(training)
        self.weights *= 3 * training.learning_rate_scale

class Broken(Linear):
    def fit(self, training):
        raise RuntimeError("fit failed")
"""


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    (path := tmp_path_factory.mktemp("model_file") / "models.py").write_text(MODEL_SOURCE)
    return path


@pytest.fixture(scope="module")
def arguments(coarse_maze, model_file, tmp_path_factory):
    return {
        "dataset": coarse_maze(500),
        "models": ["mean", *(f"{model_file}:{name}" for name in ("Linear", "Tuned", "Broken"))],
        "protocol": "standard",
        "out": tmp_path_factory.mktemp("results"),
        "jobs": 1,
    }


@pytest.fixture(scope="module")
def first_run(arguments):
    return acoubench.run("quick", **arguments)


def test_mean_model_scores_match_numpy(first_run, arguments):
    dataset = acoubench.load_dataset(arguments["dataset"])
    train, test = (dataset.samples("main", part).spectra for part in ("train", "test"))
    errors = np.abs(test - train.mean(axis=0))
    result = first_run.rows[0].result
    assert result["scores"]["mae"] == pytest.approx(errors.mean(), rel=1e-5)
    np.testing.assert_allclose(result["errors"], errors.mean(axis=1), rtol=1e-4)
    assert result["bands"]["mae"][0] == pytest.approx(errors[:, 0].mean(), rel=1e-3)
    with xarray.open_dataset(first_run.rows[0].path.with_name("predictions.nc")) as stored:
        assert stored.tl.shape == test.shape


def test_model_sees_only_training_and_validation_designs(first_run):
    assert first_run.rows[1].result["fit"]["seen"] == [400, 50]


def test_search_selects_the_best_rate_and_survives_a_divergence(first_run):
    _, linear, tuned, _ = (row.result for row in first_run.rows)
    assert tuned["fit"]["learning_rate_scale"] == pytest.approx(1 / 3)
    assert tuned["scores"]["mae"] == pytest.approx(linear["scores"]["mae"])


def test_failed_fit_is_a_row_with_a_traceback(first_run):
    (failure,) = first_run.failures
    assert failure.error == "RuntimeError: fit failed"
    assert "models.py" in failure.traceback_path.read_text()
    with (first_run.leaderboard.directory / "results.csv").open() as file:
        statuses = sorted(row["status"] for row in csv.DictReader(file))
    assert statuses == ["failed", "ok", "ok", "ok"]


def test_second_run_repeats_only_missing_jobs(first_run, arguments):
    fit = first_run.rows[0].path.with_name("fit.json")
    fitted_at = fit.stat().st_mtime_ns
    first_run.rows[0].path.unlink()
    second_run = acoubench.run("quick", **arguments)
    assert second_run.rows[0].result["scores"] == first_run.rows[0].result["scores"]
    assert fit.stat().st_mtime_ns == fitted_at
    assert second_run.rows[1].provenance == first_run.rows[1].provenance


def test_file_based_model_loads_only_when_named_again(first_run, arguments, model_file, tmp_path):
    moved = shutil.copy(first_run.rows[1].path.with_name("model.safetensors"), tmp_path)
    with pytest.raises(acoubench.InputError, match="name it again"):
        acoubench.predict(moved)
    designs = acoubench.load_dataset(arguments["dataset"]).samples("main", "test").designs
    predicted = acoubench.predict(moved, designs=designs, model=f"{model_file}:Linear")
    with xarray.open_dataset(first_run.rows[1].path.with_name("predictions.nc")) as stored:
        np.testing.assert_allclose(predicted.spectra, stored.tl.clip(min=0), rtol=1e-6)


def test_predict_reports_a_design_outside_the_training_range(first_run, command):
    outcome = command(f"predict {first_run.rows[0].path.parent} --set d=2.5")
    assert outcome.status == 0
    assert outcome.out.startswith("frequency_hz,tl_db,extrapolated\n+100,")
    assert "d = 2.5 is outside 0.8 to 1.8" in outcome.err


def test_small_dataset_is_cross_validated_and_its_winner_refitted(
    coarse_maze, model_file, tmp_path
):
    models = ["mean", f"{model_file}:Linear"]
    outcome = acoubench.run("quick", dataset=coarse_maze(40), models=models, out=tmp_path, jobs=1)
    assert [row.subject["split"] for row in outcome.rows] == ["cross-validation"] * 2
    assert len(outcome.rows[0].result["errors"]) == 40
    (refit,) = outcome.follow_ups
    assert (refit.subject["model"], refit.result["seen"][0]) == (models[1], 40)
    fitted, mae = (
        acoubench.load_model(refit.path.parent, models[1]),
        outcome.rows[1].result["scores"]["mae"],
    )
    assert fitted.metadata.held_out_mae == pytest.approx(mae, rel=1e-4)
    assert fitted.held_out_errors.shape == (40, 33)
    assert fitted.held_out_errors.mean() == pytest.approx(mae, rel=1e-4)
