import pytest

from acoubench import build_leaderboard
from acoubench.harness.files import read_toml
from acoubench.leaderboard import published
from acoubench.leaderboard.published import PAPERS
from acoubench.leaderboard.site.navigation import format_variant, group_by_dataset


def build_page(results):
    return build_leaderboard(results).directory / "index.html"


def test_page_is_rewritten_only_when_an_input_changed(add_summary, results):
    add_summary("first")
    written = build_page(results).stat().st_mtime_ns
    assert build_page(results).stat().st_mtime_ns == written

    record = add_summary("second")
    assert "second" in build_page(results).read_text("utf-8")
    record.result["notes"] = ["An edited note"]
    record.path.write_bytes(record.to_json())
    assert "An edited note" in build_page(results).read_text("utf-8")
    record.path.unlink()
    assert "An edited note" not in build_page(results).read_text("utf-8")


def test_deleted_or_truncated_page_is_written_again(add_summary, results):
    add_summary("a")
    expected = build_page(results).read_bytes()
    build_page(results).write_bytes(expected[:100])
    assert build_page(results).read_bytes() == expected
    build_page(results).unlink()
    assert build_page(results).read_bytes() == expected


def test_main_table_of_the_largest_dataset_comes_first(add_summary, results):
    add_summary("a", dataset="air", dataset_id="air-1")
    add_summary("a", task="inverse", track="one proposal", protocol="standard")
    add_summary("a", task="inverse", track="best of 16 proposals", protocol="standard")
    add_summary("a")
    for split in ("extrapolation", "train-100", "train-50", "main"):
        add_summary("a", split=split, protocol="standard")
    duct, air = group_by_dataset(build_leaderboard(results).tables)
    assert (duct.name, air.name) == ("duct", "air")
    assert {task: list(map(format_variant, tables)) for task, tables in duct.tasks.items()} == {
        "forward": ["main", "train-50", "train-100", "extrapolation", "quick"],
        "inverse": ["one proposal", "best of 16 proposals"],
    }


def test_rows_of_the_papers_tables_have_equal_lengths():
    papers = read_toml(published.RESULTS_ROOT / PAPERS)["paper"]
    widths = [
        {len(line) for line in table["cells"]} for paper in papers for table in paper["table"]
    ]
    assert widths == [{6}, {5}, {5}, {2}]


@pytest.mark.parametrize(
    ("scores", "higher_is_better", "bounds", "positions"),
    [
        ([0.1, 1, 20], False, (0.1, 100), [0, 33.3, 76.7]),
        ([-0.15, 0.05], False, (-0.2, 0.1), [16.7, 83.3]),
        ([25, 35], True, (20, 40), [25, 75]),
        ([0], True, (0, 1), [0]),
    ],
)
def test_overview_axis_is_logarithmic_only_for_errors(
    add_summary, results, scores, higher_is_better, bounds, positions
):
    primary = {"name": "score", "higher_is_better": higher_is_better}
    for score in scores:
        add_summary(str(score), [score], result={"primary": primary, "scores": {"score": score}})
    scale = group_by_dataset(build_leaderboard(results).tables)[0].scale
    assert (scale.low, scale.high) == pytest.approx(bounds)
    assert list(map(scale.get_position, scores)) == positions


@pytest.mark.parametrize("task", ["forward", "solvers"])
@pytest.mark.parametrize(
    ("solver", "expected"),
    [
        ("/home/private/chamber.py:Exact[order=2]", "chamber.py:Exact[order=2]"),
        (r"comsol[config=C:\private\duct.toml,cores=2]", "comsol[config=duct.toml,cores=2]"),
    ],
)
def test_page_omits_the_directories_of_the_solver(add_summary, results, task, solver, expected):
    add_summary("a", task=task, result={"data": {"solver": solver}})
    page = build_page(results).read_text("utf-8")
    assert expected in page
    assert "private" not in page
