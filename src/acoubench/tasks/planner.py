"""Creating the jobs of a run, with their cache keys and record paths."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from acoubench.datasets.dataset import Dataset
from acoubench.harness import registry
from acoubench.harness.contracts import ProtocolName
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import DEFAULT_STALL_TIMEOUT_SECONDS, Job
from acoubench.harness.files import slugify
from acoubench.harness.loading import CodeDigests
from acoubench.records.schema import Subject
from acoubench.records.summaries import SUMMARY_FILE_NAME

from .settings import FitSettings, JobSettings, ScoreSettings
from .simulators import SimulatorInfo, inspect_simulator

QUICK_ALLOWANCE_SECONDS = 12.0
MIN_STALL_SECONDS = 600.0
STALL_ALLOWANCE_FACTOR = 20
UNBUDGETED_STALL_SECONDS = 24 * 3600.0
# Keeps record paths within the 260 characters that Windows allows.
MAX_DIRECTORY_STEM_LENGTH = 24

CodeUses = Sequence[tuple[str, str]]  # (kind, entry)


@dataclass(frozen=True)
class Planner:
    """Creates the `Job` objects of one run.

    Attributes:
        load_dataset: Loads a dataset by its name or path, once.
        devices: The torch device for each protocol.
        threads: The thread count of each job.
        external_solver: Whether a solver that a dataset's file names may run another program.
    """

    load_dataset: Callable[[str], Dataset]
    devices: Mapping[ProtocolName, str]
    threads: int = 1
    digests: CodeDigests = field(default_factory=CodeDigests)
    external_solver: bool = False
    _simulators: dict[tuple[str, str | None, str], SimulatorInfo] = field(default_factory=dict)
    _keys_by_path: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def get_simulator(self, dataset: Dataset, solver: str | None = None) -> SimulatorInfo:
        """Return the simulator of `dataset`, with the user's `solver` in place of its own.

        Raises:
            InputError: If it has no structure, or names code that this run may not use.
        """
        if not dataset.structure:
            raise InputError(f"{dataset.name} names no structure, so its designs cannot be solved.")
        names = dataset.structure, solver or dataset.solver, dataset.response
        if names not in self._simulators:
            self._simulators[names] = inspect_simulator(*names, self.digests)
        simulator = self._simulators[names]
        # It may take hours, and a third party's model file may hold code.
        if simulator.is_external and not (solver or dataset.version or self.external_solver):
            raise InputError(
                f"The solver of {dataset.name} runs another program. To allow that, add "
                "--external-solver."
            )
        return simulator

    def compute_code_digest(self, *uses: tuple[str, str]) -> str:
        return self.digests(*uses).digest

    def create_fit_settings(
        self, dataset: Dataset, split: str, protocol: ProtocolName, model: str, seed: int
    ) -> FitSettings:
        dataset.rows(split, "test")  # rejects an unknown split
        return FitSettings(
            dataset=get_dataset_key(dataset),
            model=model,
            split=split,
            protocol=protocol,
            allowance=QUICK_ALLOWANCE_SECONDS if protocol == "quick" else dataset.allowance,
            seed=seed,
            device=self.devices[protocol],
            threads=self.threads,
        )

    def create_score_settings(self, dataset: Dataset, protocol: ProtocolName) -> ScoreSettings:
        return ScoreSettings(
            dataset=get_dataset_key(dataset),
            metrics=registry.get_names("metric"),
            device=self.devices[protocol],
        )

    def create_job(
        self,
        function: str,
        record: str,
        label: str,
        dataset: Dataset,
        settings: JobSettings,
        *,
        uses: CodeUses = (),
        simulator: SimulatorInfo | None = None,
        dependencies: Mapping[str, Job] | None = None,
        subject: Mapping[str, Any] | None = None,
    ) -> Job:
        """Create a job that calls `function` (`module:name`) and stores its result at `record`.

        Args:
            uses: The code that the job runs, other than that of its model, metrics and simulator.
            simulator: What the job solves designs with. It becomes `settings.simulator`.
        """
        assert dataset.path
        uses = [*_get_settings_uses(settings), *uses]
        if simulator:
            uses += [("structure", simulator.key.structure), ("solver", simulator.key.solver)]
            settings = settings.model_copy(update={"simulator": simulator.key})
        job = Job(
            function,
            record,
            label,
            settings,
            self.digests(*uses, files=simulator.files if simulator else (), function=function),
            {"dataset": dataset.path},
            dependencies or {},
            subject or {},
            stall_timeout=_get_stall_timeout(settings, simulator),
        )
        return self._assign_unique_path(job)

    def create_summary_job(
        self,
        function: str,
        directory: str,
        dataset: Dataset,
        settings: JobSettings,
        subject: Subject,
        dependencies: Mapping[str, Job],
        *,
        simulator: SimulatorInfo | None = None,
    ) -> Job:
        """Create a job whose result is a `SummaryResult`: one seed of a leaderboard's row."""
        return self.create_job(
            function,
            f"{directory}/{SUMMARY_FILE_NAME}",
            f"scoring {subject.model}",
            dataset,
            settings,
            uses=[("task", subject.task)],
            simulator=simulator,
            dependencies=dependencies,
            subject=subject.to_json_values(),
        )

    def _assign_unique_path(self, job: Job) -> Job:
        """Move `job` to a subdirectory if a job with another key has its record path."""
        keys = self._keys_by_path[job.record]
        if job.key not in keys:
            keys.append(job.key)
        if (index := keys.index(job.key)) == 0:
            return job
        path = PurePosixPath(job.record)
        return replace(job, record=str(path.parent / f"variant-{index + 1}" / path.name))


def get_job_directory(task: str, dataset: Dataset, *levels: str | None) -> str:
    """Return the directory of a job's files, relative to `OUT/jobs`. Empty levels are omitted."""
    task, name, *rest = (
        slugify(level, MAX_DIRECTORY_STEM_LENGTH)
        for level in (task, dataset.name, *levels)
        if level
    )
    return "/".join([task, name if dataset.version else f"{name}-{dataset.identity[:8]}", *rest])


def get_dataset_key(dataset: Dataset) -> str:
    return f"{dataset.identity} {dataset.digest}"


def _get_settings_uses(settings: JobSettings) -> CodeUses:
    if isinstance(settings, FitSettings):
        return [("model", name) for name in (settings.model, settings.surrogate) if name]
    if isinstance(settings, ScoreSettings):
        return [("metric", name) for name in settings.metrics]
    return []


def _get_stall_timeout(settings: JobSettings, simulator: SimulatorInfo | None) -> float:
    """Return how long a job may run without reporting progress, unless `--timeout` is given."""
    fit = settings if isinstance(settings, FitSettings) else None
    if (fit and fit.protocol == "paper") or (simulator and simulator.is_external):
        return UNBUDGETED_STALL_SECONDS
    minimum = DEFAULT_STALL_TIMEOUT_SECONDS if simulator else MIN_STALL_SECONDS
    return max(minimum, STALL_ALLOWANCE_FACTOR * fit.allowance) if fit else minimum
