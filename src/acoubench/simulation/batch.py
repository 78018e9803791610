"""Solves many designs: in chunks, in parallel, and resumably."""

import io
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import count, islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from acoubench.harness.contracts import Array
from acoubench.harness.errors import InputError, UnavailableError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Context, Job, Output
from acoubench.harness.execution.record import Record
from acoubench.harness.execution.runner import run_jobs
from acoubench.harness.execution.store import Store
from acoubench.harness.files import compute_digest, get_cache_directory
from acoubench.harness.loading import CodeDigests
from acoubench.harness.logs import logger

from .simulator import Simulator, SolveResult

# Starting workers takes about this long, so shorter work stays in this process.
WORKER_START_SECONDS = 1.5
# External programs leak memory, so their worker is replaced after this many solves.
EXTERNAL_SOLVES_PER_WORKER = 50
# If an external solver fails on this many initial designs, the cause is its configuration.
MAX_INITIAL_FAILURES = 10
# The default time limit for one design in a worker.
STALL_TIMEOUT_SECONDS = 24 * 3600.0

_external_solve_counter = count(1)


class ChunkSettings(BaseModel, frozen=True):
    """The settings of one `solve_chunk` job. Every field is part of the job's key."""

    structure: str
    solver: str
    response: str
    solver_version: int
    frequencies: list[float]
    designs: list[list[float]] = []


ChunkJob = Job[ChunkSettings]


def compute_spectra(
    simulator: Simulator, designs: Array, frequencies: Array, *, batched: bool = True
) -> SolveResult:
    """Solve `designs` in this process, or in a worker with a timeout if the solver is external.

    Each call starts an external solver's program again, so pass whole batches.
    """
    if not (simulator.solver.external and len(designs)):
        return simulator.solve(designs, frequencies, batched=batched)
    with solve_designs(simulator, designs, frequencies, Resources(), "Solving") as result:
        return result


