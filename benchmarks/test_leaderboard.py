"""Building a leaderboard: pytest benchmarks/test_leaderboard.py"""

import shutil
import tempfile
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from acoubench import build_leaderboard
from acoubench.harness import loading
from acoubench.harness.execution.record import Record
from acoubench.leaderboard.ranking import RESAMPLE_COUNT, _draw_case_counts, compute_standings
from acoubench.tasks.scoring import OWN_KINDS, SHARED_KINDS, round_values

# As in the two named datasets.
TEST_DESIGN_COUNTS = {"ring-maze": 100, "plate-stack": 6000}
ENTRIES_PER_TABLE = 25


def _make_result(generator, name):
    structure = loading.create_entry("structure", name)
    designs, frequencies = TEST_DESIGN_COUNTS[name], len(structure.frequencies)

    def make_curve(count):
        return round_values(generator.uniform(0, 60, count))

    scores = ["mae", "fit_seconds", *(f"metric_{index}" for index in range(13))]
    return {
        "scores": dict(zip(scores, make_curve(len(scores)), strict=True)),
        "columns": {"fit_seconds": {"unit": "s"}},
        "errors": round_values(generator.exponential(size=designs), 5),
        "bands": {"width": 50, "upper": list(range(50, 1050, 50)), "mae": make_curve(20)},
        "examples": [
            {
                "kind": kind,
                "row": row,
                "truth": make_curve(frequencies),
                "predicted": make_curve(frequencies),
            }
            for row, kind in enumerate(SHARED_KINDS + OWN_KINDS)
        ],
        "data": {
            "frequencies": make_curve(frequencies),
            "parameters": structure.space.names,
            "structure": name,
        },
        "fit": {"history": [make_curve(3) for _ in range(100)]},
    }


@pytest.mark.parametrize(
    ("structure", "record_count", "seed_count"),
    [
        ("ring-maze", 20, 4),
        ("ring-maze", 100, 4),
        ("ring-maze", 1000, 4),
        ("ring-maze", 1000, 1),
        ("plate-stack", 1000, 4),
        ("plate-stack", 1000, 1),
    ],
)
def test_leaderboard_build_time(
    benchmark, tmp_path, structure, record_count, seed_count, monkeypatch
):
    """With empty caches, and three designs to draw for each entry and for each table."""
    generator = np.random.default_rng(0)
    results = [_make_result(generator, structure) for _ in range(min(record_count, 100))]
    default = np.array(list(loading.create_entry("structure", structure).space.default.values()))
    empty_record = Record(tmp_path, "", "ok")
    for index in range(record_count):
        entry, seed = divmod(index, seed_count)
        table, model = divmod(entry, ENTRIES_PER_TABLE)
        subject = {"task": "forward", "dataset_id": str(table), "model": str(model), "seed": seed}
        for example in results[index % len(results)]["examples"]:
            owner = entry if example["kind"] in OWN_KINDS else table
            example["design"] = (default + 1e-6 * (6 * owner + example["row"])).tolist()
        record = replace(empty_record, subject=subject, result=results[index % len(results)])
        (tmp_path / str(index)).mkdir()
        (tmp_path / str(index) / "summary.json").write_bytes(record.to_json())

    def remove_output():
        shutil.rmtree(tmp_path / "leaderboard", ignore_errors=True)
        monkeypatch.setenv("ACOUBENCH_HOME", tempfile.mkdtemp(dir=tmp_path))
        return [tmp_path], {}

    leaderboard = benchmark.pedantic(build_leaderboard, setup=remove_output, rounds=2)
    assert sum(len(row.jobs) for table in leaderboard.tables for row in table.rows) == record_count
    shutil.rmtree(tmp_path)


@pytest.mark.benchmark(group="intervals of 8 entries on 6,000 designs")
@pytest.mark.parametrize("method", ["acoubench", "scipy"])
def test_interval_time_against_scipy(benchmark, method):
    errors = np.random.default_rng(0).exponential(size=(8, 6000))

    def run_acoubench():
        _draw_case_counts.cache_clear()
        case_scores = {str(name): [scores] for name, scores in enumerate(errors)}
        return compute_standings(case_scores)["0"].interval

    def run_scipy():
        settings = {"n_resamples": RESAMPLE_COUNT, "method": "percentile", "batch": 100, "rng": 0}
        low, high = stats.bootstrap([errors], np.mean, axis=1, **settings).confidence_interval
        return low[0], high[0]

    low, high = benchmark.pedantic(run_acoubench if method == "acoubench" else run_scipy, rounds=3)
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(6000), rel=0.15)
