import csv
import json
import tomllib
from pathlib import Path

import pytest

import acoubench

NAMES = {"model": "my-model", "solver": "mass_law", "structure": "chamber2", "task": "bands"}


def test_each_template_installs_is_listed_and_passes_its_tests(command, install_packages, tmp_path):
    for kind, name in NAMES.items():
        assert command(f"plugin new {name} --kind {kind}").status == 0
    directories = [tmp_path / name for name in NAMES.values()]
    run_python = install_packages(*directories)

    listings = json.loads(run_python("-m", "acoubench", "list", "--json"))
    assert set(NAMES.items()) <= {(row["kind"], row["name"]) for row in listings}
    assert "7 passed" in run_python("-m", "pytest", "-p", "no:cacheprovider", *directories)


def test_task_template_is_checked_run_submitted_and_verified(
    install_packages, coarse_maze, tmp_path
):
    directory = acoubench.new_plugin("bands", "task", tmp_path / "bands")
    assert len((directory / "src/acoubench_bands/task.py").read_text("utf-8").splitlines()) <= 40
    run_python, dataset = install_packages(directory), coarse_maze(60)

    def run_acoubench(*arguments):
        return run_python("-m", "acoubench", *arguments)

    assert run_acoubench("plugin", "check", "acoubench-bands").count(": ok") == 3
    run_acoubench("run", "bands", "--dataset", dataset, "--out=study", "--jobs=1")
    run_acoubench("submit", "study", "--out=bands.zip")
    run_acoubench("verify", "bands.zip", "--dataset", dataset, "--out=board")
    assert "lowest_level" in run_acoubench("leaderboard", "board")
    with (tmp_path / "board/leaderboard/results.csv").open(encoding="utf-8") as file:
        scores = {row["model"]: float(row["lowest_level"]) for row in csv.DictReader(file)}
    assert scores["bands-baseline"] > scores["bands-baseline[step=0]"] > 0


def test_existing_files_are_not_overwritten(command, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("mine")
    for out in ("mine", "mine/README.md"):
        result = command(f"plugin new other --kind model --out {out}")
        assert (result.status, "already exists" in result.err) == (2, True)
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("../up", "model", "not a valid entry name"),
        ("My Model", "model", "not a valid entry name"),
        ("2d", "model", "not a valid entry name"),
        ("mlp", "model", "taken by acoubench"),
        ("forward", "task", "taken by acoubench"),
        ("valid", "modle", "Did you mean model"),
    ],
)
def test_invalid_name_or_kind_writes_nothing(name, kind, message, tmp_path):
    with pytest.raises(acoubench.InputError, match=message):
        acoubench.new_plugin(name, kind, tmp_path / "new")
    assert not any(tmp_path.iterdir())


def test_plugins_do_not_list_acoubench_as_a_dependency(tmp_path):
    """It is not on PyPI, so pip would install any package that takes the name."""
    examples = Path(__file__).parents[3].glob("examples/*/pyproject.toml")
    for path in [acoubench.new_plugin("valid", "model", tmp_path) / "pyproject.toml", *examples]:
        project = tomllib.loads(path.read_text("utf-8"))["project"]
        assert "acoubench" not in str(project["dependencies"])
