import numpy as np
import pytest

from acoubench import build_leaderboard
from acoubench.leaderboard import notes
from acoubench.leaderboard.table import Column


@pytest.fixture
def get_warnings(results):
    def get_warnings(shown=("bw10_error", "bw20_error")):
        return notes.list_warnings(build_leaderboard(results).tables[0], [*map(Column, shown)])

    return get_warnings


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (0.5, []),
        (0.95, ["new beats the baseline, simple, by only 5.00%."]),
        (
            0.99 * np.linspace(1.8, 0.2, 40),
            ["new is not significantly better than the baseline, simple."],
        ),
        (1.5, ["No entry beats the baseline, simple."]),
    ],
)
def test_small_improvement_over_the_baseline_is_stated(add_summary, get_warnings, errors, expected):
    add_summary("simple", 1, baseline="simple")
    add_summary("new", errors, baseline="simple")
    assert get_warnings() == expected


def test_failures_give_their_cause_and_seeds(add_summary, get_warnings):
    add_summary("flaky", seed=0)
    add_summary("flaky", seed=1, status="timeout", error="Killed after 5 s")
    add_summary("absent", status="unavailable", error="Needs a licence")
    assert get_warnings() == [
        "* flaky: timeout on seed 1 (1 of 2 jobs): Killed after 5 s",
        "absent: unavailable: Needs a licence",
    ]


def test_overrun_is_flagged_once_and_shared_note_is_not_flagged(add_summary, results, get_warnings):
    shared = "bw10_error does not apply"
    add_summary("quick", result={"notes": [shared]})
    for seed in range(2):
        add_summary("slow", 2, seed=seed, result={"notes": [shared, f"Took 2{seed} s of CPU."]})
    assert get_warnings() == [f"Every entry: {shared}", "* slow: Took 21 s of CPU."]
    assert notes.get_flagged_models(build_leaderboard(results).tables[0], []) == {"slow"}


def test_missing_score_is_explained_only_if_its_column_is_shown(add_summary, get_warnings):
    add_summary("a", result={"notes": ["bw10_error does not apply", "bw20_error does not apply"]})
    assert len(get_warnings()) == 2
    assert get_warnings(["bw20_error"]) == ["* a: bw20_error does not apply"]


def test_different_hardware_is_named(add_summary, get_warnings):
    add_summary("a")
    add_summary("b", result={"ran_on": {"hardware": "Processor A", "device": "cuda"}})
    assert get_warnings() == [
        "Do not compare timings across hardware: Processor A, cpu; Processor A, cuda."
    ]


def test_label_error_is_stated_even_if_unknown(add_summary, results):
    add_summary("a")
    add_summary("a", split="other", result={"data": {"label_error": None}})
    known, unknown = map(notes.format_conditions, build_leaderboard(results).tables)
    assert known.endswith("own error is 0.03 dB.")
    assert unknown.endswith("own error is unknown.")


def test_non_monotonic_ranks_are_explained(add_summary, get_warnings, results):
    add_summary("best", 1)
    add_summary("steady", 1.01)
    assert get_warnings() == []
    add_summary("erratic", 1.02 * np.linspace(1.8, 0.2, 40))
    assert [row.rank for row in build_leaderboard(results).tables[0].rows] == [1, 2, 1]
    assert get_warnings() == [notes.UNORDERED_RANKS]
