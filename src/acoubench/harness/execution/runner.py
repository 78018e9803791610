"""The coordinator, which runs each job that has no valid record, after its dependencies."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

from acoubench.harness.logs import logger

from .display import Display
from .executor import Executor
from .input_states import ENVIRONMENT, InputStates
from .job import Context, Job
from .machine import get_library_versions
from .outcome import Outcome
from .record import DamagedRecordError, Provenance, Record
from .store import Store, compute_dependency_digest

# The interval of checks for a cluster's new workers, and for locks that another run has released.
POLL_SECONDS = 0.2
MAX_REPORTED_CHANGES = 3

_AnyJob: TypeAlias = Job[Any]


def run_jobs(
    jobs: Iterable[_AnyJob],
    store: Store,
    executor: Executor,
    title: str,
    before_work: Callable[[], None] = lambda: None,
    on_record: Callable[[_AnyJob, Record], None] = lambda job, record: None,
    *,
    force: bool = False,
) -> dict[str, Record]:
    """Return the records of `jobs` and of all their dependencies, by key.

    A failed job and its dependants get records with the cause. The other jobs continue.

    Args:
        before_work: Called once, unless every record is reused.
        on_record: Called with each new record. It may raise to stop the run.
        force: Whether to ignore checkpoints, and all records that `store` did not write itself.
    """
    graph = _sort_topologically(jobs, {})
    record_cache = _RecordCache(store, force)
    for job in graph.values():
        try:
            record_cache.reuse_record(job)
        except DamagedRecordError as error:
            logger.warning(f"{error}; computing it again.")
    records = record_cache.records
    if pending := [job for key, job in graph.items() if key not in records]:
        before_work()
    if changed := list(record_cache.changed_inputs):
        names = ", ".join(changed[:MAX_REPORTED_CHANGES])
        others = ", and others" if changed[MAX_REPORTED_CHANGES:] else ""
        logger.info(f"{title}: changed since the last run: {names}{others}.")
    if reused_count := len(records.keys() - store.written_keys):
        logger.info(f"{title}: reused the stored results of {reused_count} of {len(graph)} jobs.")
    if pending:
        with (
            Display(title, len(pending)) as display,
            closing(_Scheduler(pending, record_cache, executor, display)) as scheduler,
        ):
            for job, record in scheduler:
                display.finish(job.key)
                on_record(job, record)
    return records


def _sort_topologically(jobs: Iterable[_AnyJob], graph: dict[str, _AnyJob]) -> dict[str, _AnyJob]:
    """Add `jobs` to `graph` by key, each after its dependencies."""
    for job in jobs:
        if job.key not in graph:
            _sort_topologically(job.dependencies.values(), graph)[job.key] = job
    return graph


class _RecordCache:
    """The records of a run by key, and the decision whether a stored record is still valid.

    Attributes:
        changed_inputs: An ordered set of the observed inputs that invalidated a record.
    """

    def __init__(self, store: Store, force: bool) -> None:
        self.store, self.force = store, force
        self.records: dict[str, Record] = {}
        self.changed_inputs: dict[str, None] = {}
        self.get_input_state = cache(InputStates().get_state)

    def get_dependencies(self, job: _AnyJob) -> Mapping[str, Record]:
        return {name: self.records[item.key] for name, item in job.dependencies.items()}

    def reuse_record(self, job: _AnyJob) -> Record | None:
        """Add the stored record of `job` to `records` and return it, if it is valid."""
        if self.force and job.key not in self.store.written_keys:
            return None
        if any(item.key not in self.records for item in job.dependencies.values()):
            return None
        if (record := self.store.find_record(job)) is None:
            return None
        if record.dependency_digest != compute_dependency_digest(self.get_dependencies(job)):
            return None
        for name, state in record.observed_inputs.items():
            if self.get_input_state(name) != state:
                self.changed_inputs[name] = None
                return None
        self.records[job.key] = record
        return record


class _Scheduler:
    """Yields each pending job with its record, which it also adds to the cache."""

    def __init__(
        self,
        pending: list[_AnyJob],
        record_cache: _RecordCache,
        executor: Executor,
        display: Display,
    ) -> None:
        self._cache, self._store = record_cache, record_cache.store
        self._executor, self._display = executor, display
        self._unfinished_dependencies = {
            job: {item.key for item in job.dependencies.values()} - record_cache.records.keys()
            for job in pending
        }
        self._dependants = defaultdict(list)
        for job, keys in self._unfinished_dependencies.items():
            for key in keys:
                self._dependants[key].append(job)
        self._ready = deque(job for job in pending if not self._unfinished_dependencies[job])
        self._locked_by_other_runs: list[_AnyJob] = []
        self._locks: dict[_AnyJob, ExitStack] = {}
        self._failures: dict[str, Outcome] = {}
        self._completed: SimpleQueue[tuple[_AnyJob, Future[Outcome]]] = SimpleQueue()

    def __iter__(self) -> Iterator[tuple[_AnyJob, Record]]:
        while self._ready or self._locks or self._locked_by_other_runs:
            # One extra call is queued, so that no worker is idle while a record is written.
            if self._ready and len(self._locks) <= self._executor.slot_count:
                job = self._ready.popleft()
                record = self._start_job(job)
            else:
                try:
                    job, future = self._completed.get(timeout=POLL_SECONDS)
                except Empty:
                    self._retry_locked_jobs()
                    continue
                record = self._commit_outcome(job, future.result())
            if record:
                self._locks.pop(job).close()
                self._cache.records[job.key] = record
                self._release_dependants(job)
                yield job, record

    def close(self) -> None:
        for lock in self._locks.values():
            lock.close()

    def _start_job(self, job: _AnyJob) -> Record | None:
        """Submit `job` to a worker, or return its record if it needs no worker."""
        if (lock := self._store.try_lock(job)) is None:
            self._locked_by_other_runs.append(job)
            return None
        self._locks[job] = lock
        with suppress(DamagedRecordError):
            if record := self._cache.reuse_record(job):  # another run has computed it
                return record
        for dependency in job.dependencies.values():
            if cause := self._failures.get(dependency.key):
                inherited = Outcome(cause.status, error=cause.error, traceback=cause.traceback)
                return self._commit_outcome(job, inherited)
        context = Context(
            job.settings,
            job.inputs,
            self._cache.get_dependencies(job),
            self._store.get_checkpoint_path(job),
            code=job.code,
            stall_timeout=job.stall_timeout,
            force=self._cache.force,
        )
        progress = partial(self._display.progress, job.key, job.label)
        future = self._executor.submit(job.function, context, progress)
        future.add_done_callback(lambda done: self._completed.put((job, done)))
        return None

    def _commit_outcome(self, job: _AnyJob, outcome: Outcome) -> Record:
        if outcome.status != "ok":
            self._failures[job.key] = outcome
        if ENVIRONMENT in outcome.observed_inputs:  # the next run compares the coordinator's
            environment = {ENVIRONMENT: self._cache.get_input_state(ENVIRONMENT)}
            outcome = replace(outcome, observed_inputs=outcome.observed_inputs | environment)
        provenance = Provenance(
            finished=datetime.now(UTC).isoformat(),
            concurrent_jobs=self._executor.slot_count,
            versions=get_library_versions(),
        )
        provenance |= outcome.usage.to_provenance()
        return self._store.commit(job, outcome, provenance, self._cache.get_dependencies(job))

    def _release_dependants(self, job: _AnyJob) -> None:
        for dependant in self._dependants[job.key]:
            self._unfinished_dependencies[dependant].remove(job.key)
            if not self._unfinished_dependencies[dependant]:
                self._ready.appendleft(dependant)

    def _retry_locked_jobs(self) -> None:
        if self._locked_by_other_runs and not self._locks:
            self._display.log_once("waiting for another run that is computing the same jobs.")
        self._ready.extend(self._locked_by_other_runs)
        self._locked_by_other_runs.clear()
