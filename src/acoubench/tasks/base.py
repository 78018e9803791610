"""The contract of a task that plans its own jobs. `Task` is the simpler one built on it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array, ProtocolName
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import Job
from acoubench.harness.spec import Spec
from acoubench.records.schema import Subject, SummaryResult
from acoubench.records.summaries import Summary

from .planner import CodeUses, Planner
from .scoring import Score

MAX_SEEDS = 1000
SOLVER_KIND = "solver"

# The arrays from which an entry's scores follow, such as its predictions or proposed designs.
Answers = Mapping[str, Array]


class BaseTask(BaseModel):
    """A task, configured by one `[[table]]` of a suite. Its fields are that table's keys.

    Attributes:
        entry_kind: The `task` attribute of the models that it accepts, or `SOLVER_KIND`.
        primary_score: The score that ranks its tables.
        task: The name under which it is registered.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)
    entry_kind: ClassVar[str]
    primary_score: ClassVar[Score]

    task: str
    dataset: str
    models: list[str]
    split: str | None = None
    protocol: ProtocolName = "standard"
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 1
    track: str = ""
    baseline: str | None = None

    @field_validator("models")
    @classmethod
    def _normalize_models(cls, models: list[str]) -> list[str]:
        return list(dict.fromkeys(str(Spec.parse(model)) for model in models))

    @abstractmethod
    def plan_jobs(self, planner: Planner) -> list[Job]:
        """Return a job from `planner.create_summary_job` for each model and seed."""

    def plan_follow_up_jobs(self, planner: Planner, summaries: list[Summary]) -> list[Job]:
        """Return the jobs that depend on the `summaries` of `plan_jobs`, such as a refit."""
        return []

    def get_named_entries(self) -> CodeUses:
        """Return each (kind, entry) that the table names. The user allows the code of these."""
        kind = "solver" if self.entry_kind == SOLVER_KIND else "model"
        return [(kind, model) for model in self.models]

    def create_subject(
        self, dataset: Dataset, split: str, model: str, seed: int, *, code: str, variant: str = ""
    ) -> Subject:
        """Describe one row and seed.

        Args:
            code: The digest of the entry's code. A row counts only the seeds of its newest code.
            variant: What separates the table from others with the same dataset, split and protocol.
        """
        return Subject(
            task=self.task,
            track=", ".join(filter(None, [self.track, variant])),
            dataset=dataset.name,
            dataset_id=dataset.identity,
            split=split,
            protocol=self.protocol,
            model=model,
            seed=seed,
            baseline=self.baseline,
            table=self.model_dump(
                mode="json", exclude={"models", "seeds", "dataset"}, exclude_none=True
            ),
            code=code,
        )


@dataclass(frozen=True)
class Variant:
    """What identifies a submitted table, beside its task, dataset, split and protocol.

    Attributes:
        track: A short name, if the task has several ways to score one entry.
        options: The values of the task's own suite keys.
    """

    track: str | None = None
    options: Mapping[str, JsonValue] = field(default_factory=dict)


class InvalidAnswersError(ValueError):
    """Answers do not have the form that their task requires."""


class VerifiableTask(BaseTask):
    """A task whose scores can be recomputed from `Answers`, and so can be submitted."""

    @classmethod
    @abstractmethod
    def get_variant(cls, summary: Summary) -> Variant:
        """Return the variant of `summary`, or raise `NotApplicableError` if it is unverifiable."""

    @classmethod
    @abstractmethod
    def read_answers(cls, summary: Summary) -> Answers:
        """Read the answers that `summary` scored from the files of its job."""

    @classmethod
    def get_suite_keys(cls, variant: Variant, case_count: int | None) -> dict[str, Any]:
        """Return the task's own suite keys for an untrusted `variant`, or raise `InputError`.

        Args:
            case_count: The number of submitted cases; None for all.
        """
        if variant != Variant():
            raise InputError("the task has no tracks and no options.")
        return {}

    @abstractmethod
    def get_max_answer_bytes(self, dataset: Dataset) -> int:
        """Return a bound on the size of valid answers. Larger ones are rejected unread."""

    @abstractmethod
    def score_answers(self, dataset: Dataset, answers: Answers, seed: int) -> SummaryResult:
        """Score untrusted `answers` without running the entry, or raise `InvalidAnswersError`."""

    def format_variant(self, dataset: Dataset) -> str:
        """Return the `variant` that `plan_jobs` passes to `create_subject`."""
        return ""

    def get_case_rows(self, dataset: Dataset) -> Array | None:
        """Return the dataset row of each case, or None if the cases are not test designs.

        `reproduce` needs them to add new designs as cases. Every answer array then has one item per
        case along its first axis, and the array `rows` holds these rows.
        """
        return None
