"""Detection of plugins that hang on import, or while they check their availability.

Neither can be interrupted, so each is first tried in a process that can be killed.
"""

import faulthandler
import json
import os
import pkgutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from importlib.metadata import EntryPoint

from .errors import InputError
from .logs import logger

NOTICE_SECONDS = 10.0
DEFAULT_TIMEOUT_SECONDS = 60.0
TIMEOUT_VARIABLE = "ACOUBENCH_PLUGIN_TIMEOUT"
RESULT_VARIABLE = "_ACOUBENCH_TIMED_OUT_PLUGINS"


@cache
def find_timed_out_plugins(
    entry_points: tuple[EntryPoint, ...], step: Callable[[EntryPoint], object], action: str
) -> dict[str, str]:
    """Return a reason, by `EntryPoint.value`, for each entry point on which `step` times out.

    A process that inherits this result as JSON in `RESULT_VARIABLE` does not repeat the check.

    Args:
        action: What `step` does, for messages, such as "load".
    """
    if RESULT_VARIABLE in os.environ:
        return json.loads(os.environ[RESULT_VARIABLE])
    timeout, start_time, reasons = _get_timeout(), time.monotonic(), {}
    with ExitStack() as stack:
        processes = [_start_process(entry_point, step, stack) for entry_point in entry_points]
        for entry_point, process in zip(entry_points, processes, strict=True):
            if _wait_until(process, start_time + min(NOTICE_SECONDS, timeout / 2)):
                continue
            name = entry_point.name
            logger.warning(f"Still waiting for the plugin {name}, for up to {timeout:g} s.")
            if not _wait_until(process, start_time + timeout):
                reasons[entry_point.value] = reason = (
                    f"it failed to {action} within {timeout:g} s; fix or uninstall it, or set "
                    f"{TIMEOUT_VARIABLE} to more seconds"
                )
                logger.warning(f"The plugin {name} timed out: {reason}.")
    return reasons


def _get_timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE)
    if not text:
        return DEFAULT_TIMEOUT_SECONDS
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise InputError(f"{TIMEOUT_VARIABLE} is {text!r}, expected seconds greater than 0.")


def _start_process(
    entry_point: EntryPoint, step: Callable[[EntryPoint], object], stack: ExitStack
) -> subprocess.Popen[bytes]:
    """Start a process that calls `step(entry_point)` and exits. Closing `stack` kills it."""
    script = f"from {__name__} import _run_trial; _run_trial()"
    step_name = f"{step.__module__}:{step.__qualname__}"
    python_path = os.pathsep.join(map(os.path.abspath, sys.path))
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", script, step_name, entry_point.value],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {RESULT_VARIABLE: "{}", "PYTHONPATH": python_path},
    )
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


def _run_trial() -> None:
    step_name, value = sys.argv[1:]
    # The parent may be killed before it kills this process. This timer does not need the GIL.
    faulthandler.dump_traceback_later(2 * _get_timeout(), exit=True)
    try:
        pkgutil.resolve_name(step_name)(EntryPoint("", value, ""))
    finally:
        os._exit(0)  # do not wait for threads that the plugin started


def _wait_until(process: subprocess.Popen[bytes], deadline: float) -> bool:
    """Return whether `process` exits before `deadline`, a value of `time.monotonic()`."""
    try:
        process.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return False
    return True
