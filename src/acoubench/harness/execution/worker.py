"""The coordinator's handle on one worker process, which enforces the job's limits.

It is a plain subprocess, so unlike `multiprocessing` it needs no `__main__` guard and works from
a notebook. `serve.py` is the process's main module.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BufferedReader, BufferedWriter
from typing import Any, cast

from acoubench.harness import registry

from .job import Context, ProgressCallback
from .outcome import Outcome
from .process import POSIX, ProcessTree

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
MONITOR_INTERVAL_SECONDS = 0.05
EXIT_TIMEOUT_SECONDS = 1.0
STARTED_MESSAGE = "started"


@dataclass(frozen=True)
class Limits:
    """The resources that each job may use.

    Attributes:
        timeout: Seconds in total. If None, the job's `stall_timeout` applies instead.
        memory_mb: For the worker and its descendants. None is no limit.
    """

    timeout: float | None = None
    memory_mb: float | None = None
    threads: int = 1


@dataclass
class _CallState:
    """The state of the running call, shared by the calling and the monitoring thread.

    Attributes:
        start_time: When the job's function was called, which excludes the start of the process.
        violation: The outcome that ends the call, once it has exceeded a limit.
    """

    is_cancelled: Callable[[], bool]
    stall_timeout: float
    start_time: float | None = None
    progress: float | None = None
    progress_time: float = field(default_factory=time.monotonic)
    peak_memory_mb: float = 0.0
    violation: Outcome | None = None


class Worker:
    """A process that runs one call at a time. It cannot be restarted after a crash or a kill.

    Attributes:
        is_used: Whether it has been called.
    """

    def __init__(self, limits: Limits) -> None:
        self.is_used = False
        self._limits = limits
        self._call: _CallState | None = None
        self._call_lock = threading.Lock()
        self._process = ProcessTree(
            [sys.executable, "-P", "-m", f"{__package__}.serve"], _make_environment(limits.threads)
        )
        self._requests = cast(BufferedWriter, self._process.root.stdin)
        self._responses = cast(BufferedReader, self._process.root.stdout)
        threading.Thread(target=self._monitor_process, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return not self._process.killed.is_set() and self._process.root.poll() is None

    def call(
        self,
        function: str,
        context: Context[Any],
        progress: ProgressCallback,
        is_cancelled: Callable[[], bool],
    ) -> Outcome:
        self.is_used = True
        self._call = call = _CallState(is_cancelled, context.stall_timeout)
        response = self._send_request(pickle.dumps((function, context)), call, progress)
        with self._call_lock:
            self._call = None
        if isinstance(response, Outcome):
            call.peak_memory_mb = max(call.peak_memory_mb, response.usage.peak_memory_mb)
            outcome = call.violation or self._check_memory(call) or response
        else:
            outcome = call.violation or self._describe_crash()
            outcome = replace(outcome, traceback=f"{outcome.error}.\n\n{response}")
        usage = replace(
            outcome.usage,
            seconds=time.monotonic() - call.start_time if call.start_time else 0.0,
            peak_memory_mb=call.peak_memory_mb,
            threads=self._limits.threads,
        )
        return replace(outcome, usage=usage)

    def kill(self) -> None:
        """Kill the process, which makes a running `call` return. It is thread-safe."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        for pipe in (self._requests, self._responses):
            with suppress(OSError):
                pipe.close()

    def _send_request(
        self, request: bytes, call: _CallState, progress: ProgressCallback
    ) -> Outcome | str:
        """Return the worker's outcome or, if it dies, the stack trace that it printed."""
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            self._requests.write(request)
            self._requests.flush()
            while self._responses.peek(1).startswith(pickle.PROTO):
                message = pickle.load(self._responses)
                if isinstance(message, Outcome):
                    return message
                if message == STARTED_MESSAGE:
                    call.start_time = call.progress_time = time.monotonic()
                elif message != call.progress:
                    call.progress, call.progress_time = message, time.monotonic()
                    progress(message)
            return self._responses.read().decode(errors="replace")
        return ""

    def _monitor_process(self) -> None:
        while not self._process.killed.wait(MONITOR_INTERVAL_SECONDS):
            with self._call_lock:
                if (call := self._call) is None:
                    continue
                call.violation = self._check_limits(call)
            if POSIX and call.violation and call.violation.status == "timeout":
                self._process.root.send_signal(signal.SIGUSR1)  # it prints its stack and exits
                self._wait_for_exit()
            # A child of a crashed worker can keep the pipe open, so end-of-file may never come.
            if call.violation or self._process.root.poll() is not None:
                self.kill()

    def _check_limits(self, call: _CallState) -> Outcome | None:
        rss_mb = self._process.measure_rss_mb(with_descendants=bool(self._limits.memory_mb))
        call.peak_memory_mb = max(call.peak_memory_mb, rss_mb)
        if call.is_cancelled():
            return Outcome.from_kill("failed", "Cancelled")
        return self._check_time(call) or self._check_memory(call)

    def _check_time(self, call: _CallState) -> Outcome | None:
        now, timeout = time.monotonic(), self._limits.timeout
        if timeout and call.start_time:
            if now - call.start_time > timeout:
                return Outcome.from_kill("timeout", f"Ran past the timeout of {timeout:g} s")
        elif now - call.progress_time > (limit := max(call.stall_timeout, timeout or 0)):
            error = f"Reported no progress for {limit:g} s. To allow more, give --timeout SECONDS"
            return Outcome.from_kill("timeout", error)
        return None

    def _check_memory(self, call: _CallState) -> Outcome | None:
        if (limit := self._limits.memory_mb) and call.peak_memory_mb > limit:
            return Outcome.from_kill("failed", f"Exceeded the memory limit of {limit:g} MB")
        return None

    def _describe_crash(self) -> Outcome:
        self._wait_for_exit()
        code = self._process.root.returncode or 0
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return Outcome.from_kill("failed", f"The worker process died ({cause})")

    def _wait_for_exit(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.root.wait(EXIT_TIMEOUT_SECONDS)


def _make_environment(thread_count: int) -> dict[str, str]:
    environment = {
        **os.environ,
        **registry.get_worker_environment(),
        **dict.fromkeys(THREAD_VARIABLES, str(thread_count)),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONHASHSEED": "0",
    }
    # Dask's nanny sets it. glibc then returns each freed work array to the system, and a solver
    # spends up to half of its time in page faults.
    environment.pop("MALLOC_TRIM_THRESHOLD_", None)
    return environment
