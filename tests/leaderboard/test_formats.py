import csv
import html

import pytest
from markdown_it import MarkdownIt

from acoubench import build_leaderboard
from acoubench.leaderboard.cells import (
    format_csv,
    format_grid,
    format_number,
    get_grid_values,
    get_score_values,
)
from acoubench.leaderboard.latex import format_latex_ranking, format_latex_table

MARKUP = r"=a|b <i>x</i> [link](y) *z* _u_ `c` \input{f} 5% &amp; ~~s~~"


def build_and_read(results, name):
    return (build_leaderboard(results).directory / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.25, "0.250"),
        (99.97, "100"),
        (12345.6, "12,346"),
        (0.99934, "0.9993"),
        (-3e-7, "-3.00e-07"),
        (0, "0"),
    ],
)
def test_numbers_have_three_significant_digits(value, text):
    assert format_number(value) == text


def test_csv_has_a_row_for_each_job(add_summary, results):
    add_summary("a", 1 / 3, seed=0, result={"scores": {"mae": 1 / 3, "r2": -2.0, "peak_f1": None}})
    add_summary("a", seed=1, status="failed", error="=boom,\nagain")
    header, good, bad = csv.reader(build_and_read(results, "results.csv").splitlines())
    assert ",".join(header[:10]) == "task,dataset,split,protocol,model,seed,status,mae,r2,peak_f1"
    assert good[:10] == ["forward", "duct", "main", "quick", "a", "0", "ok", str(1 / 3), "-2.0", ""]
    assert bad[5:8] == ["1", "failed", ""]
    assert bad[header.index("error")] == "'=boom, again"


def test_markdown_escapes_names(add_summary, results):
    add_summary(MARKUP, dataset=MARKUP, result={"notes": [MARKUP], "details": [{MARKUP: MARKUP}]})
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    rendered = parser.render(build_and_read(results, "leaderboard.md"))
    assert rendered.count(html.escape(MARKUP)) == 7
    assert "<i>" not in rendered


def test_markdown_gives_the_caveat_on_peaks(add_summary, results):
    add_summary("a")
    assert "judge peaks by peak_f1" in build_and_read(results, "leaderboard.md")


def test_latex_escapes_names(add_summary, results):
    add_summary(MARKUP, 0.25)
    text = format_latex_ranking(build_leaderboard(results).tables[0])
    assert (
        r"\_u\_ \textasciigrave{}c\textasciigrave{} \textbackslash{}input\{f\} 5\% \&amp;" in text
    )
    assert r" & 0.250 & 0.214--0.284 & " in text


def test_latex_row_is_not_parsed_as_an_argument_of_the_previous_line():
    text = format_latex_table([["case"], ["[2cm]"], ["*"]], "50% & more")
    assert "\n{}[2cm] \\\\\n{}* \\\\\n" in text
    assert r"\caption{50\% \& more}" in text


def test_table_csv_has_full_precision_and_escapes_formulas(add_summary, results):
    add_summary(MARKUP, 1 / 3, result={"scores": {"mae": 1 / 3, "@r2": -2.0}})
    add_summary("broken", status="failed")
    text = format_csv(get_score_values(build_leaderboard(results).tables[0]))
    good, bad = csv.DictReader(text.splitlines())
    assert (good["model"], good["mae"], good["'@r2"]) == (f"'{MARKUP}", str(1 / 3), "-2.0")
    assert float(good["mae_low"]) < 1 / 3 < float(good["mae_high"])
    assert (bad["rank"], bad["status"], bad["mae"]) == ("", "failed", "")


def test_grid_shows_the_claimed_score_after_the_solved_one(add_summary, results):
    for name, mae in [("ax", 1), ("ay", 2), ("bx", 3)]:
        position = {"row": name[0], "column": name[1]}
        add_summary(
            name, mae, result={"grid": position, "scores": {"mae": mae, "claimed_mae": mae / 2}}
        )
    (table,) = build_leaderboard(results).tables
    assert get_grid_values(table)[1:] == [["a", "x", 1, 0.5], ["a", "y", 2, 1], ["b", "x", 3, 1.5]]
    assert format_grid(table) == [
        ["encoder / decoder", "x", "y"],
        ["a", "1.00 (0.500)", "2.00 (1.00)"],
        ["b", "3.00 (1.50)", "–"],
    ]
