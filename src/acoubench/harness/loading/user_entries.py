"""Entries that are not installed: `FILE.py:Class` names, and objects passed from Python.

Stored datasets, fitted models, summaries and submissions contain entry names, and must not choose
what code runs. So such an entry loads only if the user named it in this process, which each public
call declares with `register_entry`. A worker loads those in its job's `CodeFingerprint`.
"""

import os
import pickle
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acoubench.harness import registry
from acoubench.harness.errors import InputError
from acoubench.harness.execution.code import (
    FileSet,
    PickledObject,
    current_job_code,
    normalize_file_name,
)
from acoubench.harness.spec import Spec
from acoubench.harness.terminal import format_variable_assignment

from .pickling import get_import_root, pickle_object
from .source_files import ModuleNamespace, activate_directory

TRUST_VARIABLE = "ACOUBENCH_TRUST"
USER_KINDS = ("structure", "solver", "model")


@dataclass
class _Registrations:
    """What the user has named in this process.

    Attributes:
        attributes: The resolved path and the attribute of each file-based entry.
        objects: Each object with its pickle, by name.
        namespaces: The modules that the structures and solvers of each directory share.
    """

    attributes: set[tuple[Path, str | None]] = field(default_factory=set)
    objects: dict[str, tuple[object, PickledObject]] = field(default_factory=dict)
    namespaces: dict[Path, ModuleNamespace] = field(default_factory=dict)


_registrations = _Registrations()


def register_entry(kind: str, entry: object) -> str:
    """Allow an `entry` that the user gave to be loaded, and return its name.

    Never pass a name that was read from a stored file.

    Args:
        entry: `name[option=value]`, a class or an instance. A model object is named after its
            class. Any other is named `Class@digest`, because its name identifies datasets.
    """
    if not isinstance(entry, str | os.PathLike):
        return _register_object(kind, entry)
    text = str(entry)
    for spec in iterate_nested_specs(text):
        if spec.file:
            path = spec.file.resolve()
            _registrations.attributes.add((path, spec.attribute))
            _registrations.namespaces.pop(path.parent, None)  # a file that it read may have changed
    return text


def register_entries(kind: str, entries: Iterable[object]) -> list[str]:
    """Call `register_entry` for each of `entries`, and reject different objects of one name."""
    names, pickles = [], dict[str, PickledObject]()
    for entry in entries:
        names.append(name := register_entry(kind, entry))
        if (pickled := find_pickled_object(name)) and (
            pickles.setdefault(name, pickled).digest != pickled.digest
        ):
            raise InputError(
                f"Two different {kind}s are named {name}. Give each a class with its own name."
            )
    return names


def is_user_entry(text: str) -> bool:
    """Whether `text` names a file or a registered object, as opposed to an installed entry."""
    spec = Spec.parse(text)
    return bool(spec.file or find_pickled_object(spec.name))


def locate_file(path: str | Path) -> Path:
    """Return `path` or, on a cluster node, the node's copy of that file.

    A job's option files and `Solver.files` are copied.
    """
    file_set = current_job_code.get().files.get(normalize_file_name(path))
    return file_set.main_path if file_set else Path(path)


def iterate_nested_specs(text: str) -> Iterator[Spec]:
    """Yield `text`, and recursively each option value that has the form of an entry."""
    with suppress(InputError):
        spec = Spec.parse(text)
        yield spec
        for value in spec.options.values():
            yield from iterate_nested_specs(value)


def is_trusted(spec: Spec) -> bool:
    """Whether the user named the file-based entry `spec`."""
    if spec.name in current_job_code.get().modules:
        return True
    listed = [Spec(name) for name in _read_trust_variable()]
    trusted = {(item.file.resolve(), item.attribute) for item in listed if item.file}
    trusted |= _registrations.attributes
    return spec.file is not None and (spec.file.resolve(), spec.attribute) in trusted


def require_trust(*entries: str | None) -> None:
    """Raise one `InputError` for all the files in stored `entries` that the user did not name."""
    specs = [spec for text in entries if text for spec in iterate_nested_specs(text)]
    files = [spec for spec in specs if spec.attribute and spec.file and spec.file.is_file()]
    if untrusted := [spec.name for spec in files if not is_trusted(spec)]:
        raise _make_trust_error(list(dict.fromkeys(untrusted)))


def find_source_files(spec: Spec) -> FileSet:
    """Return the source files of a file-based entry, or raise if it is missing or not trusted."""
    if file_set := current_job_code.get().modules.get(spec.name):
        return file_set
    if not (spec.file and spec.file.is_file()):
        raise InputError(f"There is no file {spec.file}. Write path/to/file.py:ClassName.")
    if not is_trusted(spec):
        raise _make_trust_error([spec.name])
    return FileSet.from_module(spec.file.resolve())


def find_pickled_object(name: str) -> PickledObject | None:
    if name in _registrations.objects:
        return _registrations.objects[name][1]
    return current_job_code.get().objects.get(name)


def find_object_modules(pickled: PickledObject) -> dict[str, FileSet]:
    """Return the source files of the user's modules that `pickled` refers to, by their paths."""
    job_modules = current_job_code.get().modules
    return {
        path: job_modules.get(path) or FileSet.from_module(Path(path), get_import_root(Path(path)))
        for path in pickled.modules
    }


def load_user_entry(kind: str, spec: Spec) -> Any:
    """Return the class or instance for a `spec` that satisfies `is_user_entry`."""
    if spec.name in _registrations.objects:
        return _registrations.objects[spec.name][0]
    if pickled := find_pickled_object(spec.name):
        for file_set in find_object_modules(pickled).values():
            activate_directory(file_set)
        return pickle.loads(pickled.content)
    file_set = find_source_files(spec)
    if kind == "model":  # executed for each fit, so that no fit sees another's module-level state
        return ModuleNamespace(file_set).load_attribute(file_set.main_path, spec)
    # Shared, so that a solver's `isinstance` recognizes the descriptions of a structure.
    namespace = _registrations.namespaces.get(file_set.directory)
    if namespace is None or not namespace.is_current(file_set):
        namespace = ModuleNamespace(file_set, is_shared=True)
        _registrations.namespaces[file_set.directory] = namespace
    return namespace.load_attribute(file_set.main_path, spec)


def _read_trust_variable() -> list[str]:
    """Split at each `;` that follows a class name, because a path may contain one too."""
    return re.findall(r"[\s;]*(.+?\.py:[^;\s]*)", os.environ.get(TRUST_VARIABLE, ""))


def _make_trust_error(names: list[str]) -> InputError:
    command = format_variable_assignment(TRUST_VARIABLE, ";".join(_read_trust_variable() + names))
    return InputError(
        f"A stored file names code that you did not name in this command: {' and '.join(names)}. "
        f"If you trust that code, first run: {command}"
    )


def _register_object(kind: str, entry: Any) -> str:
    entries = registry.get_entries(kind)
    if isinstance(entry, type):
        target = f"{entry.__module__}:{entry.__qualname__}"
        if installed := [item.name for item in entries if item.target == target]:
            return installed[0]
    class_name = str(getattr(entry, "__name__", type(entry).__name__))
    name = "".join(filter(lambda character: character not in "<>[],=:", class_name))
    pickled = pickle_object(entry, name)
    if kind != "model":
        name = f"{name}@{pickled.digest[:12]}"
    elif name in [item.name for item in entries]:
        raise InputError(f"An installed model is already named {name}. Rename the class.")
    _registrations.objects[name] = entry, pickled
    return name
