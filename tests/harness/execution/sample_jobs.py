"""Job functions that the tests' workers import."""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

from pydantic import BaseModel, Field

from acoubench.harness import loading
from acoubench.harness.errors import InputError
from acoubench.harness.execution.job import Output

leaked_blocks = []


class Width(BaseModel):
    width_mm: float = Field(alias="width")


def double_width(context):
    return Output(Width(width=2 * context.settings.width_mm))


def get_process_info(context):
    return Output({"pid": os.getpid(), "environment": dict(os.environ)})


def add_numbers(context):
    """Add the job's number to its dependencies' totals, and log the call."""
    with Path(context.settings["log"]).open("a") as log:
        log.write(f"{context.settings['number']}\n")
    totals = [int(record.read("total")) for record in context.dependencies.values()]
    total = context.settings["number"] + sum(totals)
    return Output({"total": total}, {"total": str(total).encode()})


def call_entry(context):
    function = loading.load_entry("model", context.settings["entry"])
    return Output({"value": function(context), "pid": os.getpid()})


def raise_runtime_error(context):
    raise RuntimeError("the matrix\nis singular")


def raise_input_error(context):
    raise InputError("Give a width.")


def return_nan(context):
    return Output({"score": float("nan")})


def use_standard_streams(context):
    print("from Python")
    os.write(1, b"\x80 from native code\n")
    context.progress(0.5)
    return Output({"read": sys.stdin.read()})


def hold_gil(context):
    ctypes.PyDLL(None).sleep(1000)


def report_progress(context):
    for fraction in context.settings["fractions"]:
        context.progress(fraction)
        time.sleep(0.11)
    return Output()


def cause_segfault(context):
    ctypes.string_at(0)


def exit_after_fork(context):
    if os.fork() == 0:
        time.sleep(1000)
    os._exit(7)


def leak_memory(context):
    leaked_blocks.append(b"x" * 100 * 2**20)
    return get_process_info(context)


def allocate_in_child_process(context):
    program = "import time; block = b'x' * 200 * 2**20; time.sleep(1000)"
    subprocess.run([sys.executable, "-c", program], check=True)


def start_daemon(context):
    return Output({"pid": subprocess.Popen(["sleep", "1000"], start_new_session=True).pid})


def exit_after_checkpoint(context):
    if context.checkpoint.exists():
        return Output({"resumed": context.checkpoint.read_text()})
    context.checkpoint.write_text("half")
    return os._exit(1)


def edit_file(context):
    Path(context.settings["file"]).write_text("edited")
    return Output(files={"total": b"0"})