@contextmanager
def solve_designs(
    simulator: Simulator, designs: Array, frequencies: Array, resources: Resources, title: str
) -> Iterator[SolveResult]:
    """Yield the spectra. Chunks that workers solved stay on disk until the block succeeds."""
    external = simulator.solver.external
    size = 1 if external else int(np.clip(len(designs) // 100, 1, 100))
    chunks = [designs[start : start + size] for start in range(0, len(designs), size)]
    needs_workers = external or resources.scheduler or resources.limits != Resources().limits
    results = [] if needs_workers else _solve_initial_chunks(simulator, chunks, frequencies)
    if len(results) == len(chunks):
        yield _concatenate_results(results)
        return

    settings = ChunkSettings(
        structure=simulator.structure_name,
        solver=simulator.solver_name,
        response=simulator.response.name,
        solver_version=simulator.solver.version,
        frequencies=frequencies.tolist(),
    )
    digest = compute_digest(settings.model_dump_json() + compute_digest(designs.tobytes()))
    directory = get_cache_directory() / "solving" / digest[:24]
    code = CodeDigests()(
        ("structure", settings.structure), ("solver", settings.solver), files=simulator.solver.files
    )
    jobs = [
        Job(
            f"{__name__}:solve_chunk",
            f"{index}/chunk.json",
            title,
            settings.model_copy(update={"designs": chunks[index].tolist()}),
            code,
            stall_timeout=STALL_TIMEOUT_SECONDS,
        )
        for index in range(len(results), len(chunks))
    ]
    if external:
        timeout = resources.limits.timeout or simulator.solver.timeout
        limits = replace(resources.limits, timeout=timeout)
        resources = replace(resources, jobs=resources.jobs or 1, limits=limits)
    validate_record = _make_record_validator(simulator, jobs)
    with hold_lock(directory.with_suffix(".lock"), title):
        with resources.open() as executor:
            records = run_jobs(jobs, Store(directory), executor, title, on_record=validate_record)
        results += [_read_chunk(simulator, job, records[job.key]) for job in jobs]
        combined = _concatenate_results(results)
        del results
        yield combined
        if not any(record.failed for record in records.values()):
            # Renamed first, so that a kill cannot leave the next run a partly deleted store.
            obsolete = directory.with_suffix(".obsolete")
            shutil.rmtree(obsolete, ignore_errors=True)
            shutil.rmtree(directory.rename(obsolete))


@contextmanager
def hold_lock(lock_file: Path, title: str) -> Iterator[None]:
    """Acquire `lock_file`, waiting for any process that holds it. A killed process holds none."""
    from filelock import FileLock, Timeout  # slow to import, and a cached run solves nothing

    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        logger.info(f"{title}: waiting for another run that is doing the same.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def solve_chunk(context: Context[ChunkSettings]) -> Output:
    """The job that solves one chunk of designs in a worker."""
    settings = context.settings
    simulator = _get_simulator(
        settings.structure, settings.solver, settings.response, context.code.digest
    )
    designs, frequencies = np.array(settings.designs), np.array(settings.frequencies)
    result = simulator.solve_in_worker(designs, frequencies, context.progress)
    np.save(buffer := io.BytesIO(), result.spectra)
    return Output(
        {"errors": result.errors, "retry_count": result.retry_count},
        {"spectra.npy": buffer.getvalue()},
        retire_worker=simulator.solver.external
        and next(_external_solve_counter) >= EXTERNAL_SOLVES_PER_WORKER,
    )


@lru_cache(maxsize=1)
def _get_simulator(structure: str, solver: str, response: str, code_digest: str) -> Simulator:
    """Reuse a worker's simulator between chunks, for as long as `code_digest` is the same."""
    return Simulator(structure, solver, response)


def _solve_initial_chunks(
    simulator: Simulator, chunks: list[Array], frequencies: Array
) -> list[SolveResult]:
    """Solve chunks in this process, until the remaining time justifies starting workers."""
    results: list[SolveResult] = []
    start_time = time.monotonic()
    with threadpool_limits(1):
        for chunk in chunks:
            chunk_start_time = time.monotonic()
            results.append(simulator.solve(chunk, frequencies))
            now = time.monotonic()
            remaining = (now - chunk_start_time) * (len(chunks) - len(results))
            # The first chunks include initialization, so they overestimate the remaining time.
            if remaining > WORKER_START_SECONDS and now - start_time > WORKER_START_SECONDS / 5:
                break
    return results


def _make_record_validator(
    simulator: Simulator, jobs: list[ChunkJob]
) -> Callable[[ChunkJob, Record], None]:
    """Make a callback for new records, which raises when the run cannot succeed."""
    modification_times = {path: path.stat().st_mtime_ns for path in simulator.solver.files}
    to_mapping = simulator.structure.space.to_mapping
    feasible_keys = (
        job.key
        for job in jobs
        if not simulator.get_design_error(to_mapping(np.array(job.settings.designs[0])))
    )
    can_abort = simulator.solver.external and len(jobs) > MAX_INITIAL_FAILURES
    initial_keys = set(islice(feasible_keys, MAX_INITIAL_FAILURES if can_abort else 0))
    failed_keys = set()

    def validate_record(job: ChunkJob, record: Record) -> None:
        if record.status == "unavailable":
            raise UnavailableError(f"{record.error} Finished designs are kept for the next run.")
        for path, modification_time in modification_times.items():
            if path.stat().st_mtime_ns != modification_time:
                raise InputError(f"{path} was changed during the run. Run it again.")
        if job.key in initial_keys and (errors := _read_chunk(simulator, job, record).errors):
            failed_keys.add(job.key)
            if len(failed_keys) == MAX_INITIAL_FAILURES:
                raise InputError(
                    f"The first {MAX_INITIAL_FAILURES} designs all failed: {errors[0]}"
                )

    return validate_record


def _read_chunk(simulator: Simulator, job: ChunkJob, record: Record) -> SolveResult:
    if record.failed:
        design_count = len(job.settings.designs)
        spectra = simulator.make_nan_spectra(design_count, len(job.settings.frequencies))
        error = f"{record.error} (see {record.traceback_path})"
        return SolveResult(spectra, dict.fromkeys(range(design_count), error))
    errors = {int(index): error for index, error in record.result["errors"].items()}
    spectra = np.load(io.BytesIO(record.read("spectra.npy")))
    return SolveResult(spectra, errors, record.result["retry_count"])


def _concatenate_results(results: list[SolveResult]) -> SolveResult:
    errors: dict[int, str] = {}
    offset = 0
    for result in results:
        errors |= {offset + index: error for index, error in result.errors.items()}
        offset += len(result.spectra)
    spectra = np.concatenate([result.spectra for result in results])
    return SolveResult(spectra, errors, sum(result.retry_count for result in results))
