"""A job: a pure function of its settings, its input files and other jobs' records."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from acoubench.harness.files import compute_digest

from .code import CodeFingerprint
from .record import JsonObject, Record

if TYPE_CHECKING:  # it would slow down the start of each worker
    from pydantic import BaseModel

DEFAULT_STALL_TIMEOUT_SECONDS = 4 * 3600.0

Serializable: TypeAlias = "BaseModel | Mapping[str, Any]"
SettingsT = TypeVar("SettingsT", bound=Serializable, covariant=True)
ProgressCallback: TypeAlias = Callable[[float], None]


@dataclass(frozen=True, eq=False)
class Job(Generic[SettingsT]):
    """One unit of cached work.

    Attributes:
        function: `module:function`, which takes a `Context` in a worker and returns an `Output`.
        record: The path of its record, relative to the store. Its files share that directory.
        settings: JSON values, including a digest of each input file's content.
        subject: What its row of a leaderboard describes. It is stored even if the job fails.
        stall_timeout: Seconds that it may run without new progress, unless `Limits.timeout` is set.
    """

    function: str
    record: str
    label: str
    settings: SettingsT
    code: CodeFingerprint = field(default_factory=CodeFingerprint)
    inputs: Mapping[str, Path] = field(default_factory=dict)
    dependencies: Mapping[str, "Job[Any]"] = field(default_factory=dict)
    subject: Serializable = field(default_factory=dict)
    stall_timeout: float = DEFAULT_STALL_TIMEOUT_SECONDS

    @cached_property
    def key(self) -> str:
        """The digest of all inputs that are known before the job runs."""
        parts = [
            self.function,
            to_json_object(self.settings),
            self.code.digest,
            {name: job.key for name, job in self.dependencies.items()},
            to_json_object(self.subject),
        ]
        return compute_digest(json.dumps(parts, sort_keys=True))


def ignore_progress(fraction: float) -> None:
    """The default progress callback."""


@dataclass(frozen=True)
class Context(Generic[SettingsT]):
    """The argument of a job's function. Attributes without a description are the `Job`'s.

    Attributes:
        checkpoint: A file for partial work, which persists when the job is killed.
        progress: Takes the completed fraction of the job, from 0 to 1.
        force: Whether the worker deletes `checkpoint` before the job.
    """

    settings: SettingsT
    inputs: Mapping[str, Path] = field(default_factory=dict)
    dependencies: Mapping[str, Record] = field(default_factory=dict)
    checkpoint: Path | None = None
    progress: ProgressCallback = ignore_progress
    code: CodeFingerprint = field(default_factory=CodeFingerprint)
    stall_timeout: float = DEFAULT_STALL_TIMEOUT_SECONDS
    force: bool = False


@dataclass(frozen=True)
class Output:
    """The return value of a job's function.

    Attributes:
        result: JSON values or arrays, for the record. The coordinator receives them as JSON.
        files: The content of each file to store with the record, by name.
        retire_worker: Whether the next job needs a new process.
    """

    result: Serializable = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    retire_worker: bool = False


def to_json_object(value: Serializable) -> JsonObject:
    """Return a pydantic model's fields under their stored keys, or a copy of a mapping."""
    return dict(value) if isinstance(value, Mapping) else value.model_dump(by_alias=True)
