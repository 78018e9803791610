"""The hardware, memory use and library versions of this machine, for job keys and provenance."""

import gc
import os
import platform
import re
import subprocess
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "scikit-fem", "torch")


def get_core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def measure_rss_mb() -> float:
    """Return the resident set size of this process, in MiB."""
    return _get_process(os.getpid()).memory_info().rss / 2**20


@cache
def _get_process(pid: int) -> "psutil.Process":
    import psutil  # slow to import, and a cached run starts no worker

    return psutil.Process(pid)


def measure_rss_after_gc_mb() -> float:
    """Return the same after releasing freed memory, which a job could reuse unmeasured."""
    import ctypes

    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
    return measure_rss_mb()


def get_hardware_name() -> str:
    """Return the name by which a job's timings are grouped. Call it once after each job.

    It is the processor's name, followed by the GPU's if torch used one since the previous call.
    """
    torch = sys.modules.get("torch")
    if torch and torch.cuda.is_initialized():
        allocation_count = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        torch.cuda.reset_accumulated_memory_stats()
        if allocation_count:
            return f"{get_processor_name()}, {torch.cuda.get_device_name()}"
    return get_processor_name()


@cache
def get_processor_name() -> str:
    if sys.platform == "darwin":  # `platform.processor()` is "arm" for every Apple chip
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        name = subprocess.run(command, capture_output=True, encoding="utf-8").stdout.strip()
    else:
        cpuinfo = Path("/proc/cpuinfo")
        name = parse_processor_name(cpuinfo.read_text("utf-8")) if cpuinfo.exists() else ""
    return name or platform.processor() or platform.machine()


def parse_processor_name(cpuinfo: str) -> str:
    """Return the model name in `/proc/cpuinfo`, with the family and model if it has no number.

    A virtual machine may report one name, such as "AMD EPYC", for every generation.
    """
    fields = dict(re.findall(r"^(.+?)\s*: (.+)", cpuinfo, re.MULTILINE))
    name = fields.get("model name", "")
    if "cpu family" in fields and not re.search(r"\d", name):
        return f"{name} (family {fields['cpu family']}, model {fields['model']})"
    return name


@cache
def get_library_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("acoubench", *NUMERICAL_LIBRARIES)}
    return {"python": platform.python_version(), **libraries}
