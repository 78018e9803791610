import shutil

import pytest

from acoubench import InputError, build_leaderboard


def test_row_averages_a_model_over_its_seeds(add_summary, results):
    add_summary("slow", 5)
    add_summary("good", 1, seed=0)
    add_summary("good", 2, seed=1)
    board = build_leaderboard(results)
    (table,) = board.tables
    assert [(row.model, row.rank) for row in table.rows] == [("good", 1), ("slow", 2)]
    assert table["good"].scores["mae"] == pytest.approx(1.5)
    assert table["good"].standing.score == pytest.approx(1.5)
    assert "good" in str(board)
    written = {path.name for path in (results / "leaderboard").glob("[!.]*")}
    assert written == {"index.html", "leaderboard.md", "results.csv"}


@pytest.mark.parametrize(
    "key", ["task", "track", "dataset_id", "split", "protocol", "verification"]
)
def test_results_with_different_keys_never_share_a_table(add_summary, results, key):
    add_summary("a")
    add_summary("b", **{key: "other"})
    assert [len(table.rows) for table in build_leaderboard(results).tables] == [1, 1]


def test_duplicate_job_counts_once_with_its_newest_result(add_summary, results, tmp_path):
    add_summary("a", 1)
    shutil.copytree(results, tmp_path / "copy")
    add_summary("a", 2, directory=tmp_path / "newer")
    board = build_leaderboard(tmp_path / "newer", results, tmp_path / "copy", results, out=tmp_path)
    assert board.directory == tmp_path / "leaderboard"
    assert [job.scores["mae"] for job in board.tables[0]["a"].jobs] == pytest.approx([2])


def test_only_seeds_of_the_newest_code_count(add_summary, results):
    add_summary("a", 1, seed=1, code="old")
    add_summary("a", 3, seed=0, code="new")
    board = build_leaderboard(results)
    assert board.tables[0]["a"].scores["mae"] == pytest.approx(3)
    assert "Left out seed 1, run on older code" in str(board)


def test_corrupt_or_invalid_summary_is_reported_and_skipped(add_summary, results):
    add_summary("whole")
    cut, empty = add_summary("cut").path, add_summary("empty", result={"errors": []}).path
    cut.write_bytes(cut.read_bytes()[:200])
    board = build_leaderboard(results)
    assert [row.model for row in board.tables[0].rows] == ["whole"]
    assert str(cut) in board.notes[0]
    assert str(empty) in board.notes[1]


def test_optional_keys_may_be_absent(add_summary, results):
    record = add_summary("bare")
    for key in record.result.keys() - {"errors", "scores"}:
        del record.result[key]
    record.path.write_bytes(record.to_json())
    add_summary("full", 2)
    assert build_leaderboard(results).tables[0]["bare"].rank == 1


def test_perfect_scores_and_tables_of_failures_are_shown(add_summary, results):
    add_summary("exact", 0.0, baseline="exact")
    add_summary("also", 0.0)
    add_summary("broken", status="failed", error="Out of memory", split="other")
    exact, broken = build_leaderboard(results).tables
    assert [row.rank for row in exact.rows] == [1, 1]
    assert broken["broken"].status == "failed"


def test_missing_or_empty_directory_raises_input_error(tmp_path):
    with pytest.raises(InputError, match="is not a directory"):
        build_leaderboard(tmp_path / "missing")
    with pytest.raises(InputError, match="No results in"):
        build_leaderboard(tmp_path)
    assert not list(tmp_path.iterdir())


def test_unrelated_files_are_not_overwritten(add_summary, results):
    add_summary("a")
    foreign_file = results / "leaderboard" / "index.html"
    foreign_file.parent.mkdir()
    foreign_file.write_text("mine")
    with pytest.raises(InputError, match="did not write"):
        build_leaderboard(results)
    assert foreign_file.read_text() == "mine"


def test_command_prints_the_table(add_summary, results, command):
    add_summary("some-model")
    assert "some-model" in command(f"leaderboard {results}").out


def test_dataframe_has_a_row_for_each_entry(add_summary, results):
    add_summary("good", 1, seed=0)
    add_summary("good", 2, seed=1)
    add_summary("broken", status="failed")
    frame = build_leaderboard(results).to_dataframe().set_index("model")
    good = frame.loc["good"]
    assert (good["dataset"], good["rank"], good["seeds"], good["primary"]) == ("duct", 1, 2, "mae")
    assert good["interval_low"] < good["mae"] == pytest.approx(1.5)
    assert frame.loc["broken", "status"] == "failed"
    assert frame.loc["broken", ["rank", "mae"]].isna().all()


def test_html_representation_shows_names_as_text(add_summary, results):
    add_summary("<b>net</b>", 0.25, dataset="<i>", result={"notes": ["<script>"]})
    html = build_leaderboard(results)._repr_html_()
    assert "<td>&lt;b&gt;net&lt;/b&gt; *</td><td>0.250</td>" in html
    assert "<i>" not in html
    assert "<script>" not in html


def test_higher_is_better_score_reverses_ranks_and_the_baseline_note(add_summary, results):
    primary = {"name": "gain", "unit": "dB", "higher_is_better": True}
    for name, gain in [("simple", 10), ("new", 10.5), ("poor", 1)]:
        result = {"primary": primary, "scores": {"gain": gain}}
        add_summary(name, gain, baseline="simple", result=result)
    board = build_leaderboard(results)
    ranks = [(row.model, row.rank) for row in board.tables[0].rows]
    assert ranks == [("new", 1), ("simple", 2), ("poor", 3)]
    assert "new beats the baseline, simple, by only 5.00%." in str(board)
    assert board.to_dataframe()["primary_score"].tolist() == [10.5, 10, 1]


def test_results_with_a_replaced_primary_score_are_left_out(add_summary, results):
    add_summary("outdated", 50)
    add_summary("current", 60, seed=1)
    result = {"primary": {"name": "gain", "higher_is_better": True}, "scores": {"gain": 2}}
    add_summary("current", 2, result=result)
    board = build_leaderboard(results)
    assert [(row.model, row.scores) for row in board.tables[0].rows] == [("current", {"gain": 2})]
    assert "Left out outdated, run before the task ranked by gain." in str(board)


def test_text_has_no_escape_codes_where_colour_is_forced(add_summary, results, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # as in a Jupyter kernel
    add_summary("a")
    assert "\x1b" not in str(build_leaderboard(results))


def test_dimensionless_score_is_shown_without_a_unit(add_summary, results):
    data = {"unit": "1", "label_error": 0.01}
    add_summary("a", result={"columns": {"mae": {"unit": "1"}}, "data": data})
    board = build_leaderboard(results)
    assert board.tables[0].columns[0].label == "mae"
    assert "own error is 0.01." in str(board)
