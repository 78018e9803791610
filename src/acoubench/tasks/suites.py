"""Suites: TOML files that list the tables of a benchmark."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from acoubench.datasets.registered import is_file_name
from acoubench.harness import loading, registry
from acoubench.harness.errors import InputError, format_validation_error
from acoubench.harness.files import read_toml
from acoubench.harness.spec import Spec

from .base import BaseTask

DEFAULT_TASK = "forward"


def find_suite_path(suite: str | Path) -> Path:
    is_file = isinstance(suite, Path) or suite.lower().endswith(".toml")
    return Path(suite if is_file else registry.find_entry("suite", str(suite)).target)


def read_suite(suite: str | Path, overrides: Mapping[str, Any]) -> list[BaseTask]:
    """Return a task for each table. `overrides` replace its keys, and those the top-level ones."""
    path = find_suite_path(suite)
    shared_keys = read_toml(path)
    tables = shared_keys.pop("table", [{}])
    if not tables or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise InputError(f"Bad suite {path}: begin each table with a line that says [[table]].")
    tasks = []
    for number, table in enumerate(tables, 1):
        keys = {"task": DEFAULT_TASK} | _resolve_relative_paths(path.parent, shared_keys | table)
        try:
            tasks.append(load_task_class(str(keys["task"])).model_validate({**keys, **overrides}))
        except ValidationError as error:
            raise InputError(
                f"Bad suite {suite}, table {number}: {format_validation_error(error)}"
            ) from None
    return tasks


def load_task_class(name: str) -> type[BaseTask]:
    """Import the registered task `name`, and check that it is complete."""
    registry.find_entry("task", name)  # a task is never file-based, and takes no options
    return validate_task_class(name, loading.load_entry("task", name))


def validate_task_class(name: str, task_class: object) -> type[BaseTask]:
    """Return `task_class`, or raise `InputError` unless it is a complete task."""
    if not (isinstance(task_class, type) and issubclass(task_class, BaseTask)):
        raise InputError(f"The task {name!r} is not a subclass of acoubench.Task.")
    missing = [key for key in ("entry_kind", "primary_score") if not hasattr(task_class, key)]
    if missing or inspect.isabstract(task_class):
        names = " and ".join([*missing, *sorted(task_class.__abstractmethods__)])
        raise InputError(f"The task {name!r} is incomplete. Give its class {names}.")
    return task_class


def assign_models(
    tasks: Sequence[BaseTask], models: Sequence[str], get_entry_kind: Callable[[str], str]
) -> list[BaseTask]:
    """Give each task the `models` of its `entry_kind`, and drop the tasks that get none."""
    kinds = {str(Spec.parse(model)): get_entry_kind(model) for model in models}
    for model, kind in kinds.items():
        if all(task.entry_kind != kind for task in tasks):
            raise InputError(f"{model} is a {kind} entry, and this suite has no table for those.")
    assignments = (
        (task, [model for model, kind in kinds.items() if kind == task.entry_kind])
        for task in tasks
    )
    return [task.model_copy(update={"models": names}) for task, names in assignments if names]


def _resolve_relative_paths(directory: Path, keys: Mapping[str, Any]) -> dict[str, Any]:
    """Resolve the dataset, and each `FILE.py:Class` among the values, against `directory`."""
    resolved = {name: _resolve_entry_files(directory, value) for name, value in keys.items()}
    if isinstance(dataset := keys.get("dataset"), str) and is_file_name(dataset):
        resolved["dataset"] = str(directory / Path(dataset).expanduser())
    return resolved


def _resolve_entry_files(directory: Path, value: Any) -> Any:
    if isinstance(value, list):
        return [_resolve_entry_files(directory, item) for item in value]
    if not isinstance(value, str) or ".py" not in value:
        return value
    spec = Spec.parse(value)
    name = str(directory / spec.name) if spec.file and spec.name[0] != "~" else spec.name
    options = {key: _resolve_entry_files(directory, text) for key, text in spec.options.items()}
    return str(Spec(name, options))
