"""Resolving an entry's name to its class, and creating an instance."""

import inspect
import pkgutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from acoubench.harness import registry
from acoubench.harness.contracts import Model, Solver, Structure
from acoubench.harness.errors import InputError, UnavailableError, format_validation_error
from acoubench.harness.execution.code import current_job_code
from acoubench.harness.files import read_toml
from acoubench.harness.spec import Spec, escape_path

from .options import call_with_options, make_option_paths_absolute
from .user_entries import USER_KINDS, find_source_files, is_trusted, is_user_entry, load_user_entry


def load_entry(kind: str, text: str, solves: str | None = None) -> Any:
    """Return the class or object that `text` names."""
    spec = Spec.parse(text)
    if kind in USER_KINDS and is_user_entry(text):
        return load_user_entry(kind, spec)
    return pkgutil.resolve_name(str(registry.find_entry(kind, spec.name, solves).target))


def create_entry(kind: str, text: str, solves: str | None = None) -> Any:
    """Return an instance of the entry `text`, with each option converted to its annotated type."""
    spec, target = Spec.parse(text), load_entry(kind, text, solves)
    factory = _get_factory(kind, spec, target)
    if factory is None:
        return target
    try:
        return call_with_options(factory, spec)
    except ValidationError as error:
        raise InputError(f"Bad option in {text}: {format_validation_error(error)}") from None


def resolve_option_paths(kind: str, text: str, solves: str | None = None) -> str:
    """Return `text` with its files and `Path` options absolute, so that it can be stored.

    A TOML file with a table named after an entry stands for `name[config=file]`.
    """
    if text.lower().endswith(".toml"):
        tables = read_toml(Path(text).expanduser()).keys()
        if not (names := sorted(tables & registry.get_names(kind))):
            raise InputError(f"{text} has no table named after a {kind}. Start it with [NAME].")
        text = str(Spec(names[0], {"config": escape_path(text)}))
    spec = Spec.parse(text)
    if factory := _get_factory(kind, spec, load_entry(kind, text, solves)):
        spec = make_option_paths_absolute(factory, spec)
    return _make_file_names_absolute(str(spec))


def check_name(kind: str, text: str) -> None:
    """Raise `InputError` for an unknown name or a missing file, without importing anything."""
    spec = Spec.parse(text)
    if kind not in USER_KINDS or not is_user_entry(text):
        with suppress(UnavailableError):  # it becomes a row of the leaderboard, not an error
            registry.find_entry(kind, spec.name)
    elif spec.file:
        find_source_files(spec)


def _get_factory(kind: str, spec: Spec, target: Any) -> Callable[..., Any] | None:
    """Return `target` if it creates the entry, or None if it is an instance already."""
    if isinstance(target, Structure | Solver | Model):
        if spec.options:
            raise InputError(f"{spec.name} is an instance, so it takes no options. Name its class.")
        return None
    if not callable(target):
        raise InputError(f"{spec.name} is not a class. Name the {kind}'s class.")
    if inspect.isabstract(target):
        missing = " and ".join(sorted(target.__abstractmethods__))
        raise InputError(f"{spec.name} is not a complete {kind}. Give it {missing}.")
    return target


def _make_file_names_absolute(text: str) -> str:
    try:
        spec = Spec.parse(text)
    except InputError:
        return text
    name = spec.name
    # In a job, a name is a key of the fingerprint, and may be a path of another operating system.
    in_job = name in current_job_code.get().modules
    if spec.file and spec.attribute and not in_job and is_trusted(spec):
        name = f"{escape_path(spec.file.resolve())}:{spec.attribute}"
    options = {key: _make_file_names_absolute(value) for key, value in spec.options.items()}
    return text if Spec(name, options) == spec else str(Spec(name, options))
