"""The published results, and the tools that write them."""

import runpy
from contextlib import chdir
from pathlib import Path

import pytest

import acoubench
from acoubench.harness.files import read_toml
from acoubench.leaderboard import published
from acoubench.leaderboard.grouping import group_tables
from acoubench.leaderboard.published import SOURCES
from acoubench.leaderboard.site.glossary import describe_column
from acoubench.plugins.datasets import acoubench_datasets
from acoubench.records.summaries import read_summaries
from acoubench.tasks.scoring import SHARED_KINDS
from acoubench.tasks.suites import read_suite

TOOLS = Path(__file__).parents[2] / "tools"
result_tables = runpy.run_path(str(TOOLS / "write_result_tables.py"))
publish = runpy.run_path(str(TOOLS / "publish_results.py"))["publish_summaries"]

MODEL_WITH_DATA_FILE = """
from pathlib import Path

import acoubench


class Level(acoubench.ForwardModel):
    def fit(self, training):
        level = float(Path(__file__).with_name("level.txt").read_text())
        self.spectrum = training.train.spectra[:1] + level

    def predict(self, designs):
        return self.spectrum.repeat(len(designs), axis=0)
"""


def test_manual_tables_and_suite_file_match_the_results():
    stale = [
        path.name
        for path, text in result_tables["compute_file_contents"]().items()
        if path.read_text(encoding="utf-8") != text
    ]
    assert not stale, "Run: make leaderboard"


def test_results_take_under_20_mb():
    assert sum(path.stat().st_size for path in published.RESULTS_ROOT.rglob("*.json")) < 20e6


def test_published_score_equals_a_rerun_of_its_suite(tmp_path):
    tasks = read_suite(published.RESULTS_ROOT / "suite.toml", {})
    assert any(table.protocol == "quick" and "mean" in table.models for table in tasks)
    options = {"dataset": "ring-maze", "models": ["mean", "nearest-neighbours"], "jobs": 1}
    (local,) = acoubench.run("quick", out=tmp_path, published=False, **options).leaderboard.tables
    summaries, _ = read_summaries(
        [published.RESULTS_ROOT / published.get_table_directory(local.key)]
    )
    (stored,) = group_tables(summaries)
    for row in local.rows:
        assert row.scores["mae"] == pytest.approx(stored[row.model].scores["mae"], rel=1e-6)


def test_publishing_replaces_whole_rows_and_keeps_the_others(tmp_path):
    def run_and_publish(commit, **options):
        acoubench.run("quick", dataset="ring-maze", out=tmp_path / commit, jobs=1, **options)
        publish(tmp_path / commit, commit, tmp_path / "results")

    run_and_publish("first", models=["mean", "nearest-neighbours"], seeds=2)
    run_and_publish("second", models=["mean"])
    summaries, read_errors = read_summaries([tmp_path / "results"])
    found = {
        (summary.model, summary.seed): (
            summary.record.provenance["commit"],
            bool(summary.result.examples),
        )
        for summary in summaries
    }
    assert not read_errors
    assert found == {
        ("mean", 0): ("second", True),
        ("nearest-neighbours", 0): ("first", True),
        ("nearest-neighbours", 1): ("first", False),
    }


def test_published_summary_holds_no_local_path(tmp_path):
    (tmp_path / "model.py").write_text(MODEL_WITH_DATA_FILE)
    (tmp_path / "level.txt").write_text("3")
    options = {"dataset": "ring-maze", "out": tmp_path / "run", "jobs": 1, "published": False}
    with chdir(tmp_path):
        (record,) = acoubench.run("quick", models=["model.py:Level"], **options).rows
    assert any(tmp_path.name in name for name in record.observed_inputs)
    publish(tmp_path / "run", "commit", tmp_path / "results")
    (path,) = (tmp_path / "results").rglob("summary.json")
    assert tmp_path.name not in path.read_text("utf-8")


def test_publishing_adds_overlays_for_the_leaders_designs(tmp_path):
    acoubench.run("quick", dataset="ring-maze", models=["mean"], out=tmp_path / "run", jobs=1)
    assert publish(tmp_path / "run", "commit", tmp_path / "results") == 1
    (mean,), _ = read_summaries([tmp_path / "results"])
    summaries, _ = read_summaries(
        [published.RESULTS_ROOT / published.get_table_directory(mean.table)]
    )
    leader = group_tables(summaries)[0].ranked[0]
    local, expected = ({example.row for example in row.result.examples} for row in (mean, leader))
    assert local >= expected


def test_rewriting_a_block_preserves_the_surrounding_text():
    block = "<!-- results: ranking dataset=ring-maze protocol=quick columns=mae -->\n"
    page = f"Before\n{block}| old |\n<!-- end -->\nAfter"
    tables = result_tables["read_published_tables"]()
    rewritten = result_tables["rewrite_blocks"](page, tables)
    assert rewritten.startswith(f"Before\n{block}Split main, quick protocol")
    assert rewritten.endswith("\n<!-- end -->\nAfter")
    assert "resonance-net" in rewritten
    assert "old" not in rewritten
    with pytest.raises(LookupError, match="no table"):
        result_tables["rewrite_blocks"](page.replace("ring-maze", "nothing"), tables)


def test_published_columns_and_third_party_datasets_have_descriptions():
    descriptions = {
        ("metric", i.entry.name): i.entry.summary for i in acoubench.list_entries("metric")
    }
    sources = read_toml(published.RESULTS_ROOT / SOURCES)
    built_in = {entry.name for entry in acoubench_datasets()}
    for table in result_tables["read_published_tables"]():
        assert table.dataset in built_in or table.key.dataset_id in sources
        assert all(describe_column(column.name, descriptions) for column in table.columns)


def test_published_rows_have_curves_for_the_leaders_designs():
    """A new leader has other designs: run `make results` for its whole table."""
    missing = [
        f"{table.title}, {table.key.split}: {row.model}"
        for table in result_tables["read_published_tables"]()
        if table.key.task != "compact" and not table.ranked[0].verification
        for row in table.ranked
        if not row.verification and not get_example_rows(row) >= get_expected_rows(row, table)
    ]
    assert not missing


def get_expected_rows(row, table):
    """Inverse runs at these commits kept no spectra to overlay, as docs/results.md says."""
    commit = row.jobs[0].record.provenance["commit"]
    shared_only = table.key.task == "inverse" and commit in ("3395156", "3b369cd")
    examples = table.ranked[0].result.examples
    return {example.row for example in examples if not shared_only or example.kind in SHARED_KINDS}


def get_example_rows(row):
    return {example.row for example in row.result.examples}
