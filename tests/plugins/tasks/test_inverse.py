from dataclasses import replace

import numpy as np
import pytest

import acoubench
from acoubench.datasets.storage import write_dataset
from acoubench.harness.execution.record import Record
from acoubench.plugins.tasks.inverse.judges import select_judge
from acoubench.plugins.tasks.inverse.proposals import Proposals
from acoubench.plugins.tasks.inverse.summary import summarize_proposals
from acoubench.tasks.evaluation import create_evaluator, load_verification_simulator
from acoubench.tasks.planner import Planner
from acoubench.tasks.suites import read_suite

DECODER = "mlp[depth=2,steps=40,width=16]"
TANDEM = f"tandem[decoder={DECODER},encoder=mlp,steps=5]"
GREEDY = """
import acoubench

class Greedy(acoubench.InverseModel):
    def fit(self, training, aids):
        self.design = training.train.designs[:1]

    def propose(self, targets, count):
        return self.design[None].repeat(len(targets), axis=0)

    def search(self, targets, solver):
        for _ in range(17):
            solver(self.propose(targets, 1))
"""
LEARNER = """
import acoubench

class Learner(acoubench.InverseModel):
    '''Keeps what it found with the solver, as an entry that refines its surrogate does.'''

    def fit(self, training, aids):
        self.designs, self.index = training.train.designs, 0

    def propose(self, targets, count):
        return self.designs[None, [self.index]].repeat(len(targets), axis=0)

    def search(self, targets, solver):
        self.index = 1
        solver(self.propose(targets, 1))
"""


@pytest.fixture(scope="module")
def finished_run(coarse_maze, tmp_path_factory):
    """One run of a maze table, and of a table on 20 designs that have no solver."""
    directory, path = tmp_path_factory.mktemp("inverse"), coarse_maze(60)
    maze = acoubench.load_dataset(path)
    measured = acoubench.Dataset(
        "measured",
        maze.space,
        maze.frequencies,
        maze.designs[:20],
        maze.spectra[:20],
        {"main": np.repeat(np.int8([1, 2, 3]), [16, 2, 2])},
    )
    write_dataset(measured, directory / "measured.nc")
    (directory / "greedy.py").write_text(GREEDY)
    (directory / "learner.py").write_text(LEARNER)
    (directory / "suite.toml").write_text(f"""
        task = "inverse"
        targets = 4
        judge = "mean"
        [[table]]
        dataset = '{path}'
        models = [
            "{TANDEM}", "nearest-design", "solver-search", "greedy.py:Greedy", "learner.py:Learner"
        ]
        [[table]]
        dataset = "measured.nc"
        models = ["nearest-design", "neural-adjoint[surrogate={DECODER},steps=2]"]
    """)
    return acoubench.run(directory / "suite.toml", out=directory / "out", jobs=1)


def get_rows(finished_run, model):
    return [row for row in finished_run.rows if model in row.subject["model"]]


def test_one_fit_serves_three_tables(finished_run):
    rows = get_rows(finished_run, "tandem")
    assert [row.subject["track"] for row in rows] == [
        "one proposal, 4 targets",
        "best of 16 independent proposals, 4 targets",
        "adaptive search with 16 solver calls, 4 targets",
    ]
    assert len({row.result["fit"]["fit_seconds"] for row in rows}) == 1
    assert [row.result["scores"]["solver_calls"] for row in rows] == [0, 1, 1]
    assert rows[0].result["grid"] == {"row": "mlp", "column": DECODER}
    assert rows[0].result["scores"]["claimed_mae"] != rows[0].result["scores"]["mae"]


def test_decoder_is_fitted_by_the_forward_job(finished_run):
    jobs = next(
        directory for directory in finished_run.rows[0].path.parents if directory.name == "jobs"
    )
    (fit,) = map(Record.load, jobs.glob("forward/maze*/**/fit.json"))
    tandem = get_rows(finished_run, "tandem")[0].result
    total_seconds = tandem["fit"]["fit_seconds"] + fit.result["fit_seconds"]
    assert tandem["scores"]["fit_seconds"] == pytest.approx(total_seconds)


def test_scores_follow_from_the_stored_proposals(finished_run, coarse_maze):
    maze, row = acoubench.load_dataset(coarse_maze(60)), get_rows(finished_run, "nearest-design")[1]
    proposals = Proposals.from_bytes((row.path.parent / "proposals.nc").read_bytes())
    assert set(proposals.rows) < set(maze.rows("main", "test"))
    solved = create_evaluator(maze, load_verification_simulator(maze)).evaluate(proposals.designs)
    recomputed, _ = summarize_proposals(maze, "main", "many", proposals, solved, ["mae"])
    assert recomputed.scores.items() <= row.result["scores"].items()
    train = maze.samples("main", "train").spectra
    nearest = np.abs(maze.spectra[proposals.rows, None] - train).mean(axis=2).min(axis=1)
    assert recomputed.case_scores == pytest.approx(nearest, abs=1e-3)


