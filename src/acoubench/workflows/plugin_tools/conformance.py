"""`acoubench plugin check`: select entries, run their conformance checks, and report."""

import inspect
import os
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from acoubench.harness import loading
from acoubench.harness.contracts import Metric, Model, Solver, Structure
from acoubench.harness.errors import (
    InputError,
    NotApplicableError,
    UnavailableError,
    make_unknown_name_error,
)
from acoubench.harness.registry import Listing, PluginKind, list_entries
from acoubench.harness.spec import Spec
from acoubench.simulation.selection import SolverLike, StructureLike, register_choice
from acoubench.simulation.simulator import shorten_entry_name
from acoubench.tasks.base import BaseTask

from .checks.base import Check, Checks, ContractViolationError, require
from .checks.metrics import check_metric
from .checks.models import check_model
from .checks.solvers import check_solver
from .checks.structures import check_structure
from .checks.tasks import check_task
from .checks.toml_entries import check_dataset, check_suite

CheckTarget = Path | StructureLike | SolverLike | Model | type[Model] | type[BaseTask] | Metric

PACKAGE_DIRECTORY = Path(__file__).parents[2]
# A `FunctionStructure` derives from the first two, and is checked as a structure.
KINDS_BY_BASE_CLASS = {
    Structure: PluginKind.STRUCTURE,
    Solver: PluginKind.SOLVER,
    BaseTask: PluginKind.TASK,
    Metric: PluginKind.METRIC,
}


@dataclass(frozen=True)
class Report:
    """The result of one entry's checks, which stop at the first failure.

    Attributes:
        passed: The names of the checks that passed.
        check: The name of the check that failed or was skipped; empty if `status` is "ok".
        message: The cause of that failure or skip.
        advice: How to fix the failure.
    """

    entry: str
    status: Literal["ok", "failed", "skipped"]
    passed: tuple[str, ...]
    check: str = ""
    message: str = ""
    advice: str = ""

    def __str__(self) -> str:
        lines = [f"{self.entry}: {self.status}"]
        lines += [f"  passed: {', '.join(self.passed)}"] if self.passed else []
        lines += [f"  {self.check}: {self.message}"] if self.message else []
        lines += [f"  To fix it: {self.advice}"] if self.advice else []
        return "\n".join(lines)


@dataclass(frozen=True)
class _Counterparts:
    """The structure for checks of solvers, and the solver for checks of structures."""

    structure: str | None
    solver: str | None


def check_plugin(
    name: CheckTarget, *, structure: StructureLike | None = None, solver: SolverLike | None = None
) -> list[Report]:
    """Run the conformance checks in this process, and return a report for each entry.

    Args:
        name: An entry with any options, a plugin's package, `FILE.py:Class`, a class or an object.
        structure: What a solver is checked on. The default is an installed one that it serves.
        solver: What a structure is checked with. The default is the structure's own.
    """
    return list(iterate_reports(name, structure=structure, solver=solver))


def assert_conforms(
    name: CheckTarget, *, structure: StructureLike | None = None, solver: SolverLike | None = None
) -> None:
    """Call `check_plugin` in a test, and raise `AssertionError` with each failed report."""
    __tracebackhide__ = True
    reports = check_plugin(name, structure=structure, solver=solver)
    if failures := [str(report) for report in reports if report.status == "failed"]:
        raise AssertionError("\n".join(failures))


def iterate_reports(
    name: CheckTarget, *, structure: StructureLike | None = None, solver: SolverLike | None = None
) -> Iterator[Report]:
    """Yield the reports of `check_plugin`, each as soon as it is complete."""
    counterparts = _Counterparts(
        _register_counterpart("structure", structure), _register_counterpart("solver", solver)
    )
    for title, checks in _select_checks(name, counterparts):
        with threadpool_limits(1):
            report = _run_checks(title, checks)
        yield report


def _register_counterpart(kind: str, choice: StructureLike | SolverLike | None) -> str | None:
    if choice is None:
        return None
    loading.check_name(kind, name := register_choice(kind, choice))
    return name


def _select_checks(target: CheckTarget, counterparts: _Counterparts) -> list[tuple[str, Checks]]:
    """Return the title and the checks of each entry that `target` names."""
    if not isinstance(target, str | os.PathLike):
        return [_select_object_checks(target, counterparts)]
    name = loading.register_entry("model", target)
    spec = Spec.parse(name)
    if spec.file:
        loading.check_name("model", name)
        return [(name, _check_file_entry(name, counterparts))]
    selected = []
    for listing in _find_listings(spec):
        entry_name = str(Spec(listing.entry.name, spec.options))
        description = f" for {listing.entry.solves}" if listing.entry.solves else ""
        checks = _check_listing(listing, entry_name, counterparts)
        selected.append((f"{listing.kind} {entry_name}{description}", checks))
    return selected


def _select_object_checks(target: Any, counterparts: _Counterparts) -> tuple[str, Checks]:
    kind = _get_kind(target)
    if kind in (PluginKind.STRUCTURE, PluginKind.SOLVER):
        name = register_choice(kind, target)
    elif kind == PluginKind.MODEL:
        name = loading.register_entry(kind, target)
    else:
        name = getattr(target, "__name__", type(target).__name__)
    # One installed name, such as `tmm`, stands for a different class for each description.
    solves = _find_registered_description(target) if kind == PluginKind.SOLVER else None
    checks = _check_entry(kind, name, target, counterparts, solves)
    return f"{kind} {shorten_entry_name(name)}", checks


