"""A pool of reusable workers, in which no job fails because of an earlier job's state."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from .input_states import is_library
from .job import Context, ProgressCallback, ignore_progress
from .outcome import Outcome
from .worker import Limits, Worker


class WorkerPool:
    """Provides a worker to each calling thread.

    A worker that has observed a file is bound to that job's code: see `tracking.py`. So that fits
    and scoring jobs can alternate without restarts, the pool keeps up to two workers per thread.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        # Least recently used first, each with the `CodeFingerprint.names` that it is bound to.
        self._idle: dict[Worker, frozenset[str] | None] = {}
        self._busy: set[Worker] = set()
        self._max_busy_count = 0
        self._lock = threading.Lock()
        self._is_closed = False

    def call(
        self,
        function: str,
        context: Context[Any],
        progress: ProgressCallback = ignore_progress,
        is_cancelled: Callable[[], bool] = lambda: False,
    ) -> Outcome:
        """Run a job. Raise `CancelledError` if the pool closes or `is_cancelled` returns True."""
        code_names, needs_new_worker = context.code.names, False
        while True:
            worker = self._acquire_worker(code_names, needs_new_worker)
            was_used, outcome = worker.is_used, None
            try:
                outcome = worker.call(function, context, progress, is_cancelled)
            finally:
                self._release_worker(worker, code_names, outcome)
            if outcome.status != "ok" and (self._is_closed or is_cancelled()):
                raise CancelledError
            # Memory that earlier jobs leaked or corrupted can kill a worker, so retry in a new one.
            if not (was_used and outcome.killed and outcome.status == "failed"):
                return outcome
            needs_new_worker = True

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in (*self._busy, *self._idle):
                worker.kill()
            while self._idle:
                self._idle.popitem()[0].close()

    def _acquire_worker(self, code_names: frozenset[str], needs_new_worker: bool) -> Worker:
        with self._lock:
            if self._is_closed:
                raise CancelledError
            eligible = [
                worker
                for binding in (None, code_names)  # the last one is preferred
                for worker in self._idle
                if self._idle[worker] == binding
            ]
            if worker := eligible[-1] if eligible else None:
                del self._idle[worker]
                if needs_new_worker or not worker.is_alive:
                    worker.close()
                    worker = None
            self._busy.add(worker := worker or Worker(self._limits))
            self._max_busy_count = max(self._max_busy_count, len(self._busy))
            if len(self._idle) + len(self._busy) > 2 * self._max_busy_count:
                del self._idle[oldest := next(iter(self._idle))]
                oldest.close()
            return worker

    def _release_worker(
        self, worker: Worker, code_names: frozenset[str], outcome: Outcome | None
    ) -> None:
        with self._lock:
            self._busy.remove(worker)
            if outcome and _is_worker_reusable(outcome) and not self._is_closed:
                is_bound = not all(map(is_library, outcome.observed_inputs))
                self._idle[worker] = code_names if is_bound else None
            else:
                worker.close()


def _is_worker_reusable(outcome: Outcome) -> bool:
    """An unexpected exception may leave the process unusable, as a failed CUDA kernel does."""
    is_expected = outcome.status in ("ok", "unavailable") or outcome.bad_input
    return is_expected and not outcome.output.retire_worker
