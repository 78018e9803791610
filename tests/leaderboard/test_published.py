import csv

import pytest

from acoubench import build_leaderboard
from acoubench.leaderboard import published
from acoubench.records.summaries import TableKey


@pytest.fixture
def publish(add_summary, tmp_path, monkeypatch):
    monkeypatch.setattr(published, "RESULTS_ROOT", tmp_path / "published")

    def publish(model, errors, **subject):
        record = add_summary(model, errors, directory=tmp_path / "elsewhere", **subject)
        root = published.RESULTS_ROOT / (
            published.SUBMISSIONS_DIRECTORY_NAME if "verification" in subject else ""
        )
        path = root / published.get_summary_path(
            TableKey.from_record(record), model, record.subject["seed"]
        )
        path.parent.mkdir(parents=True)
        return record.path.rename(path)

    return publish


def test_entry_is_ranked_among_published_entries(add_summary, publish, results):
    publish("best", 1)
    publish("best", 1, seed=1)
    publish("worst[width=2]", 9)
    add_summary("mine", 3)
    board = build_leaderboard(results)
    (table,) = board.tables
    assert [(row.model, row.rank, row.published, len(row.jobs)) for row in table.rows] == [
        ("best", 1, True, 2),
        ("mine", 2, False, 1),
        ("worst[width=2]", 3, True, 1),
    ]
    assert "Yours: mine. The other rows are published" in str(board)
    with (board.directory / "results.csv").open() as file:
        assert [line["model"] for line in csv.DictReader(file)] == ["mine"]


@pytest.mark.parametrize("key", TableKey._fields)
def test_published_entries_of_other_tables_are_excluded(add_summary, publish, results, key):
    publish("third-party", 1, **{key: "other"})
    add_summary("mine")
    assert [len(table.rows) for table in build_leaderboard(results).tables] == [1]


def test_local_entry_replaces_all_its_published_seeds(add_summary, publish, results):
    add_summary("same", 5)
    publish("same", 1, seed=1)
    board = build_leaderboard(results)
    assert board.tables[0]["same"].scores["mae"] == pytest.approx(5)
    assert "published" not in str(board)


def test_no_published_option_excludes_published_entries(add_summary, publish, results, command):
    publish("third-party", 1)
    add_summary("mine")
    assert "third-party" in command(f"leaderboard {results}").out
    assert "third-party" not in command(f"leaderboard {results} --no-published").out


def test_reproduced_entry_joins_table_without_replacing_rows(add_summary, publish, results):
    publish("new", 2, verification="reproduced")
    publish("claimed", 0.1, verification="score-checked")
    add_summary("mlp", 3)
    add_summary("mlp", 1, verification="reproduced", code="third-party")
    (table,) = build_leaderboard(results).tables
    assert [(row.model, row.verification) for row in table.rows] == [
        ("mlp (reproduced)", "reproduced"),
        ("new", "reproduced"),
        ("mlp", ""),
    ]


def test_corrupt_published_file_is_named_in_notes(add_summary, publish, results):
    path = publish("third-party", 1)
    path.write_text("{")
    add_summary("mine")
    assert str(path) in build_leaderboard(results).notes[0]


def test_submission_and_run_with_same_name_are_both_listed(add_summary, publish, results):
    publish("mlp", 1)
    add_summary("mlp", 2, verification="reproduced")
    publish("my_model.py:MyModel", 3, verification="reproduced")
    add_summary("my_model.py:MyModel", 4)
    (table,) = build_leaderboard(results).tables
    assert [(row.model, row.published) for row in table.rows] == [
        ("mlp", True),
        ("mlp (reproduced)", False),
        ("my_model.py:MyModel (reproduced)", True),
        ("my_model.py:MyModel", False),
    ]


def test_score_checked_table_adds_no_published_seeds_to_local_row(add_summary, publish, results):
    publish("same", 1, seed=1)
    add_summary("same", 5)
    add_summary("claimed", verification="score-checked")
    main, _ = build_leaderboard(results).tables
    assert main["same"].scores["mae"] == pytest.approx(5)
