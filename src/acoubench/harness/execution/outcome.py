"""How a call to a worker ended."""

from dataclasses import dataclass, field
from typing import Self

from .job import Output
from .record import Provenance, Status


@dataclass(frozen=True)
class Usage:
    """The resources that a call used.

    Attributes:
        hardware: None if the worker died before it reported.
        concurrent_jobs: On a cluster, the number of job slots of the node.
    """

    seconds: float = 0.0
    peak_memory_mb: float = 0.0
    threads: int = 1
    hardware: str | None = None
    concurrent_jobs: int | None = None

    def to_provenance(self) -> Provenance:
        provenance = Provenance(
            seconds=self.seconds, peak_memory_mb=self.peak_memory_mb, threads=self.threads
        )
        if self.hardware is not None:
            provenance["hardware"] = self.hardware
        if self.concurrent_jobs is not None:
            provenance["concurrent_jobs"] = self.concurrent_jobs
        return provenance


@dataclass(frozen=True)
class Outcome:
    """The output of a call, or the cause of its failure.

    Attributes:
        bad_input: Whether the job raised `InputError`, whose message is written for the user.
        killed: Whether the worker process ended, as opposed to the function returning or raising.
        observed_inputs: The files and libraries outside the job's key that it used, with states.
    """

    status: Status
    output: Output = field(default_factory=Output)
    error: str | None = None
    traceback: str = ""
    bad_input: bool = False
    usage: Usage = field(default_factory=Usage)
    killed: bool = False
    observed_inputs: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_kill(cls, status: Status, error: str) -> Self:
        return cls(status, error=error, traceback=f"{error}.\n", killed=True)
