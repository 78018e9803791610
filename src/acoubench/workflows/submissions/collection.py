"""Converting the summaries of a run to the results of a submission."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from acoubench.harness import loading
from acoubench.harness.contracts import Model
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.spec import Spec
from acoubench.records.summaries import Summary
from acoubench.tasks.base import Answers, VerifiableTask
from acoubench.tasks.scoring import COSTS
from acoubench.tasks.suites import load_task_class

from .manifest import Machine, Result

ModelLike = str | Model | type[Model]


def export_summary(summary: Summary) -> tuple[Result, Answers]:
    """Return the result that `summary` claims, and the answers that it scored.

    Raises:
        NotApplicableError: With the reason, if `summary` cannot be submitted.
    """
    subject, task_class = summary.subject, _load_verifiable_class(summary)
    variant = task_class.get_variant(summary)
    scores, ran_on = summary.result.scores, summary.result.ran_on
    result = Result.model_validate(
        subject.model_dump(include={"task", "dataset", "dataset_id", "split", "protocol", "seed"})
        | {
            "track": variant.track,
            "options": variant.options,
            "model": remove_directories(subject.model),
            "scores": {name: score for name, score in scores.items() if name not in COSTS},
            "errors": summary.result.case_scores.tolist(),
            "costs": {name: score for name, score in summary.scores.items() if name in COSTS},
            "ran_on": ran_on.model_dump(include=set(Machine.model_fields)),
        }
    )
    return result, task_class.read_answers(summary)


def register_models(models: Sequence[ModelLike] | ModelLike) -> list[str]:
    """Return the name of each of the user's `models`, and allow its code to be loaded."""
    if isinstance(models, str) or not isinstance(models, Iterable):
        models = [models]
    return loading.register_entries("model", models)


def remove_directories(model: str) -> str:
    """Return `model` without the directories of its Python files, which may be private."""
    spec = Spec.parse(model)
    options = {
        name: remove_directories(value) if ".py:" in value else value
        for name, value in spec.options.items()
    }
    return str(Spec(Path(spec.name).name if spec.file else spec.name, options))


def _load_verifiable_class(summary: Summary) -> type[VerifiableTask]:
    subject = summary.subject
    if not summary.ok:
        raise NotApplicableError(f"its status is {summary.record.status}")
    if subject.verification:
        raise NotApplicableError("it came from a submission")
    if subject.table.get("track"):
        raise NotApplicableError(
            f"it is ranked apart ({subject.track}), which a submission cannot store"
        )
    try:
        task_class = load_task_class(subject.task)
    except InputError:
        raise NotApplicableError(f"its task {subject.task} is not available here") from None
    if not issubclass(task_class, VerifiableTask):
        raise NotApplicableError(f"results of the task {subject.task} cannot be verified")
    return task_class
