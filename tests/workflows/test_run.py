import shutil
from dataclasses import replace

import numpy as np
import pytest

import acoubench
from acoubench.datasets.storage import write_dataset

CHAMBER = """
from pathlib import Path
import numpy as np
import acoubench

class Chamber(acoubench.Structure):
    space = acoubench.DesignSpace((acoubench.Parameter("length", 1, 2),))
    frequencies = np.linspace(100, 500, 9)

    def length(self, design):
        return design["length"]

class Exact(acoubench.Solver):
    solves = "length"

    def solve(self, length, frequencies):
        return length * frequencies / 100

class Offset(Exact):
    files = (Path(__file__).with_name("offset.txt"),)

    def solve(self, length, frequencies):
        return super().solve(length, frequencies) + float(self.files[0].read_text())
"""


@pytest.fixture(scope="module")
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(60))


@pytest.fixture
def options(tmp_path):
    return {"split": "main", "out": tmp_path / "out", "jobs": 1}


def define_constant_model(level):
    """Return a class that no worker can import, like one defined in a notebook."""

    class Constant(acoubench.ForwardModel):
        def fit(self, training):
            self.size = len(training.problem.frequencies)

        def predict(self, designs):
            return np.full((len(designs), self.size), level)

    return Constant


def test_redefined_model_class_is_fitted_again(maze, options):
    test = maze.samples("main", "test").spectra
    for level in (1.0, 2.0):
        run = acoubench.run("quick", dataset=maze, models=[define_constant_model(level)], **options)
        scores = run.leaderboard.tables[0]["Constant"].scores
        assert scores["mae"] == pytest.approx(np.abs(test - level).mean(), rel=1e-5)


def test_modified_registered_dataset_gets_its_own_labels_and_table(options):
    original = acoubench.load_dataset("ring-maze")
    doubled = replace(original, spectra=2 * original.spectra)
    first, second = (
        acoubench.run("quick", dataset=dataset, models=["mean"], **options).rows[0]
        for dataset in (original, doubled)
    )
    assert first.subject["dataset_id"] == "ring-maze-v1" != second.subject["dataset_id"]
    assert second.result["scores"]["mae"] == pytest.approx(2 * first.result["scores"]["mae"])


def test_reused_results_are_counted_and_force_reuses_none(command, maze, tmp_path):
    line = f"run quick --dataset {maze.path} --model mean --split main --out out --jobs 1"
    records, messages = [], []
    for option in ("", "", "--force"):
        messages.append(command(f"{line} {option}").err)
        (fit,) = tmp_path.glob("out/jobs/**/fit.json")
        records.append(fit.read_bytes())
    assert ["2 of 2 jobs" in message for message in messages] == [False, True, False]
    assert records[0] == records[1] != records[2]


def test_tables_that_differ_in_baseline_are_both_reused_and_submitted(maze, options, tmp_path):
    (suite := tmp_path / "suite.toml").write_text(
        'protocol = "quick"\nmodels = ["mean"]\n[[table]]\n[[table]]\nbaseline = "mean"'
    )
    first, second = (acoubench.run(suite, dataset=maze, **options).rows for _ in range(2))
    assert first == second
    assert first[0].path != first[1].path
    submission = acoubench.submit(options["out"], tmp_path / "submission.zip")
    assert acoubench.verify(submission, datasets=[maze])


def test_suites_that_differ_in_baseline_share_fits_and_keep_one_row(maze, options, tmp_path):
    (suite := tmp_path / "suite.toml").touch()
    fits, scores = set(), set()
    for baselines in (["mean", "other"], ["other"], ["third", "mean"]):
        tables = "".join(f'[[table]]\nbaseline = "{name}"\n' for name in baselines)
        suite.write_text(f'protocol = "quick"\nsplit = "main"\nmodels = ["mean"]\n{tables}')
        result = acoubench.run(suite, dataset=maze, **options)
        assert [row.subject["baseline"] for row in result.rows] == baselines
        (table,) = result.leaderboard.tables
        assert table.baseline in baselines
        assert [len(row.jobs) for row in table.rows] == [1]
        fits |= {path.read_bytes() for path in options["out"].rglob("fit.json")}
        scores |= {row.result["scores"]["mae"] for row in result.rows}
    assert len(fits) == len(scores) == 1


