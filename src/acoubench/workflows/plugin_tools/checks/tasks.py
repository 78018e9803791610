"""Checks of tasks, and of the models that enter a task's own kind, on the toy problem."""

import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np
import safetensors.numpy
from pydantic import ValidationError

from acoubench.datasets.storage import write_dataset
from acoubench.harness import loading, registry
from acoubench.harness.contracts import Array, ProtocolName, Samples, Training
from acoubench.harness.errors import InputError, NotApplicableError, format_validation_error
from acoubench.harness.execution.job import Job
from acoubench.leaderboard.ranking import MIN_CASE_COUNT
from acoubench.records.schema import Subject
from acoubench.simulation.simulator import Simulator
from acoubench.tasks.base import SOLVER_KIND, Answers, BaseTask, InvalidAnswersError
from acoubench.tasks.planner import Planner
from acoubench.tasks.scoring import RUN_SECONDS, Score
from acoubench.tasks.suites import load_task_class, validate_task_class
from acoubench.tasks.task import Task, TaskContext, encode_answers

from .base import (
    Check,
    Checks,
    ContractViolationError,
    create_seeded_model,
    make_missing_option_error,
    require,
    require_close,
)
from .toy import FREQUENCIES, SPACE, STRUCTURE_NAME, create_toy_training, get_toy_dataset

# The quickest built-in entry of each kind whose answers depend on the training data.
DEFAULT_ENTRIES = {"forward": "nearest-neighbours", "inverse": "nearest-design"}

RUN = Check(
    "run",
    "From run_entry, return arrays of real numbers by name, within the budget of get_budget. "
    f"Take every size from context.dataset: here {len(SPACE)} parameters and {len(FREQUENCIES)} "
    "frequencies. Raise acoubench.NotApplicableError on a dataset that is not supported.",
)
SCORES = Check(
    "scores",
    "From score_cases, return each declared score by name, with one value for each case.",
)
REPEATABLE = Check(
    "repeatable",
    "Use the global random generators, or seed one from training.problem.seed. Read no clock.",
)


def check_task(name: str, task_class: type[BaseTask], options: Mapping[str, str]) -> Checks:
    """Check `task_class`, with `options` as the keys of its table."""
    yield Check(
        "declaration",
        "Derive the class from acoubench.Task. Set entry_kind to text, primary_score to an "
        "acoubench.Score, and secondary_scores to a tuple of Scores with other names.",
    )
    _require_valid_declaration(validate_task_class(name, task_class))

    yield Check("create", "Give each annotated field a default of its own type.")
    task = _create_task(name, task_class, options)

    yield Check("entry", "Register a model whose Entry has task= the task's entry_kind.")
    entry = _find_entry(task.entry_kind)
    task = task.model_copy(update={"models": [entry]})

    if isinstance(task, Task):
        yield from _check_scoring(task, entry)
    else:
        yield from _check_job_graph(task)


def check_task_entry(name: str, entry_kind: str) -> Checks:
    """Check the model `name` by running it in an installed `Task` that takes `entry_kind`."""
    yield Check("task", "Set the class's `task` to a task's entry_kind, and install that task.")
    task_name, task_class = _find_task_class(entry_kind)
    task = _create_task(task_name, task_class, {})
    if not isinstance(task, Task):
        raise NotApplicableError(f"The task {task_name} plans its own jobs. Check it with a run.")

    yield replace(RUN, advice=f"Implement the methods that the task {task_name} calls.")
    answers = _run_entry(task, name)

    yield replace(SCORES, advice=f"Return what the task {task_name} expects from an entry.")
    _compute_case_scores(task, answers)

    yield REPEATABLE
    _require_equal_answers(answers, _run_entry(task, name))


