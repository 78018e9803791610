"""The hooks through which a plugin registers its entries. This module imports nothing numerical."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import pluggy

hookimpl = pluggy.HookimplMarker("acoubench")
hookspec = pluggy.HookspecMarker("acoubench")

CONTRACT_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """A registered name, whose `target` is imported on first use.

    Attributes:
        target: `package.module:Class`, whose keyword arguments are the entry's options; for a
            dataset or suite, the path of its TOML file.
        solves: For a solver, the name of the `Structure` method that returns its input.
        task: For a model, the `entry_kind` of the tasks that accept it.
        unavailable: Returns why the entry cannot run on this machine, or None if it can.
        contract: The version of the contracts that the entry needs.
        surrogate: For a model that proposes designs, the forward model to fit for it, unless its
            option `surrogate` or `decoder` names another.
    """

    name: str
    summary: str
    target: str | Path
    solves: str | None = None
    task: str = "forward"
    unavailable: Callable[[], str | None] | None = None
    contract: int = 1
    surrogate: str | None = None


@hookspec
def acoubench_structures() -> Iterable[Entry]:
    """Entries for `Structure` classes."""
    return ()


@hookspec
def acoubench_solvers() -> Iterable[Entry]:
    """Entries for `Solver` classes. One name may serve several descriptions."""
    return ()


@hookspec
def acoubench_models() -> Iterable[Entry]:
    """Entries for model classes."""
    return ()


@hookspec
def acoubench_metrics() -> Iterable[Entry]:
    """Entries for `Metric` objects."""
    return ()


@hookspec
def acoubench_datasets() -> Iterable[Entry]:
    """Entries for dataset recipes."""
    return ()


@hookspec
def acoubench_suites() -> Iterable[Entry]:
    """Entries for suite files."""
    return ()


@hookspec
def acoubench_tasks() -> Iterable[Entry]:
    """Entries for `Task` classes. A suite selects one with `task = "NAME"`."""
    return ()
