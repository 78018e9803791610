import io

import pytest
from rich.console import Console

from acoubench import build_leaderboard


def render_text(results, only=None, width=80):
    text = io.StringIO()
    build_leaderboard(results).print(Console(file=text, width=width), only)
    return text.getvalue()


@pytest.mark.parametrize("length", range(5, 48, 3))
def test_names_and_numbers_are_not_truncated_in_80_columns(add_summary, results, length):
    add_summary("m" * length, 0.25)
    add_summary("other", 12)
    text = render_text(results)
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    assert f"1  {'m' * length}" in text
    assert " 0.250  0.214–0.284" in text


def test_name_wider_than_the_terminal_wraps(add_summary, results):
    add_summary("Q" * 150, 0.25)
    text = render_text(results)
    assert text.count("Q") == 150
    assert "0.250" in text


def test_least_important_columns_are_dropped_first(add_summary, results):
    add_summary("a-model-with-a-long-name")
    assert "predict_ms" in render_text(results, width=200)
    assert "rmse" in render_text(results)
    assert "predict_ms" not in render_text(results)


def test_only_the_tables_of_the_given_records_are_printed(add_summary, results):
    record = add_summary("a", dataset="requested", dataset_id="1")
    add_summary("earlier", dataset="requested", dataset_id="1")
    add_summary("b", dataset="other", dataset_id="2")
    text = render_text(results, [record])
    assert "earlier" in text
    assert "other" not in text


def test_markup_and_control_characters_are_not_interpreted(add_summary, results):
    add_summary("[red]x[/bold]:smile:\x1b[2J", status="failed", error="[/oops]\x1b]0;title\x07")
    text = render_text(results)
    assert "[red]x[/bold]:smile:" in text
    assert "[/oops]" in text
    assert "\x1b" not in text