def _check_scoring(task: Task, entry: str) -> Checks:
    yield Check(
        "options", "Give fields types that JSON can store, and return an int from get_budget."
    )
    budget = task.get_budget()
    require(
        isinstance(budget, int | np.integer) and budget >= 0,
        f"get_budget returned {budget!r}, expected an integer of at least 0.",
    )
    keys = task.model_dump(mode="json")
    require(task.model_validate(keys) == task, f"The stored keys {task.options} give another task.")

    yield RUN
    answers = _run_entry(task, entry)

    yield SCORES
    scores = _compute_case_scores(task, answers)

    yield Check("cases", "Return a score for each case, such as each test design, not their mean.")
    require(
        len(scores) >= MIN_CASE_COUNT,
        f"The number of cases is {len(scores)}. Intervals and ranks need {MIN_CASE_COUNT} or more.",
    )

    yield REPEATABLE
    _require_equal_answers(answers, _run_entry(task, entry))
    require_close(scores, _compute_case_scores(task, answers), 0, "Scoring the same answers again")

    yield Check(
        "stateless",
        "Compute the scores from `answers` and `context` only. `verify` calls score_cases in "
        "another process, without the entry.",
    )
    _run_entry(task, entry, _create_other_training())
    rescored = _compute_case_scores(task, answers)
    require_close(scores, rescored, 0, "Scoring the same answers after another entry's run")

    yield Check(
        "invalid answers",
        "In score_cases, raise ValueError on answers that omit a case. Otherwise a submitter can "
        "drop the worst cases.",
    )
    for description, invalid in _iterate_invalid_answers(answers):
        with suppress(InvalidAnswersError):
            count = len(task.score_answers(get_toy_dataset(), invalid, seed=0).case_scores)
            require(
                count == len(scores),
                f"Answers {description} were scored on {count} cases, expected {len(scores)}.",
            )


def _check_job_graph(task: BaseTask) -> Checks:
    yield Check(
        "plan",
        "From plan_jobs, return a job of planner.create_summary_job for each model and seed. "
        "Name each job's function as module:function, and derive its settings from the table.",
    )
    with TemporaryDirectory() as directory:
        dataset = replace(get_toy_dataset(), path=Path(directory, "toy.nc"))
        write_dataset(dataset, Path(directory, "toy.nc"))
        devices = dict.fromkeys(get_args(ProtocolName), "cpu")
        try:
            jobs = task.plan_jobs(Planner(lambda _: dataset, devices))
        except InputError as error:
            raise NotApplicableError(f"{error} Give keys as {task.task}[key=value].") from None
        replanned = task.plan_jobs(Planner(lambda _: dataset, devices))
    subjects = [Subject.model_validate(job.subject) for job in jobs]
    rows = {(subject.task, subject.model) for subject in subjects}
    expected = {(task.task, model) for model in task.models}
    require(rows == expected, f"The jobs have the (task, model) pairs {rows}, expected {expected}.")
    for job in _iterate_job_graph(jobs):
        require(callable(pkgutil.resolve_name(job.function)), f"{job.function} is not a function.")

    yield Check("repeatable", "Put no time, random value or temporary path in a job's settings.")
    require(
        [job.key for job in jobs] == [job.key for job in replanned],
        "Planning the same table again gave other job keys, so no result would be reused.",
    )


def _require_valid_declaration(task_class: type[BaseTask]) -> None:
    entry_kind = task_class.entry_kind
    require(isinstance(entry_kind, str), f"entry_kind is {entry_kind!r}, expected text.")
    secondary = task_class.secondary_scores if issubclass(task_class, Task) else ()
    require(isinstance(secondary, tuple | list), f"secondary_scores is {secondary!r}, not a tuple.")
    names = [RUN_SECONDS.name]
    for score in (task_class.primary_score, *secondary):
        require(isinstance(score, Score), f"The score {score!r} is not an acoubench.Score.")
        require(score.name not in names, f"The score name {score.name!r} is already in use.")
        names.append(score.name)


