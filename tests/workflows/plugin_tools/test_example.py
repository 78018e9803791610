"""The plugin in examples/, installed and used as a third-party package."""

import csv
from pathlib import Path

EXAMPLE_DIRECTORY = Path(__file__).parents[3] / "examples/helmholtz"


def read_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_example_passes_its_tests_and_supports_run_and_design(install_packages, tmp_path):
    run_python = install_packages(EXAMPLE_DIRECTORY)
    assert "3 passed" in run_python("-m", "pytest", "-p", "no:cacheprovider", EXAMPLE_DIRECTORY)

    models = ["extra-trees[trees=10]", "mean", "nearest-design"]
    options = ["--jobs=1", "--no-published", *(f"--model={model}" for model in models)]
    run_python("-m", "acoubench", "run", "helmholtz", *options)
    rows = read_rows(tmp_path / "acoubench-results/leaderboard/results.csv")
    assert {(row["dataset_id"], row["status"]) for row in rows} == {("helmholtz-v1", "ok")}
    trees, mean, inverse = ([float(r["mae"]) for r in rows if r["model"] == m] for m in models)
    assert len(inverse) == 3
    assert max(trees + inverse) < mean[0]

    run_python("-m", "acoubench", "design", "helmholtz", "--band=300-340:10", "--out=silencer")
    rows = read_rows(tmp_path / "silencer/spectrum.csv")
    assert min(float(r["tl_db"]) for r in rows if 300 <= float(r["frequency_hz"]) <= 340) >= 10