def _get_kind(target: object) -> PluginKind:
    if not isinstance(target, (type, Model, *KINDS_BY_BASE_CLASS)):
        raise InputError(
            f"The entry has the type {type(target).__name__}, expected a class, or an instance of "
            "a structure, solver, model or metric. Wrap a simulator function as "
            "acoubench.FunctionStructure(function, space, frequencies)."
        )
    target_class = target if isinstance(target, type) else type(target)
    kinds = (kind for base, kind in KINDS_BY_BASE_CLASS.items() if issubclass(target_class, base))
    return next(kinds, PluginKind.MODEL)


def _find_registered_description(solver: object) -> str | None:
    solver_class = solver if isinstance(solver, type) else type(solver)
    path = f"{solver_class.__module__}:{solver_class.__qualname__}"
    entries = (listing.entry for listing in list_entries("solver"))
    return next((entry.solves for entry in entries if entry.target == path), None)


def _find_listings(spec: Spec) -> list[Listing]:
    """Return the installed entries that have the name, or are in the package, `spec.name`."""
    listings, package = list_entries(), spec.name.replace("-", "_")
    matches = [item for item in listings if spec.name == item.entry.name or package == item.package]
    if not matches:
        known = (text for item in listings for text in (item.entry.name, item.package))
        error = make_unknown_name_error("entry or plugin package", spec.name, known)
        raise InputError(f"{error} Install a new plugin first, with: pip install -e DIRECTORY")
    if spec.options:  # entries that share a name may have different options
        return [item for item in matches if _accepts_options(item, spec)] or matches[:1]
    return matches


def _accepts_options(listing: Listing, spec: Spec) -> bool:
    try:
        target = loading.load_entry(listing.kind, listing.entry.name, listing.entry.solves)
        options = set(inspect.signature(target).parameters)
    except Exception:  # its checks report the cause
        return False
    if listing.kind == PluginKind.TASK:
        options |= target.model_fields.keys()
    elif isinstance(target, type) and issubclass(target, Model):
        options |= target.attribute_options.keys()
    return spec.options.keys() <= options


def _check_listing(listing: Listing, name: str, counterparts: _Counterparts) -> Checks:
    yield Check(
        "registration",
        "The entry point's module must import, and its hooks must yield entries with unused names "
        "and importable targets.",
    )
    require(not listing.rejected, f"It is not in use: {listing.rejected}.")
    if reason := listing.unavailable:
        raise UnavailableError(f"It is unavailable on this machine: {reason}.")
    if listing.kind == PluginKind.DATASET:
        yield from check_dataset(name)
    elif listing.kind == PluginKind.SUITE:
        yield from check_suite(name)
    else:
        kind, entry = PluginKind(listing.kind), listing.entry
        target = loading.load_entry(kind, name, entry.solves)
        if kind == PluginKind.MODEL:
            task = getattr(target, "task", entry.task)
            require(task == entry.task, f"Its Entry has task={entry.task!r}, expected {task!r}.")
        yield from _check_entry(kind, name, target, counterparts, entry.solves)


def _check_file_entry(name: str, counterparts: _Counterparts) -> Checks:
    yield Check("import", "The file must run, and define the entry that follows the colon.")
    target = loading.load_entry("model", name)
    yield from _check_entry(_get_kind(target), name, target, counterparts)


def _check_entry(
    kind: PluginKind, name: str, target: Any, counterparts: _Counterparts, solves: str | None = None
) -> Checks:
    match kind:
        case PluginKind.STRUCTURE:
            return check_structure(name, counterparts.solver)
        case PluginKind.SOLVER:
            return check_solver(name, solves, counterparts.structure)
        case PluginKind.TASK:
            spec = Spec.parse(name)
            return check_task(spec.name, target, spec.options)
        case PluginKind.METRIC:
            return check_metric(target)
        case _:
            return check_model(name)


def _run_checks(title: str, checks: Checks) -> Report:
    started: list[Check] = []
    try:
        for check in checks:
            started.append(check)
    except (Exception, SystemExit) as error:
        last = started[-1]
        passed = tuple(dict.fromkeys(check.name for check in started if check.name != last.name))
        if isinstance(error, NotApplicableError | UnavailableError):
            return Report(title, "skipped", passed, last.name, str(error))
        # The message of a rejected option has its own advice, and that of the check would mislead.
        advice = "" if last.name == "create" and isinstance(error, InputError) else last.advice
        return Report(title, "failed", passed, last.name, _format_error(error), advice)
    return Report(title, "ok", tuple(dict.fromkeys(check.name for check in started)))


def _format_error(error: BaseException) -> str:
    """Describe `error`. An unexpected one gets its first source line outside acoubench."""
    if isinstance(error, ContractViolationError | InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    external = (f for f in frames if not Path(f.filename).is_relative_to(PACKAGE_DIRECTORY))
    frame = next(external, None)
    location = f" ({frame.filename}, line {frame.lineno})" if frame else ""
    return f"{type(error).__name__}: {error}{location}"
