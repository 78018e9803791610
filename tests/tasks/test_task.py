"""The task of the manual's example, installed as a plugin and run in real workers."""

import json
import os
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import acoubench
from acoubench.harness import registry
from acoubench.records.summaries import Summary
from acoubench.tasks.suites import read_suite

PAGE = Path(__file__).parents[2] / "docs/tasks.md"
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1]
OTHER_ENTRIES = """
class Lookup(RandomSearch):
    def search(self, training, band, solve):
        return training.train.designs[training.train.spectra[:, band].min(axis=1).argmax()]

class OverBudget(RandomSearch):
    def search(self, training, band, solve):
        return solve(training.train.designs)
"""
OTHER_TASKS = """
import acoubench
import numpy as np

class Bias(acoubench.Task):
    entry_kind = "forward"
    primary_score = acoubench.Score("bias")
    secondary_scores = (acoubench.Score("points", ""),)

    def run_entry(self, entry, training, context):
        entry.fit(training)
        return {"spectra": entry.predict(context.dataset.samples(context.split, "test").designs)}

    def score_cases(self, answers, context):
        difference = answers["spectra"] - context.dataset.samples(context.split, "test").spectra
        return {"bias": np.abs(difference.mean(axis=1)), "points": [difference.shape[1]]}

class Misspelt(Bias):
    def score_cases(self, answers, context):
        return {"bais": [1]}

class NotFinite(Bias):
    def score_cases(self, answers, context):
        return {"bias": [1, np.nan], "points": [1]}

class Incomplete(acoubench.Task):
    entry_kind = "forward"

@acoubench.hookimpl
def acoubench_tasks():
    for name in ("Bias", "Misspelt", "NotFinite", "Incomplete"):
        yield acoubench.Entry(name.lower(), "", f"other_tasks:{name}")
"""


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    (directory / "band_search.py").write_text(EXAMPLE + OTHER_ENTRIES)
    (directory / "other_tasks.py").write_text(OTHER_TASKS)
    (dist_info := directory / "example_tasks-0.dist-info").mkdir()
    (dist_info / "METADATA").write_text("Name: example-tasks\nVersion: 0\n")
    (dist_info / "entry_points.txt").write_text("[acoubench]\na = band_search\nb = other_tasks\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(directory)
        patch.setenv("PYTHONPATH", str(directory), prepend=os.pathsep)
        registry._discover_listings.cache_clear()
        yield directory
    registry._discover_listings.cache_clear()
    for module in ("band_search", "other_tasks"):
        sys.modules.pop(module, None)


@pytest.fixture(scope="module")
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(60))


@pytest.fixture(scope="module")
def finished_run(site_directory, maze):
    (suite := site_directory / "suite.toml").write_text("""
        task = "band-search"
        models = ["band_search.py:Lookup"]
        [[table]]
        bands = 6
        seeds = 2
        models = ["band_search.py:Lookup", "band_search.py:RandomSearch"]
        [[table]]
        bands = 3
        models = ["band_search.py:Lookup", "band_search.py:OverBudget"]
        [[table]]
        task = "bias"
        models = ["mean"]
        [[table]]
        task = "misspelt"
        models = ["mean"]
        [[table]]
        task = "notfinite"
        models = ["mean"]
    """)
    return acoubench.run(suite, dataset=maze, out=site_directory / "results", jobs=1)


@pytest.fixture(scope="module")
def submission(finished_run, site_directory):
    return acoubench.submit(site_directory / "results", site_directory / "submission.zip")


def write_modified_submission(submission, path, modify):
    """Keep the first result of `band-search`, after `modify(result, answers)`."""
    with zipfile.ZipFile(submission) as archive:
        manifest = json.loads(archive.read("submission.json"))
        index = [result["task"] for result in manifest["results"]].index("band-search")
        answers = safetensors.numpy.load(archive.read(f"results/{index}.safetensors"))
    manifest["results"] = [manifest["results"][index]]
    modify(manifest["results"][0], answers)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("submission.json", json.dumps(manifest))
        archive.writestr("results/0.safetensors", safetensors.numpy.save(answers))
    return path


def test_example_has_at_most_40_lines():
    assert len(EXAMPLE.splitlines()) <= 40


