"""Recomputing a submitted result through the contract of its task."""

from dataclasses import dataclass

from pydantic import ValidationError

from acoubench.harness.errors import InputError
from acoubench.records.schema import SummaryResult
from acoubench.tasks.base import BaseTask, VerifiableTask
from acoubench.tasks.suites import load_task_class

from .manifest import EXTERNAL_PROTOCOL, Result, format_first_error


@dataclass(frozen=True)
class RescoredResult:
    """A submitted result, with the task that rescored it here and the outcome.

    Attributes:
        track_title: The `track` of its table on the leaderboard.
    """

    claim: Result
    task: VerifiableTask
    recomputed: SummaryResult
    track_title: str


def create_task(result: Result) -> VerifiableTask:
    """Create the task of `result`, configured as for the table in which it was scored."""
    task_class = load_task_class(result.task)
    if not issubclass(task_class, VerifiableTask):
        raise InputError(f"Results of the task {result.task} cannot be verified.")
    try:
        keys = task_class.get_suite_keys(result.variant, len(result.errors))
        if reserved := keys.keys() & BaseTask.model_fields.keys():
            raise InputError(f"{min(reserved)} is not one of its options.")
        keys |= {"task": result.task, "dataset": result.dataset, "split": result.split}
        if result.protocol != EXTERNAL_PROTOCOL:
            keys["protocol"] = result.protocol
        return task_class.model_validate(keys | {"models": []})
    except ValidationError as error:
        cause = format_first_error(error)
    except InputError as error:
        cause = str(error)
    raise InputError(f"{result.title} is not a valid result of the task {result.task}: {cause}")
