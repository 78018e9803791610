"""A subprocess and its descendants, which are killed on request or when this process dies."""

import os
import signal
import subprocess
import threading
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

POSIX = os.name == "posix"


class ProcessTree:
    """A subprocess in its own process group, so that Ctrl-C reaches only this process."""

    def __init__(self, command: list[str], environment: Mapping[str, str]) -> None:
        import psutil  # slow to import, and a cached run starts no process

        self.root = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            process_group=0 if POSIX else None,
        )
        self._watchdog = _start_watchdog(self.root.pid) if POSIX else None
        self._root_info = psutil.Process(self.root.pid)
        self._ignore_exited_process = suppress(psutil.Error)
        self._kill_lock = threading.Lock()
        self.killed = threading.Event()

    def measure_rss_mb(self, with_descendants: bool) -> float:
        byte_count = 0
        for process in self._list_processes() if with_descendants else [self._root_info]:
            with self._ignore_exited_process:
                byte_count += process.memory_info().rss
        return byte_count / 2**20

    def kill(self) -> None:
        """Kill every process of the tree. It is thread-safe and idempotent."""
        with self._kill_lock:
            if self.killed.is_set():
                return
            self.killed.set()
            # A descendant may have left the group, and a member of the group may be an orphan.
            for process in self._list_processes():
                with self._ignore_exited_process:
                    process.kill()
            if self._watchdog:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.root.pid, signal.SIGKILL)
                self._watchdog.communicate()
            self.root.wait()

    def _list_processes(self) -> list["psutil.Process"]:
        with self._ignore_exited_process:
            return [self._root_info, *self._root_info.children(recursive=True)]
        return []


def _start_watchdog(process_group: int) -> subprocess.Popen[bytes]:
    """Start a shell that kills `process_group` when its pipe closes, as this process dies.

    A worker cannot detect that itself: a job that hangs in native code may hold the GIL.
    """
    command = ["/bin/sh", "-c", "read _; kill -KILL 0"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, process_group=process_group)