def test_summary_stores_the_declared_primary_score_of_each_case(finished_run, maze):
    result = Summary.from_record(finished_run.rows[0]).result
    assert dict(result.primary) == {"name": "worst_level", "unit": "dB", "higher_is_better": True}
    bands = np.array_split(maze.samples("main", "train").spectra, 6, axis=1)
    expected = [band.min(axis=1).max() for band in bands]
    np.testing.assert_allclose(result.case_scores, expected, rtol=1e-4)
    assert result.scores["worst_level"] == pytest.approx(np.mean(expected), rel=1e-5)
    assert "mae" not in result.scores


def test_each_seed_gives_the_entry_other_random_numbers(finished_run):
    first, second = (row.result for row in finished_run.rows[1:4:2])
    assert first["errors"] != second["errors"]
    assert 0 < first["fit"]["solver_calls"] <= 24


def test_tables_with_different_options_are_ranked_apart(finished_run):
    tables = [table for table in finished_run.leaderboard.tables if table.key.task == "band-search"]
    assert [table.key.track for table in tables] == ["bands = 3", "bands = 6"]
    assert [table.headline[0].name for table in tables] == ["worst_level"] * 2


def test_task_without_a_budget_accepts_built_in_entries(finished_run, maze):
    (row,) = (row for row in finished_run.rows if row.subject["task"] == "bias")
    train, test = (maze.samples("main", part).spectra for part in ("train", "test"))
    expected = np.abs(train.mean() - test.mean(axis=1)).mean()
    assert row.result["scores"]["bias"] == pytest.approx(expected, rel=1e-4)
    assert row.result["scores"]["points"] == 33


def test_budget_overrun_and_invalid_scores_fail_with_their_cause(finished_run):
    over_budget, misspelt, not_finite = (record.error for record in finished_run.failures)
    assert "budget=12" in over_budget
    assert "['bais'], expected ['bias', 'points']" in misspelt
    assert "1 non-finite" in not_finite


def test_incomplete_task_is_rejected_with_its_missing_members(site_directory, tmp_path):
    (suite := tmp_path / "suite.toml").write_text('task = "incomplete"')
    with pytest.raises(acoubench.InputError, match="primary_score and run_entry and score_cases"):
        read_suite(suite, {})


def test_verified_submission_has_the_scores_of_the_run(submission, finished_run, maze, tmp_path):
    verification = acoubench.verify(submission, tmp_path, datasets=[maze])
    assert verification, str(verification)
    assert len(verification.verdicts) == 6
    original, verified = (
        {
            (*table.key[:2], Path(row.model).name): row.scores
            for table in tables
            for row in table.ranked
        }
        for tables in (
            finished_run.leaderboard.tables,
            acoubench.build_leaderboard(tmp_path).tables,
        )
    )
    assert verified == original


@pytest.mark.parametrize(
    ("modify", "message"),
    [
        (lambda result, _: result["scores"].update(worst_level=99), "worst_level is given as 99"),
        (lambda result, _: result["errors"].reverse(), "cases differ"),
        (lambda _, answers: answers.update(designs=answers["designs"][1:]), "rejects its answers"),
        (lambda _, answers: answers.update(designs=answers["designs"][:, 1:].copy()), "rejects"),
        (lambda _, answers: answers.update(other=answers.pop("designs")), "KeyError"),
    ],
)
def test_verify_fails_a_modified_result(submission, maze, tmp_path, modify, message):
    path = write_modified_submission(submission, tmp_path / "modified.zip", modify)
    verification = acoubench.verify(path, datasets=[maze])
    assert not verification
    assert message in str(verification)


@pytest.mark.parametrize("options", [{"bands": "many"}, {"protocol": "paper"}, {"other": 1}])
def test_verify_rejects_options_that_the_task_lacks(submission, maze, tmp_path, options):
    path = write_modified_submission(
        submission, tmp_path / "modified.zip", lambda result, _: result.update(options=options)
    )
    with pytest.raises(acoubench.InputError, match="not a valid result of the task band-search"):
        acoubench.verify(path, datasets=[maze])


def test_reproduce_rejects_cases_that_are_not_test_designs(submission, maze, site_directory):
    models = [f"{site_directory}/band_search.py:{name}" for name in ("Lookup", "RandomSearch")]
    with pytest.raises(acoubench.InputError, match="can only be score-checked"):
        acoubench.reproduce(submission, models=models, datasets=[maze])
