"""The coordinator's side of running jobs on dask.distributed. `node.py` is the dask workers' side.

Dask only transports calls and files. Each job runs in a worker process, as it does locally.
"""

import asyncio
import logging
import pickle
import pkgutil
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from acoubench.harness.errors import InputError, UnavailableError
from acoubench.harness.logs import logger

from . import node
from .file_transfer import pack_context
from .job import Context, ProgressCallback, ignore_progress
from .outcome import Outcome
from .worker import Limits

CONNECT_TIMEOUT_SECONDS = 10
CLOSE_TIMEOUT_SECONDS = 0.5
POLL_SECONDS = 0.2
MAX_CONNECTION_ERRORS = 10
CHUNK_BYTES = 16 * 2**20

_T = TypeVar("_T")


class ClusterExecutor:
    """An `Executor` with a slot for each thread of each dask worker. Workers may join and leave.

    All coroutines run on the dask client's event loop, so they need no locks between them.
    """

    def __init__(self, address: str, limits: Limits) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UnavailableError(
                "--scheduler needs dask. In acoubench's checkout, run: pip install '.[cluster]'"
            ) from None
        try:
            self._client: Any = Client(
                address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"Cannot reach a dask scheduler at {address} ({error}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        self._address, self._limits, self._run_id = address, limits, secrets.token_hex(8)
        self._thread_counts: dict[str, int] = self._client.nthreads()
        self._busy_counts: Counter[str] = Counter()
        self._upload_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slot_freed = asyncio.Event()
        self._progress_callbacks: dict[str, ProgressCallback] = {}
        self._client.subscribe_topic(node.PROGRESS_TOPIC, self._on_progress)
        self._pending_futures: set[Future[Any]] = set()
        self._worker_polling = self._start_coroutine(self._poll_workers())

    @property
    def slot_count(self) -> int:
        return sum(self._thread_counts.values())

    def submit(
        self, function: str, context: Context[Any], progress: ProgressCallback = ignore_progress
    ) -> Future[Outcome]:
        return self._start_coroutine(self._run_job(function, context, progress))

    def close(self) -> None:
        for future in list(self._pending_futures):
            future.cancel()
        # A worker that misses this call is told by the scheduler, which drops the client's tasks.
        with suppress(Exception):
            self._start_coroutine(self._close_sessions()).result(CLOSE_TIMEOUT_SECONDS)
        # If the scheduler is unreachable, dask would log a traceback after our error message.
        dask_logger = logging.getLogger("distributed.client")
        was_disabled, dask_logger.disabled = dask_logger.disabled, True
        with suppress(Exception):
            self._client.close(CLOSE_TIMEOUT_SECONDS)
        dask_logger.disabled = was_disabled

    def _start_coroutine(self, coroutine: Coroutine[Any, Any, _T]) -> Future[_T]:
        future = asyncio.run_coroutine_threadsafe(coroutine, self._client.loop.asyncio_loop)
        self._pending_futures.add(future)
        future.add_done_callback(self._pending_futures.discard)
        return future

    async def _run_job(
        self, function: str, context: Context[Any], progress: ProgressCallback
    ) -> Outcome:
        from distributed import KilledWorker

        packed_context, files = pack_context(context)
        # As bytes, because the scheduler would otherwise need acoubench to unpickle it.
        request = pickle.dumps(
            node.JobRequest(function, packed_context, tuple(files), self._limits)
        )
        error_count = 0
        while True:
            worker, key = await self._acquire_slot(), f"acoubench-{secrets.token_hex(8)}"
            self._progress_callbacks[key] = progress
            try:
                if outcome := await self._attempt_job(worker, key, request, files):
                    return outcome
            except KilledWorker:
                error = "Every dask worker that took this job died"
                return Outcome("failed", error=error, traceback=f"{error}. See their logs.\n")
            except Exception as error:
                error_count += 1
                await self._raise_unless_worker_died(worker, error, error_count)
            finally:
                del self._progress_callbacks[key]
                self._busy_counts[worker] -= 1
                self._slot_freed.set()

    async def _attempt_job(
        self, worker: str, key: str, request: bytes, files: dict[str, Path]
    ) -> Outcome | None:
        """Return None if it must be retried: dask moves a dead worker's task, but not its files."""
        if files:
            async with self._upload_locks[worker]:
                for name in await self._call_node(worker, node.find_missing_files, list(files)):
                    await self._upload_file(worker, name, files[name])
        task = self._client.submit(
            _wrap_node_function(node.run_job),
            *(self._run_id, key, request),
            key=key,
            workers=[worker],
            allow_other_workers=True,
        )
        try:
            return await task
        finally:
            task.release()

    async def _upload_file(self, worker: str, name: str, path: Path) -> None:
        size = path.stat().st_size
        with path.open("rb") as file:
            for offset in range(0, size or 1, CHUNK_BYTES):
                chunk = file.read(CHUNK_BYTES)
                await self._call_node(worker, node.receive_chunk, name, offset, chunk, size)

    async def _call_node(self, worker: str, function: Callable[..., _T], *arguments: Any) -> _T:
        results = await self._client.run(
            _wrap_node_function(function), self._run_id, *arguments, workers=[worker]
        )
        return results[worker]

    async def _close_sessions(self) -> None:
        close_session = _wrap_node_function(node.close_session)
        await self._client.run(close_session, self._run_id, on_error="ignore")

    async def _acquire_slot(self) -> str:
        """Wait until a worker has a free thread, and return the address of the least busy one."""
        has_logged = False
        while True:
            self._check_scheduler()
            available = [
                worker
                for worker, thread_count in self._thread_counts.items()
                if self._busy_counts[worker] < thread_count
            ]
            if available:
                worker = min(available, key=self._busy_counts.__getitem__)
                self._busy_counts[worker] += 1
                return worker
            if not self._thread_counts and not has_logged:
                has_logged = True
                logger.info(f"Waiting for a dask worker to join {self._address}.")
            self._slot_freed.clear()
            await self._slot_freed.wait()

    async def _poll_workers(self) -> None:
        try:
            while self._client.status == "running":
                self._thread_counts = await self._client.nthreads()
                self._slot_freed.set()
                await asyncio.sleep(POLL_SECONDS)
        finally:
            self._slot_freed.set()

    def _check_scheduler(self) -> None:
        if self._worker_polling.done() or self._client.status != "running":
            raise InputError(
                f"Lost the dask scheduler at {self._address}. Finished jobs are kept, so start it "
                "and run the same command again."
            )

    async def _raise_unless_worker_died(
        self, worker: str, error: Exception, error_count: int
    ) -> None:
        """Return if `worker` has died, or `error` suggests that the scheduler will report so."""
        if isinstance(error, InputError):
            raise error
        await asyncio.sleep(2 * POLL_SECONDS)
        self._check_scheduler()
        may_be_dying = isinstance(error, OSError) and error_count < MAX_CONNECTION_ERRORS
        if worker in self._thread_counts and not may_be_dying:
            raise InputError(
                f"The dask worker {worker} cannot take jobs ({error!r}). It needs the same "
                "acoubench as this machine, and free space in its --local-directory."
            ) from error

    def _on_progress(self, event: tuple[float, Any]) -> None:
        _, message = event
        self._progress_callbacks.get(message["key"], ignore_progress)(message["fraction"])


def _wrap_node_function(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a wrapper that is pickled by value, so that the scheduler needs no acoubench."""
    from distributed import get_worker

    name = f"{function.__module__}:{function.__name__}"

    def call_on_node(*arguments: Any, dask_worker: Any = None) -> Any:
        return pkgutil.resolve_name(name)(dask_worker or get_worker(), *arguments)

    return call_on_node
