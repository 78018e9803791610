import shutil

import numpy as np
import pytest

import acoubench
from acoubench.leaderboard.grouping import group_tables
from acoubench.records.summaries import read_summaries
from acoubench.workflows.leaderboard.overlays import read_overlays


@pytest.fixture(scope="module")
def finished_run_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    options = {"dataset": "ring-maze", "models": ["mean", "nearest-neighbours"], "jobs": 1}
    acoubench.run("quick", out=directory, published=False, **options)
    return directory


@pytest.fixture
def table(finished_run_directory, tmp_path):
    return read_table(shutil.copytree(finished_run_directory, tmp_path / "run"))


def read_table(directory):
    (table,) = group_tables(read_summaries([directory])[0])
    return table


def get_predictions_path(row):
    return row.jobs[0].record.path.with_name("predictions.nc")


def test_every_entry_has_a_curve_for_each_of_the_leaders_designs(table):
    leader, other = table["nearest-neighbours"], table["mean"]
    added = read_overlays(table, other)
    shown = {example.row for example in other.result.examples + added}
    assert shown >= {example.row for example in leader.result.examples}
    mean = acoubench.load_dataset("ring-maze").samples("main", "train").spectra.mean(axis=0)
    assert np.allclose([example.predicted for example in added], mean, atol=1e-4)
    assert not read_overlays(table, leader)


@pytest.mark.parametrize(
    "keys",
    [
        "task = 'inverse'\ntracks = ['one']\ntargets = 8\nsplit = 'main'\n"
        "models = ['nearest-design', 'regression[steps=5]']",
        "models = ['mean', 'nearest-neighbours']",
        "track = 'apart'\nsplit = 'main'\nmodels = ['mean', 'nearest-neighbours']",
    ],
)
def test_overlays_exist_when_the_summary_and_the_fit_are_in_different_directories(
    coarse_maze, tmp_path, keys
):
    suite = tmp_path / "suite.toml"
    suite.write_text(f"dataset = '{coarse_maze(200)}'\nprotocol = 'quick'\n{keys}")
    (table,) = acoubench.run(suite, out=tmp_path, jobs=1).leaderboard.tables
    leader, other = table.ranked
    truths = {example.row: example.truth for example in leader.result.examples}
    added = read_overlays(table, other)
    assert added
    for overlay in added:
        error = np.abs(overlay.predicted - truths[overlay.row]).mean()
        assert np.isclose(error, other.jobs[0].result.case_scores, rtol=1e-3).any()


def test_predictions_of_another_fit_are_not_shown(table):
    shutil.copy(
        get_predictions_path(table["nearest-neighbours"]), get_predictions_path(table["mean"])
    )
    assert not read_overlays(table, table["mean"])


def test_corrupt_predictions_give_no_overlays(table):
    get_predictions_path(table["mean"]).write_bytes(b"half a file")
    assert not read_overlays(table, table["mean"])


def test_summary_in_a_variant_directory_uses_the_predictions_above_it(table, tmp_path):
    path, expected = table["mean"].jobs[0].record.path, read_overlays(table, table["mean"])
    path.with_name("variant-2").mkdir()
    path.rename(path.with_name("variant-2") / path.name)
    (moved,) = acoubench.build_leaderboard(tmp_path, published=False).tables
    assert len(read_overlays(moved, moved["mean"])) == len(expected) > 0
