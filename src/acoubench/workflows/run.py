"""`acoubench run`: from a suite to a leaderboard."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.registered import (
    DatasetReference,
    RegisteredDataset,
    is_file_name,
    load_dataset,
    store_dataset,
)
from acoubench.harness import RESULTS_DIRECTORY, loading
from acoubench.harness.contracts import Model, Solver
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Executor, Resources
from acoubench.harness.execution.record import Record
from acoubench.harness.execution.runner import run_jobs
from acoubench.harness.execution.store import Store
from acoubench.harness.execution.worker import Limits
from acoubench.harness.files import prepare_output_directory, reject_overwriting_inputs
from acoubench.harness.spec import Spec
from acoubench.leaderboard import Leaderboard
from acoubench.records.summaries import Summary
from acoubench.tasks.base import SOLVER_KIND, BaseTask
from acoubench.tasks.devices import limit_cuda_workers, select_devices
from acoubench.tasks.model_validation import ModelValidator, is_solver
from acoubench.tasks.planner import Planner
from acoubench.tasks.suites import assign_models, find_suite_path, read_suite

from .leaderboard.build import build_leaderboard

EntryLike = str | Model | type[Model] | Solver | type[Solver]


@dataclass(frozen=True, repr=False)
class Run:
    """The outcome of `run`.

    Attributes:
        rows: The summary of each model and seed in the suite, including failed ones.
        follow_ups: The records of the jobs that depended on `rows`, such as a winner's refit.
        leaderboard: Of all results in the output directory, including those of earlier runs.
    """

    rows: list[Record]
    follow_ups: list[Record]
    leaderboard: Leaderboard

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.rows + self.follow_ups if record.failed]

    def __repr__(self) -> str:
        return f"<Run of {len(self.rows)} rows, {len(self.failures)} failed: {self.leaderboard!r}>"


def run(
    suite: str | Path,
    *,
    dataset: DatasetReference | None = None,
    models: Sequence[EntryLike] | EntryLike = (),
    seeds: int | None = None,
    split: str | None = None,
    protocol: str | None = None,
    out: str | Path = RESULTS_DIRECTORY,
    jobs: int | None = None,
    timeout: float | None = None,
    memory_mb: float | None = None,
    threads: int = 1,
    device: str = "auto",
    scheduler: str | None = None,
    external_solver: bool = False,
    published: bool = True,
    force: bool = False,
) -> Run:
    """Run the jobs of a suite that `out` lacks, and write the leaderboard of `out`.

    Args:
        suite: A registered name, or a TOML file.
        dataset: With `models`, `seeds`, `split` and `protocol`, overrides the suite's key.
        models: Each is `name[option=value]`, `FILE.py:Class`, a class or an instance.
        timeout: With `memory_mb` and `threads`, the limits of each job.
        device: `auto` selects CUDA only for the `paper` protocol.
        external_solver: Whether the solver that a dataset's file names may run another program.
        published: Whether to rank the entries among the published results of the same tables.
        force: Whether to run every job again, even if `out` has its result.
    """
    out = Path(out)
    resources = Resources(jobs, Limits(timeout, memory_mb, threads), scheduler)
    model_names = _register_models(models)
    dataset = store_dataset(dataset) if isinstance(dataset, Dataset) else dataset
    overrides: dict[str, object] = {
        "dataset": dataset and str(dataset),
        "models": [] if model_names else None,
        "seeds": seeds,
        "split": split,
        "protocol": protocol,
    }
    tasks = read_suite(suite, {key: value for key, value in overrides.items() if value is not None})
    entry_files = _register_suite_entries(tasks)
    entry_files += [Spec.parse(name).file for name in model_names]
    inputs = [find_suite_path(suite), *(task.dataset for task in tasks), *entry_files]
    reject_overwriting_inputs([out / "jobs", out / "leaderboard"], inputs)
    devices = select_devices(device, {task.protocol for task in tasks}, resources)

    with limit_cuda_workers(resources, devices.values()).open() as executor:
        digests = loading.CodeDigests()
        validator = ModelValidator(executor, digests)
        if model_names:
            get_entry_kind = partial(validator.get_entry_kind, default=tasks[0].entry_kind)
            tasks = assign_models(tasks, model_names, get_entry_kind)
        _check_names(tasks, validator.get_entry_kind)
        entered = [m for task in tasks if task.entry_kind != SOLVER_KIND for m in task.models]
        check_options = partial(validator.check_options, entered)

        @cache
        def load_labelled_dataset(reference: str) -> Dataset:
            loaded = load_dataset(reference, Resources(jobs, scheduler=scheduler), check_options)
            loaded.require_labels()
            return loaded

        planner = Planner(load_labelled_dataset, devices, threads, digests, external_solver)
        rows, follow_ups = _run_tasks(
            tasks, planner, executor, out, f"Running {suite}", check_options, force
        )
    return Run(rows, follow_ups, build_leaderboard(out, published=published))


def _run_tasks(
    tasks: Sequence[BaseTask],
    planner: Planner,
    executor: Executor,
    out: Path,
    title: str,
    before_work: Callable[[], None],
    force: bool,
) -> tuple[list[Record], list[Record]]:
    """Return the records of the tasks' summary jobs, and of their follow-up jobs."""
    planned = [(task, task.plan_jobs(planner)) for task in tasks]
    summary_jobs = {job.key: job for _, task_jobs in planned for job in task_jobs}
    prepare_output_directory(out / "leaderboard")
    store = Store(out / "jobs")
    records = run_jobs(summary_jobs.values(), store, executor, title, before_work, force=force)
    follow_up_jobs = {
        job.key: job
        for task, task_jobs in planned
        for job in task.plan_follow_up_jobs(
            planner, [Summary.from_record(records[job.key]) for job in task_jobs]
        )
    }
    records |= run_jobs(follow_up_jobs.values(), store, executor, "Refitting", force=force)
    return [records[key] for key in summary_jobs], [records[key] for key in follow_up_jobs]


def _register_models(models: Sequence[EntryLike] | EntryLike) -> list[str]:
    """Allow the code of the argument `models` to be loaded, and return the name of each."""
    entries: dict[str, list[EntryLike]] = {"model": [], "solver": []}
    for entry in (
        [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    ):
        entries["solver" if is_solver(entry) else "model"].append(entry)
    return [name for kind in entries for name in loading.register_entries(kind, entries[kind])]


def _register_suite_entries(tasks: Sequence[BaseTask]) -> list[Path | None]:
    """Allow the code that the suite names to be loaded, and return its files."""
    entries = [entry for task in tasks for entry in task.get_named_entries()]
    return [Spec.parse(loading.register_entry(kind, name)).file for kind, name in entries]


def _check_names(tasks: Sequence[BaseTask], get_entry_kind: Callable[[str, str], str]) -> None:
    """Reject every unknown name before any dataset is built."""
    for task in tasks:
        if not is_file_name(task.dataset):
            RegisteredDataset.find(task.dataset)
        if not task.models:
            raise InputError(f"The {task.task} table of {task.dataset} lists no models.")
        for model in task.models if task.entry_kind != SOLVER_KIND else ():
            if (kind := get_entry_kind(model, task.entry_kind)) != task.entry_kind:
                raise InputError(
                    f"{model} is a {kind} entry, and cannot enter a {task.task} table."
                )
