"""The functions that run in a dask worker, which keep each run's files and worker processes.

Each takes the `distributed.Worker`, and the `run_id` that identifies a coordinator's run.
"""

import importlib
import pickle
import shutil
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from acoubench.harness.errors import InputError

from .checkpoint import delete_checkpoint
from .file_transfer import restore_input_names, unpack_context
from .outcome import Outcome
from .pool import WorkerPool
from .worker import Limits

if TYPE_CHECKING:
    from distributed import Worker as DaskWorker

PROGRESS_TOPIC = "acoubench-progress"
PROGRESS_INTERVAL_SECONDS = 1.0
# A killed coordinator never closes its session. One that was only slow sends its files again.
SESSION_TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class JobRequest:
    """A job as it is sent to a node.

    Attributes:
        packed_context: With `file_names`, the result of `pack_context`.
    """

    function: str
    packed_context: bytes
    file_names: tuple[str, ...]
    limits: Limits


@dataclass
class _RunSession:
    """One run's files and processes on one dask worker."""

    directory: Path
    pool: WorkerPool | None = None
    reference_count: int = 0
    expiry_timer: threading.Timer | None = None


_sessions: dict[tuple[str, str], _RunSession] = {}
_sessions_lock = threading.RLock()


def find_missing_files(worker: "DaskWorker", run_id: str, names: tuple[str, ...]) -> list[str]:
    with _open_session(worker, run_id) as session:
        return [name for name in names if not (session.directory / name).exists()]


def receive_chunk(
    worker: "DaskWorker", run_id: str, name: str, offset: int, chunk: bytes, file_size: int
) -> None:
    """Append `chunk` to a temporary file, which is renamed to `name` once it is complete."""
    with _open_session(worker, run_id) as session:
        path, temporary = session.directory / name, session.directory / f"{name}.partial"
        path.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("ab" if offset else "wb") as file:
            file.write(chunk)
        if offset + len(chunk) >= file_size:
            temporary.replace(path)


def run_job(worker: "DaskWorker", run_id: str, key: str, content: bytes) -> Outcome | None:
    """Run a pickled `JobRequest` as the dask task `key`.

    Return None if its files are missing here, or it was cancelled.
    """
    request: JobRequest = pickle.loads(content)
    last_report_time = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal last_report_time
        if (now := time.monotonic()) - last_report_time > PROGRESS_INTERVAL_SECONDS:
            last_report_time = now
            worker.log_event(PROGRESS_TOPIC, {"key": key, "fraction": fraction})

    def is_cancelled() -> bool:
        # Dask cannot stop a running task. It only marks it, even when the client was killed.
        task = worker.state.tasks.get(key)
        return task is None or task.state == "cancelled" or worker.status.name == "closing"

    checkpoint_directory = Path(worker.local_directory, "acoubench-checkpoints")
    checkpoint_directory.mkdir(exist_ok=True)
    with _open_session(worker, run_id) as session:
        context = unpack_context(request.packed_context, session.directory, checkpoint_directory)
        importlib.invalidate_caches()
        if differences := context.code.find_differences():
            raise InputError(
                f"The dask worker {worker.address} would not give this machine's results: "
                f"{'; '.join(differences)}. Install the same code there, and restart it."
            )
        if find_missing_files(worker, run_id, request.file_names):
            return None
        with _sessions_lock:
            pool = session.pool = session.pool or WorkerPool(request.limits)
        try:
            outcome = pool.call(request.function, context, report_progress, is_cancelled)
        except CancelledError:
            return None
    if outcome.status == "ok" and context.checkpoint:
        delete_checkpoint(context.checkpoint)
    return replace(
        outcome,
        usage=replace(outcome.usage, concurrent_jobs=worker.state.nthreads),
        observed_inputs=restore_input_names(outcome.observed_inputs, session.directory),
    )


def close_session(worker: "DaskWorker", run_id: str) -> None:
    """Kill the run's processes, and delete its files."""
    with _sessions_lock:
        if session := _sessions.pop((worker.address, run_id), None):
            if session.expiry_timer:
                session.expiry_timer.cancel()
            if session.pool:
                session.pool.close()
            shutil.rmtree(session.directory, ignore_errors=True)


@contextmanager
def _open_session(worker: "DaskWorker", run_id: str) -> Iterator[_RunSession]:
    with _sessions_lock:
        directory = Path(worker.local_directory, f"acoubench-{run_id}").resolve()
        session = _sessions.setdefault((worker.address, run_id), _RunSession(directory))
        session.reference_count += 1
        if session.expiry_timer:
            session.expiry_timer.cancel()
    try:
        yield session
    finally:
        with _sessions_lock:
            session.reference_count -= 1
            if not session.reference_count and (worker.address, run_id) in _sessions:
                timer = threading.Timer(SESSION_TIMEOUT_SECONDS, close_session, (worker, run_id))
                session.expiry_timer, timer.daemon = timer, True
                timer.start()