def test_solver_search_enters_only_the_adaptive_table(finished_run):
    one, many, adaptive = get_rows(finished_run, "solver-search")
    assert (one.status, many.status, adaptive.status) == ("unavailable", "unavailable", "ok")
    assert "needs solver calls" in one.error
    start = get_rows(finished_run, "nearest-design")[0]
    assert adaptive.result["scores"]["mae"] < start.result["scores"]["mae"]


def test_seventeenth_call_fails_the_entry(finished_run):
    assert finished_run.failures == get_rows(finished_run, "Greedy")
    assert "only 0 more" in finished_run.failures[0].error


def test_adaptive_search_does_not_affect_other_tracks(finished_run, coarse_maze):
    train = acoubench.load_dataset(coarse_maze(60)).samples("main", "train").designs
    for row, index in zip(get_rows(finished_run, "Learner"), (0, 0, 1), strict=True):
        proposals = Proposals.from_bytes((row.path.parent / "proposals.nc").read_bytes())
        np.testing.assert_allclose(proposals.designs[0, 0], train[index])


def test_dataset_without_a_solver_has_one_unverified_table(finished_run):
    rows = [row for row in finished_run.rows if row.subject["dataset"] == "measured"]
    assert [row.status for row in rows] == ["ok", "ok"]
    assert all("unverified: scored by mean" in row.subject["track"] for row in rows)
    assert rows[0].result["errors"] == rows[1].result["errors"]  # that judge ignores the design


@pytest.mark.parametrize(("line", "targets"), [("", 20), ("targets = 9", 10)])
def test_small_imported_dataset_takes_targets_from_every_fold(coarse_maze, tmp_path, line, targets):
    maze = acoubench.load_dataset(coarse_maze(60))
    x, tl = maze.designs[:20], maze.spectra[:20]
    np.savez(tmp_path / "own.npz", x=x, tl=tl, frequency=maze.frequencies)
    imported = acoubench.import_dataset(tmp_path / "own.npz", out=tmp_path / "own.nc")
    suite = tmp_path / "suite.toml"
    suite.write_text(f'task = "inverse"\ndataset = "own.nc"\njudge = "mean"\n{line}')
    (row,) = acoubench.run(suite, models=["nearest-design"], out=tmp_path / "out", jobs=1).rows
    proposals = Proposals.from_bytes(row.read("proposals.nc"))
    assert row.subject["split"] == "cross-validation"
    assert len(row.result["errors"]) == len(set(proposals.rows)) == targets
    # A look-up that had been shown its target would give that very design.
    assert (proposals.designs[:, 0] != imported.designs[proposals.rows]).any(axis=1).all()


@pytest.mark.parametrize(
    ("requested", "surrogates", "expected"),
    [
        (None, ["mlp"], "gaussian-process"),
        (None, ["gaussian-process"], "random-forest"),
        (None, ["gaussian-process", "random-forest"], "nearest-neighbours"),
        ("mlp", ["cnn"], "mlp"),
    ],
)
def test_judge_is_not_the_surrogate_of_any_entry(requested, surrogates, expected):
    models = [f"neural-adjoint[surrogate={name}]" for name in surrogates]
    assert select_judge(requested, models) == expected


@pytest.mark.parametrize("model", ["tandem", "neural-adjoint[surrogate=pps-net[width=8]]"])
def test_requested_judge_that_is_a_surrogate_is_rejected(model):
    with pytest.raises(acoubench.InputError, match="would score its own designs"):
        select_judge("pps-net", ["nearest-design", model])


@pytest.mark.parametrize("suite", ["quick", "ring-maze-inverse", "plate-stack-inverse"])
def test_built_in_suite_gives_any_entry_an_independent_judge(suite, coarse_maze):
    maze = replace(acoubench.load_dataset(coarse_maze(60)), structure=None, solver=None)
    planner = Planner(lambda reference: maze, {"quick": "cpu", "standard": "cpu"})
    task = read_suite(suite, {"models": ["tandem[decoder=gaussian-process]"], "seeds": 1})[-1]
    (summary,) = task.plan_jobs(planner)
    assert "scored by random-forest" in summary.subject["track"]
    for fit in summary.dependencies.values():
        assert fit.dependencies["judge"].settings.model == "random-forest"
