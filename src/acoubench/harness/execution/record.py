"""The record of a finished job, stored as a JSON file with a checksum."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias, TypedDict

from pydantic_core import from_json

from acoubench.harness.errors import InputError
from acoubench.harness.files import compute_digest

FORMAT_VERSION = 1
_OPTIONAL_FIELDS = ("observed_inputs", "dependency_digest")

Status: TypeAlias = Literal["ok", "failed", "timeout", "unavailable"]
JsonObject: TypeAlias = dict[str, Any]


class Provenance(TypedDict, total=False):
    """When and where a job ran, and what it cost. A submitted result has only some of the keys.

    Attributes:
        finished: In UTC and ISO 8601.
        versions: Of Python, acoubench and the numerical libraries.
        commit: Of the checkout that computed a published result.
        submitter: The provenance that a submission declares.
    """

    finished: str
    concurrent_jobs: int
    versions: dict[str, str]
    hardware: str
    peak_memory_mb: float
    seconds: float
    threads: int
    commit: str
    submitter: JsonObject


@dataclass(frozen=True)
class Record:
    """The stored outcome of a job.

    Attributes:
        error: The cause, on one line, unless `status` is `ok`.
        subject: With `result`, JSON whose schema belongs to the task.
        files: The SHA-256 of each of its files, which are in the directory of `path`.
        observed_inputs: The state of each input that the job or its dependencies were seen to use.
        dependency_digest: Identifies the records of its dependencies, which a rerun replaces.
    """

    path: Path
    key: str
    status: Status
    error: str | None = None
    subject: JsonObject = field(default_factory=dict)
    result: JsonObject = field(default_factory=dict, repr=False)
    files: dict[str, str] = field(default_factory=dict)
    provenance: Provenance = field(default_factory=lambda: Provenance())
    observed_inputs: dict[str, str] = field(default_factory=dict, repr=False)
    dependency_digest: str = ""

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "timeout")

    @property
    def traceback_path(self) -> Path:
        return self.path.with_suffix(".traceback.txt")

    def read(self, name: str) -> bytes:
        """Return the content of the file `name`, verified against its digest."""
        path = self.path.parent / name
        content = path.read_bytes()
        if compute_digest(content) != self.files[name]:
            raise InputError(f"{path} has changed since it was recorded. Run the suite again.")
        return content

    def to_json(self) -> bytes:
        fields = {
            name: value
            for name, value in vars(self).items()
            if name != "path" and (value or name not in _OPTIONAL_FIELDS)
        }
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        body = text.encode(errors="replace")  # a file name in an error may not be valid Unicode
        head = f'{{"format_version":{FORMAT_VERSION},"checksum":"{compute_digest(body)}","record":'
        return head.encode() + body + b"}\n"

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a record, or raise `InputError` if it is damaged or has a newer format."""
        content = path.read_bytes()
        try:
            stored = from_json(content)  # several times faster than the json module
            is_newer = stored["format_version"] > FORMAT_VERSION
            body = content.partition(b'"record":')[2].rstrip()[:-1]
            if not is_newer and compute_digest(body) == stored["checksum"]:
                return cls(path, **stored["record"])
        except (ValueError, KeyError, TypeError):
            is_newer = False
        if is_newer:
            raise InputError(f"{path} was written by a newer acoubench. Upgrade to read it.")
        raise DamagedRecordError(f"{path} is damaged")


class DamagedRecordError(InputError):
    """A record, or one of its files, does not match its checksum."""