@pytest.mark.parametrize("directory", ["jobs", "leaderboard"])
def test_input_in_the_output_directory_is_rejected(maze, options, directory):
    (options["out"] / directory).mkdir(parents=True)
    path = shutil.copy(maze.path, options["out"] / directory / "predictions.nc")
    with pytest.raises(acoubench.InputError, match="would overwrite the input"):
        acoubench.run("quick", dataset=path, models=["mean"], **options)


@pytest.fixture
def chamber_directory(tmp_path):
    """A dataset whose file names a structure and a solver that this process has not loaded."""
    (tmp_path / "chamber.py").write_text(CHAMBER)
    (tmp_path / "offset.txt").write_text("0.5")
    lengths, frequencies = np.linspace(1, 2, 12)[:, None], np.linspace(100, 500, 9)
    dataset = acoubench.Dataset(
        "chamber",
        acoubench.DesignSpace((acoubench.Parameter("length", 1, 2),)),
        frequencies,
        lengths,
        np.float32(lengths * frequencies / 100),
        {"main": np.int8([1, 2, 1, 3] * 3)},
        structure=f"{tmp_path / 'chamber.py'}:Chamber",
        solver=f"{tmp_path / 'chamber.py'}:Exact",
    )
    write_dataset(dataset, tmp_path / "chamber.nc")
    return tmp_path


@pytest.fixture
def trust(chamber_directory, monkeypatch):
    def trust_classes(*class_names):
        names = [f"{chamber_directory / 'chamber.py'}:{name}" for name in class_names]
        monkeypatch.setenv("ACOUBENCH_TRUST", ";".join(names))

    return trust_classes


def test_file_based_solvers_are_ranked_if_the_structure_is_trusted(
    chamber_directory, options, trust
):
    keys = 'task = "solvers"\ndataset = "chamber.nc"\nmodels = ["chamber.py:Offset"]\n'
    (suite := chamber_directory / "suite.toml").write_text(keys)
    with pytest.raises(acoubench.InputError, match="did not name"):
        acoubench.run(suite, **options)
    trust("Chamber")
    for offset in (0.5, 2.0):
        (chamber_directory / "offset.txt").write_text(str(offset))
        (row,) = acoubench.run(suite, **options).rows
        assert row.result["scores"]["mae"] == pytest.approx(offset, rel=1e-5)


def test_solver_objects_and_files_are_accepted_as_models(chamber_directory, options, trust):
    class Doubled(acoubench.Solver):
        solves = "length"

        def solve(self, length, frequencies):
            return 2 * length * frequencies / 100

    source = chamber_directory / "chamber.py"
    trust("Chamber")
    options |= {"dataset": chamber_directory / "chamber.nc"}
    rows = acoubench.run("solvers", models=[f"{source}:Exact", Doubled()], **options).rows
    scores = [row.result["scores"]["mae"] for row in rows[:2]]
    assert scores == pytest.approx([0, 1.5 * 3], abs=1e-5)


def test_file_based_assistant_is_relative_to_the_suite(chamber_directory, options, trust):
    trust("Chamber")
    (suite := chamber_directory / "suite.toml").write_text(
        'dataset = "chamber.nc"\nprotocol = "quick"\nmodels = ["solver-only"]\n'
        'assistant = "chamber.py:Offset"'
    )
    (row,) = acoubench.run(suite, **options).rows
    assert row.result["scores"]["mae"] == pytest.approx(0.5, rel=1e-5)


def test_inverse_table_is_unverified_until_its_solver_is_trusted(command, chamber_directory, trust):
    (chamber_directory / "suite.toml").write_text(
        'task = "inverse"\ndataset = "chamber.nc"\nprotocol = "quick"\ntracks = ["one"]\n'
        'judge = "mean"\nmodels = ["nearest-design"]'
    )
    assert "unverified" in command("run suite.toml --jobs 1").out
    trust("Chamber", "Exact")
    trusted = command("run suite.toml --jobs 1")
    assert trusted.status == 0
    assert "unverified" not in trusted.out
    assert "0.273" in trusted.out  # 3 dB for each unit of length, and neighbours 1/11 apart
