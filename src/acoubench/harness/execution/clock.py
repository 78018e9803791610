"""The clock for reported times."""

import time
from pathlib import Path

SCHEDSTAT_PATH = Path("/proc/thread-self/schedstat")


def get_time_excluding_runqueue_wait() -> float:
    """Return wall time in seconds, minus this thread's run-queue wait where Linux reports it.

    Other load on the machine then barely affects a duration, but a GPU or a subprocess counts.
    """
    while True:
        wait_seconds, now = _read_runqueue_wait_seconds(), time.perf_counter()
        if wait_seconds == _read_runqueue_wait_seconds():  # else a wait fell between the readings
            return now - wait_seconds


def _read_runqueue_wait_seconds() -> float:
    return int(SCHEDSTAT_PATH.read_bytes().split()[1]) / 1e9 if SCHEDSTAT_PATH.exists() else 0
