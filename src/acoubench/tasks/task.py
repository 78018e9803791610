"""The simple contract of a task: one method runs an entry, and another scores its answers."""

import json
import time
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
from numpy.typing import ArrayLike
from pydantic import JsonValue

from acoubench.datasets.dataset import Dataset
from acoubench.harness import loading
from acoubench.harness.contracts import Array, Model, Training
from acoubench.harness.errors import InputError, UnavailableError
from acoubench.harness.execution.job import Context, Job, Output
from acoubench.harness.seeding import seed_everything
from acoubench.records.schema import FitReport, SummaryResult
from acoubench.records.summaries import Summary
from acoubench.simulation.evaluator import BudgetedEvaluator
from acoubench.simulation.simulator import Simulator

from .base import Answers, BaseTask, InvalidAnswersError, Variant, VerifiableTask
from .evaluation import create_evaluator, load_job_simulator, load_verification_simulator
from .planner import Planner, get_job_directory
from .scoring import RUN_SECONDS, Score, add_scores, create_result
from .settings import FitSettings, JobSettings
from .training import create_model, create_training, get_environment, load_job_dataset

ANSWERS_FILE_NAME = "answers.safetensors"


@dataclass(frozen=True)
class TaskContext:
    """The inputs of `Task.run_entry` and `Task.score_cases`.

    Attributes:
        dataset: All labels, the test part included. Pass an entry only what it may see.
        split: The name of the split, for `dataset.samples` and `dataset.rows`.
        evaluator: The dataset's solver, limited to `Task.get_budget()` distinct designs.
    """

    dataset: Dataset
    split: str
    seed: int
    evaluator: BudgetedEvaluator


class Task(VerifiableTask):
    """The base class of a new task. Its annotated fields become keys of a suite's table.

    Attributes:
        secondary_scores: Further columns of its tables.
        max_answer_bytes: The size limit of one entry's answers.
    """

    secondary_scores: ClassVar[tuple[Score, ...]] = ()
    max_answer_bytes: ClassVar[int] = 100_000_000

    def get_budget(self) -> int:
        """Return how many designs `context.evaluator` may solve. With 0, no solver is needed."""
        return 0

    @abstractmethod
    def run_entry(
        self, entry: Any, training: Training, context: TaskContext
    ) -> Mapping[str, ArrayLike]:
        """Run `entry`, and return the numeric arrays from which its scores follow."""

    @abstractmethod
    def score_cases(self, answers: Answers, context: TaskContext) -> Mapping[str, ArrayLike]:
        """Return the values of each declared score, by its name, with one value for each case.

        `verify` calls it on a submitter's `answers`, so raise `ValueError` on any that break the
        task's rules. It gets a new evaluator with the full budget.
        """

    @property
    def options(self) -> dict[str, JsonValue]:
        """The values of the suite keys that the subclass adds."""
        return self.model_dump(mode="json", exclude=set(BaseTask.model_fields))

    def plan_jobs(self, planner: Planner) -> list[Job]:
        dataset, split = planner.load_dataset(self.dataset), self.split or "main"
        simulator = planner.get_simulator(dataset) if self.get_budget() else None
        variant = self.format_variant(dataset)
        # Both jobs recreate the task from these keys, which omit all that cannot change a score.
        keys = {"task": self.task, "split": split, "protocol": self.protocol, **self.options}

        def plan_row(model: str, seed: int) -> Job:
            levels = split, self.protocol, variant, model, f"seed-{seed}"
            directory = get_job_directory(self.task, dataset, *levels)
            fit_settings = planner.create_fit_settings(dataset, split, self.protocol, model, seed)
            run_job = planner.create_job(
                f"{__name__}:run_entry_job",
                f"{directory}/run.json",
                f"{model} on {dataset.name}, seed {seed}",
                dataset,
                RunSettings(**dict(fit_settings), task_keys=keys),
                uses=[("task", self.task)],
                simulator=simulator,
            )
            code = planner.compute_code_digest(("model", model), ("task", self.task))
            return planner.create_summary_job(
                f"{__name__}:run_score_job",
                get_job_directory(self.task, dataset, *levels, self.track),
                dataset,
                CaseScoreSettings(
                    dataset=fit_settings.dataset,
                    task_keys=keys,
                    seed=seed,
                    device=fit_settings.device,
                ),
                self.create_subject(dataset, split, model, seed, code=code, variant=variant),
                {"run": run_job},
                simulator=simulator,
            )

        return [plan_row(model, seed) for seed in range(self.seeds) for model in self.models]

    def format_variant(self, dataset: Dataset) -> str:
        """List all options, so that results with different ones never share a table."""
        return ", ".join(f"{name} = {json.dumps(value)}" for name, value in self.options.items())

    @classmethod
    def get_variant(cls, summary: Summary) -> Variant:
        # The stored keys omit those whose value is None.
        names = cls.model_fields.keys() - BaseTask.model_fields.keys()
        return Variant(options={name: summary.subject.table.get(name) for name in sorted(names)})

    @classmethod
    def read_answers(cls, summary: Summary) -> Answers:
        return safetensors.numpy.load(summary.record.read(ANSWERS_FILE_NAME))

    @classmethod
    def get_suite_keys(cls, variant: Variant, case_count: int | None) -> dict[str, Any]:
        if variant.track:
            raise InputError("the task has no tracks.")
        return dict(variant.options)

    def get_max_answer_bytes(self, dataset: Dataset) -> int:
        return self.max_answer_bytes

    def score_answers(self, dataset: Dataset, answers: Answers, seed: int) -> SummaryResult:
        simulator = load_verification_simulator(dataset) if self.get_budget() else None
        context = self.create_context(dataset, seed, simulator)
        try:
            return self.summarize_answers(answers, context)
        except UnavailableError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InvalidAnswersError(f"The task rejects its answers. {cause}") from error

    def create_context(
        self, dataset: Dataset, seed: int, simulator: Simulator | None
    ) -> TaskContext:
        """Return a context with an unused evaluator. `simulator` is None if the budget is 0."""
        if simulator:
            evaluator = create_evaluator(dataset, simulator, self.get_budget())
        else:
            evaluator = BudgetedEvaluator(dataset.space, dataset.frequencies, np.asarray, budget=0)
        return TaskContext(dataset, self.split or "main", seed, evaluator)

    def summarize_answers(self, answers: Answers, context: TaskContext) -> SummaryResult:
        """Call `score_cases`, validate what it returns, and average each score over the cases."""
        seed_everything(context.seed)
        returned = self.score_cases(answers, context)
        scores = self.primary_score, *self.secondary_scores
        if returned.keys() != (expected := {score.name for score in scores}):
            raise ValueError(
                f"score_cases returned the scores {sorted(returned)}, expected {sorted(expected)} "
                "from primary_score and secondary_scores."
            )
        values = {score: np.asarray(returned[score.name], dtype=float) for score in scores}
        primary = values.pop(self.primary_score)
        if primary.ndim != 1 or not primary.size or not np.isfinite(primary).all():
            raise ValueError(
                f"score_cases returned {self.primary_score.name} with shape {primary.shape} and "
                f"{np.count_nonzero(~np.isfinite(primary))} non-finite values, expected one finite "
                "value for each case."
            )
        result = create_result(context.dataset, self.primary_score, primary)
        add_scores(result, {score: cases.mean() for score, cases in values.items()})
        result.headline = [*(score.name for score in scores), RUN_SECONDS.name]
        return result


