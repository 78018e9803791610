"""Executors send calls to workers and return their outcomes. They write no records."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field
from typing import Any, Protocol

from acoubench.harness.errors import InputError

from .job import Context, ProgressCallback, ignore_progress
from .machine import get_core_count
from .outcome import Outcome
from .pool import WorkerPool
from .worker import Limits


class Executor(Protocol):
    """Runs job functions in worker processes."""

    @property
    def slot_count(self) -> int:
        """The number of jobs that can run at once. It may change during a run."""

    def submit(
        self, function: str, context: Context[Any], progress: ProgressCallback = ignore_progress
    ) -> Future[Outcome]: ...

    def close(self) -> None:
        """Cancel all calls, and kill every process that they started."""


class LocalExecutor:
    """Has a thread for each slot, which waits for a worker. Processes start on demand."""

    def __init__(self, slot_count: int, limits: Limits) -> None:
        self.slot_count = slot_count
        self._threads = ThreadPoolExecutor(slot_count)
        self._workers = WorkerPool(limits)

    def submit(
        self, function: str, context: Context[Any], progress: ProgressCallback = ignore_progress
    ) -> Future[Outcome]:
        return self._threads.submit(self._workers.call, function, context, progress)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.close()
        self._threads.shutdown()


@dataclass(frozen=True)
class Resources:
    """Where jobs run, and the limits of each.

    Attributes:
        jobs: The number of local workers. By default, the core count divided by `limits.threads`.
        scheduler: The address of a dask.distributed scheduler, to use instead of local workers.
    """

    jobs: int | None = None
    limits: Limits = field(default_factory=Limits)
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for option, value in {"jobs": self.jobs, **vars(self.limits)}.items():
            if value is not None and not value > 0:
                raise InputError(f"{option} must be greater than 0, not {value:g}.")

    def open(self) -> AbstractContextManager[Executor]:
        if self.scheduler:
            from .cluster import ClusterExecutor  # asyncio is slow to import

            return closing(ClusterExecutor(self.scheduler, self.limits))
        slot_count = self.jobs or max(1, get_core_count() // self.limits.threads)
        return closing(LocalExecutor(slot_count, self.limits))
