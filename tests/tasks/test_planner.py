"""What the keys and the record paths of planned jobs depend on. No job is run."""

from dataclasses import replace

import pytest

import acoubench
from acoubench.datasets.registered import store_dataset
from acoubench.harness import loading
from acoubench.simulation.simulator import Simulator
from acoubench.tasks import simulators
from acoubench.tasks.planner import Planner
from acoubench.tasks.suites import load_task_class

SOLVER_TABLES = [
    {"task": "forward", "models": ["solver-only"], "assistant": "tmm"},
    {"task": "inverse", "models": ["nearest-design"]},
    {"task": "compact", "models": ["compact"], "reachable": 1},
    {"task": "solvers", "models": ["tmm"]},
]


@pytest.fixture(scope="module")
def maze(coarse_maze):
    return acoubench.load_dataset(coarse_maze(60))


def plan_jobs(dataset, *tables):
    """Return the summary jobs of `tables`, planned as one run."""
    planner = Planner(acoubench.load_dataset, {"standard": "cpu"})
    shared = {"task": "forward", "dataset": str(store_dataset(dataset)), "split": "main"}
    tasks = [load_task_class(keys["task"])(**keys) for keys in map(shared.__or__, tables)]
    for task in tasks:
        for kind, name in task.get_named_entries():
            loading.register_entry(kind, name)
    return [job for task in tasks for job in task.plan_jobs(planner)]


def get_fit_key(dataset, table):
    (fit,) = plan_jobs(dataset, table)[0].dependencies.values()
    return fit.key


def list_graph(jobs):
    return [item for job in jobs for item in (job, *list_graph(job.dependencies.values()))]


@pytest.mark.parametrize("table", [{"models": ["mean"]}, *SOLVER_TABLES])
@pytest.mark.parametrize("change", [{"solver": "fem"}, {"structure": "ring-maze[losses=true]"}])
def test_key_depends_on_the_structure_and_solver_of_the_dataset(maze, table, change):
    assert get_fit_key(maze, table) == get_fit_key(replace(maze), table)
    assert get_fit_key(maze, table) != get_fit_key(replace(maze, **change), table)


@pytest.mark.parametrize("table", SOLVER_TABLES)
def test_key_depends_on_the_version_and_files_of_the_solver(maze, table, tmp_path, monkeypatch):
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path))  # which describes the unpatched solver
    solver_class = type(Simulator("ring-maze", "tmm").solver)
    (path := tmp_path / "coefficients.txt").write_text("1")
    monkeypatch.setattr(solver_class, "files", (path,))
    keys = [get_fit_key(maze, table), get_fit_key(maze, table)]
    path.write_text("2")
    keys.append(get_fit_key(maze, table))
    monkeypatch.setattr(solver_class, "version", solver_class.version + 1)
    keys.append(get_fit_key(maze, table))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize(
    "keys",
    [
        {"task": "inverse", "models": ["tandem[decoder={}]"]},
        {"task": "inverse", "models": ["nearest-design"], "judge": "{}"},
        {"task": "compact", "models": ["compact[surrogate={}]"], "reachable": 1},
    ],
)
def test_row_digest_covers_a_file_based_surrogate_or_judge(maze, keys, tmp_path):
    name = f"{(path := tmp_path / 'model.py')}:Model"
    table = keys | {"models": [keys["models"][0].format(name)]}
    if "judge" in keys:
        table["judge"], maze = name, replace(maze, structure=None, solver=None)
    digests = set()
    for source in ("SCALE = 1", "SCALE = 2"):
        path.write_text(source)
        digests.add(plan_jobs(maze, table)[0].subject["code"])
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("table", "change"),
    [
        *((table, {"baseline": "other"}) for table in SOLVER_TABLES),
        ({"models": ["mean"]}, {"baseline": "mean"}),
        ({"models": ["solver-only"], "track": "tmm"}, {"track": "", "assistant": "tmm"}),
        (SOLVER_TABLES[1], {"targets": 1000}),
        (SOLVER_TABLES[2], {"references": {"a": {"d": 1, "R3": 5, "tw": 1, "lE": 2}}}),
    ],
)
def test_different_jobs_never_share_a_record_path(maze, table, change):
    summaries = plan_jobs(maze, table, table | change)
    jobs = {job.key: job for job in list_graph(summaries)}
    assert all(job.key in jobs for job in summaries)
    assert len({job.key for job in summaries}) == len(summaries)
    assert len({job.record for job in jobs.values()}) == len(jobs)


@pytest.mark.parametrize("table", SOLVER_TABLES)
def test_second_plan_has_the_same_keys_without_creating_a_built_in_solver(
    maze, table, tmp_path, monkeypatch
):
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path))
    expected = get_fit_key(maze, table)
    monkeypatch.delattr(simulators, "Simulator")
    assert get_fit_key(maze, table) == expected


def test_tables_share_equal_fits(maze):
    first, second = plan_jobs(maze, {"models": ["mean"]}, {"models": ["mean"], "baseline": "mean"})
    fits = first.dependencies["main"], second.dependencies["main"]
    assert (fits[0].key, fits[0].record) == (fits[1].key, fits[1].record)


def test_stall_timeout_follows_the_allowance_and_the_solver(maze):
    forward, inverse, *_ = plan_jobs(maze, {"models": ["mean"]}, SOLVER_TABLES[1])
    fits = forward.dependencies["main"], inverse.dependencies["main"]
    assert [job.stall_timeout for job in (forward, *fits)] == [600, 20 * maze.allowance, 4 * 3600]
