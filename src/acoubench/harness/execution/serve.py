"""The main module of a worker process: it reads calls from standard input, and runs them."""

import faulthandler
import gc
import json
import os
import pickle
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from acoubench.harness.errors import (
    InputError,
    NotApplicableError,
    SourceImportError,
    UnavailableError,
)

from .checkpoint import delete_checkpoint
from .code import current_job_code
from .job import Context, ProgressCallback, to_json_object
from .machine import get_hardware_name, measure_rss_mb
from .outcome import Outcome, Usage
from .process import POSIX
from .tracking import InputTracker
from .worker import STARTED_MESSAGE

PROGRESS_INTERVAL_SECONDS = 0.1
MAX_ERROR_CHARACTERS = 500
MIN_MODULES_TO_FREEZE = 100

_send_lock = threading.Lock()


def serve() -> None:
    # Use duplicates of the pipes, so that a plugin's print or input cannot corrupt the protocol.
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if POSIX:
        # A crash, or the signal of a timeout, prints the stack in place of a response.
        faulthandler.enable(responses)
        faulthandler.register(signal.SIGUSR1, responses, chain=True)
        os.register_at_fork(after_in_child=partial(os.dup2, 2, responses.fileno()))
    working_directory, send = Path.cwd(), partial(_send_message, responses)
    tracker, module_count = InputTracker(), len(sys.modules)
    while requests.peek():
        function, context = pickle.load(requests)
        if len(sys.modules) > module_count + MIN_MODULES_TO_FREEZE:
            module_count = len(sys.modules)
            _freeze_live_objects()
        os.chdir(working_directory)
        if context.force and context.checkpoint:
            delete_checkpoint(context.checkpoint)
        tracker.start_job(context)
        outcome = run_function(function, context, send)
        observed_inputs = tracker.finish_job()
        sys.stderr.flush()  # a worker is killed, so nothing is flushed at exit
        usage = Usage(hardware=get_hardware_name(), peak_memory_mb=measure_rss_mb())
        send(replace(outcome, usage=usage, observed_inputs=observed_inputs))


def run_function(name: str, context: Context[Any], send: Callable[[object], None]) -> Outcome:
    """Call the job function `name`, and convert any exception to an `Outcome`."""
    token = current_job_code.set(context.code)
    try:
        function = pkgutil.resolve_name(name)
        send(STARTED_MESSAGE)
        output = function(replace(context, progress=_make_progress_callback(send)))
        # Only JSON is returned, so that the coordinator never unpickles a plugin's object.
        text = json.dumps(to_json_object(output.result), allow_nan=False, default=_convert_array)
        return Outcome("ok", replace(output, result=json.loads(text)))
    except BaseException as error:
        is_for_user = isinstance(error, InputError | NotApplicableError)
        cause = f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_ERROR_CHARACTERS]
        return Outcome(
            "unavailable" if isinstance(error, UnavailableError | NotApplicableError) else "failed",
            error=str(error) if is_for_user else " ".join(cause.split()),
            traceback=traceback.format_exc(),
            bad_input=isinstance(error, InputError) and not isinstance(error, SourceImportError),
        )
    finally:
        current_job_code.reset(token)


def _freeze_live_objects() -> None:
    """Exempt the imported libraries from garbage collection. Call it between jobs.

    Each fit collects garbage before it measures memory, and scanning them takes 0.1 s or more.
    """
    gc.unfreeze()
    gc.collect()
    gc.freeze()


def _convert_array(value: object) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(
            f"A result cannot hold a {type(value).__name__}. Use JSON values or arrays."
        )
    return value.tolist()


def _make_progress_callback(send: Callable[[object], None]) -> ProgressCallback:
    last_send_time = 0.0

    def report_progress(fraction: float) -> None:
        nonlocal last_send_time
        if (now := time.monotonic()) - last_send_time > PROGRESS_INTERVAL_SECONDS:
            last_send_time = now
            send(float(fraction))

    return report_progress


def _send_message(responses: BinaryIO, message: object) -> None:
    with _send_lock:
        pickle.dump(message, responses)
        responses.flush()


if __name__ == "__main__":
    with suppress(BrokenPipeError, EOFError):  # the coordinator has died
        serve()