class RunSettings(FitSettings):
    task_keys: dict[str, JsonValue]


class CaseScoreSettings(JobSettings):
    task_keys: dict[str, JsonValue]
    seed: int
    device: str


def run_entry_job(context: Context[RunSettings]) -> Output:
    task, task_context = _load_task(context)
    entry, training = create_model(context.settings), create_training(context)
    start_time = time.process_time()
    answers = task.run_entry(entry, training, task_context)
    seconds = time.process_time() - start_time - task_context.evaluator.cpu_seconds
    report = FitReport.model_validate(entry.report() if isinstance(entry, Model) else {})
    report.cpu_seconds = max(0.0, seconds)
    report.solver_calls = task_context.evaluator.call_count
    content = encode_answers(answers, task.max_answer_bytes)
    return Output(report.to_json_values(), {ANSWERS_FILE_NAME: content})


def run_score_job(context: Context[CaseScoreSettings]) -> Output:
    task, task_context = _load_task(context)
    record = context.dependencies["run"]
    content = record.read(ANSWERS_FILE_NAME)
    result = task.summarize_answers(safetensors.numpy.load(content), task_context)
    result.fit = FitReport.model_validate(record.result)
    result.ran_on = get_environment(record, context.settings.device)
    add_scores(result, {RUN_SECONDS: result.fit.cpu_seconds})
    return Output(result.to_json_values(), {ANSWERS_FILE_NAME: content})


def _load_task(
    context: Context[RunSettings] | Context[CaseScoreSettings],
) -> tuple[Task, TaskContext]:
    settings, dataset = context.settings, load_job_dataset(context)
    task_class: type[Task] = loading.load_entry("task", str(settings.task_keys["task"]))
    task = task_class.model_validate({"dataset": dataset.name, "models": [], **settings.task_keys})
    simulator = load_job_simulator(settings) if settings.simulator else None
    return task, task.create_context(dataset, settings.seed, simulator)


def encode_answers(answers: Mapping[str, ArrayLike], max_bytes: int) -> bytes:
    """Serialize what `run_entry` returned, or raise `InputError` if it is invalid or too large."""
    arrays: dict[str, Array] = {
        name: np.asarray(values, order="C") for name, values in answers.items()
    }
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf":
            raise InputError(
                f"run_entry returned {name!r} with dtype {array.dtype}, expected real numbers."
            )
    content = safetensors.numpy.save(arrays)
    if len(content) > max_bytes:
        raise InputError(
            f"The answers take {len(content):,} bytes, past the task's max_answer_bytes of "
            f"{max_bytes:,}."
        )
    return content
