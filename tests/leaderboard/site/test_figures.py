import base64
import subprocess
import tomllib

import numpy as np
import pytest

from acoubench import build_leaderboard
from acoubench.leaderboard.site.entry_view import format_repeat_command
from acoubench.leaderboard.site.figures import compute_pareto_front, encode_curve, get_figure_data
from acoubench.leaderboard.site.resources import SiteResources


def get_first_table_data(results):
    tables = build_leaderboard(results).tables
    return get_figure_data(tables[0], tables, SiteResources({}, lambda table, row: [], {}))


def test_pareto_front_omits_dominated_points():
    assert compute_pareto_front([(5, 1), (1, 9), (2, 3), (2, 4), (3, 3), (9, 2)]) == [
        (1, 9),
        (2, 3),
        (5, 1),
    ]


def test_encoded_curve_keeps_five_digits_of_its_range():
    curve = np.random.default_rng(0).uniform(-20, 80, 500)
    low, high, encoded = encode_curve(curve).split()
    levels = np.frombuffer(base64.b64decode(encoded), "<u2") / 65535
    assert float(low) + levels * (float(high) - float(low)) == pytest.approx(curve, abs=1e-3)


def test_timings_from_different_hardware_have_separate_fronts(add_summary, results):
    add_summary("a", 1)
    add_summary("b", 2, result={"ran_on": {"hardware": "Processor B"}})
    timing = get_first_table_data(results)["timings"][0]
    assert timing["label"] == "fit_seconds (s)"
    assert [len(panel["front"]) for panel in timing["panels"]] == [1, 1]


def test_areas_share_one_front_across_hardware(add_summary, results):
    for name, mae, area in [("a", 1, 900), ("b", 2, 500), ("c", 3, 600)]:
        add_summary(
            name, mae, result={"scores": {"mae": mae, "area": area}, "ran_on": {"hardware": name}}
        )
    (panel,) = get_first_table_data(results)["areas"][0]["panels"]
    assert np.allclose(panel["front"], [(500, 2), (900, 1)])


def test_histogram_counts_every_case(add_summary, results):
    add_summary("a", [0, 0, 1e-12, 1, 2, 3, 50, 50])
    assert sum(get_first_table_data(results)["entries"][0]["histogram"]) == pytest.approx(100)


def test_data_efficiency_joins_only_comparable_tables(add_summary, results):
    add_summary("a", 1)
    add_summary("a", 2, split="train-100")
    add_summary("a", 3, split="train-50")
    add_summary("a", 4, split="train-25", protocol="standard")
    points = get_first_table_data(results)["entries"][0]["efficiency"]
    assert np.allclose([point[:2] for point in points], [[50, 3], [100, 2], [800, 1]])
    assert all(low < error < high for _, error, low, high in points)


def test_repeat_command_quotes_the_entry_name(add_summary, results, tmp_path):
    name = "m[a=$(touch x),b='q' \"r\" \\n %s;é]"
    add_summary(name, seed=2, dataset_id="duct-v1", table={"designs": 4, "cases": [{"a b": True}]})
    (table,) = build_leaderboard(results).tables
    script = f'acoubench() {{ cat "$2"; }}\n{format_repeat_command(table, table.rows[0])}'
    process = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert tomllib.loads(process.stdout.decode()) == {
        "task": "forward",
        "dataset": "duct",
        "split": "main",
        "protocol": "quick",
        "designs": 4,
        "cases": [{"a b": True}],
        "seeds": 3,
        "models": [name],
    }


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"response": "tl", "unit": "dB"}, ("Transmission loss (dB)", "Frequency (Hz)")),
        (
            {"response": "gain", "unit": "1", "axis_name": "wavelength", "axis_unit": "nm"},
            ("Gain", "Wavelength (nm)"),
        ),
    ],
)
def test_axis_labels_name_the_response_and_the_axis(add_summary, results, data, expected):
    add_summary("a", result={"data": data})
    figure_data = get_first_table_data(results)
    assert (figure_data["responseLabel"], figure_data["axisLabel"]) == expected


def test_sensitivity_without_a_stored_design_count_has_16(add_summary, results):
    add_summary("a")
    assert get_first_table_data(results)["entries"][0]["sensitivity"]["designs"] == 16