def _create_task(name: str, task_class: type[BaseTask], options: Mapping[str, str]) -> BaseTask:
    """Configure a table on the toy dataset, and allow the toy structure to be loaded."""
    loading.register_entry("structure", STRUCTURE_NAME)
    keys = {"task": name, "dataset": get_toy_dataset().name, "models": [], "protocol": "quick"}
    for option, field in task_class.model_fields.items():
        if field.is_required() and option not in keys | dict(options):
            raise make_missing_option_error(name, option)
    try:
        return task_class.model_validate({**keys, **options})
    except ValidationError as error:
        raise InputError(f"Bad option of {name}: {format_validation_error(error)}") from None


def _find_entry(entry_kind: str) -> str:
    if entry_kind == SOLVER_KIND:
        return STRUCTURE_NAME
    if entry_kind in DEFAULT_ENTRIES:
        return DEFAULT_ENTRIES[entry_kind]
    for listing in registry.list_entries("model"):
        if listing.entry.task == entry_kind and not listing.unavailable:
            return listing.entry.name
    raise NotApplicableError(
        f"No installed model has task={entry_kind!r}, so the task was not run. Register one, or "
        "check a file-based one by its name FILE.py:Class."
    )


def _find_task_class(entry_kind: str) -> tuple[str, type[BaseTask]]:
    kinds = set()
    for name in registry.get_names("task"):
        try:
            task_class = load_task_class(name)
        except Exception:  # the check of that task reports the cause
            continue
        if task_class.entry_kind == entry_kind:
            return name, task_class
        kinds.add(task_class.entry_kind)
    raise ContractViolationError(
        f"No installed task takes entries of the kind {entry_kind!r}. The kinds are: "
        f"{', '.join(sorted(map(str, kinds)))}."
    )


def _run_entry(task: Task, entry: str, training: Training | None = None) -> Answers:
    """Return the answers of `entry` as `score_cases` receives them, after being stored."""
    training = training or create_toy_training()
    seed = training.problem.seed
    task, context = _create_job_inputs(task, seed)
    answers = task.run_entry(create_seeded_model(entry, seed), training, context)
    require(
        isinstance(answers, Mapping) and answers,
        f"run_entry returned {type(answers).__name__}, expected a dict of one or more arrays.",
    )
    return safetensors.numpy.load(encode_answers(answers, task.max_answer_bytes))


def _compute_case_scores(task: Task, answers: Answers) -> Array:
    task, context = _create_job_inputs(task, seed=0)
    copies = {name: array.copy() for name, array in answers.items()}
    return task.summarize_answers(copies, context).case_scores


def _create_job_inputs(task: Task, seed: int) -> tuple[Task, TaskContext]:
    """Recreate `task` from its keys, with an unused evaluator, as each job of a run does."""
    task = task.model_validate(task.model_dump(mode="json"))
    simulator = Simulator(STRUCTURE_NAME) if task.get_budget() else None
    return task, task.create_context(get_toy_dataset(), seed, simulator)


def _create_other_training() -> Training:
    """Return another seed and half of the data, so that an entry gives other answers."""
    training = create_toy_training(seed=1)
    return replace(
        training, train=Samples(training.train.designs[::2], training.train.spectra[::2])
    )


def _require_equal_answers(answers: Answers, repeated: Answers) -> None:
    for name, array in answers.items():
        require_close(array, repeated[name], 0, f"For {name!r}, a second run with the same seed")


def _iterate_invalid_answers(answers: Answers) -> Iterator[tuple[str, Answers]]:
    """Yield incomplete copies of `answers`, each with its description."""
    truncated = {name: array[:-1] for name, array in answers.items() if array.ndim}
    yield "without the last row of each array", {**answers, **truncated}
    for name in answers:
        yield f"without {name!r}", {key: answers[key] for key in answers.keys() - {name}}
        if answers[name].dtype.kind == "f" and answers[name].ndim:
            with_nan = answers[name].copy()
            with_nan[-1:] = np.nan
            yield f"with NaN in the last row of {name!r}", {**answers, name: with_nan}


def _iterate_job_graph(jobs: list[Job]) -> Iterator[Job]:
    for job in jobs:
        yield job
        yield from _iterate_job_graph(list(job.dependencies.values()))
