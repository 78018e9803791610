import platform
import subprocess
import sys
from unittest.mock import Mock

import pytest

from acoubench.harness.execution.machine import (
    get_hardware_name,
    get_processor_name,
    measure_rss_after_gc_mb,
    measure_rss_mb,
    parse_processor_name,
)

X86 = "processor\t: 0\ncpu family\t: 23\nmodel\t\t: 1\nmodel name\t: {}\npower management:\n\n"


@pytest.mark.parametrize(
    ("cpuinfo", "name"),
    [
        (2 * X86.format("AMD EPYC"), "AMD EPYC (family 23, model 1)"),
        (X86.format("AMD EPYC 7551"), "AMD EPYC 7551"),
        ("processor\t: 0\nCPU architecture: 8\n", ""),
    ],
)
def test_processor_name_without_number_includes_family_and_model(cpuinfo, name):
    assert parse_processor_name(cpuinfo) == name


def test_apple_chip_is_named_by_sysctl(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(subprocess, "run", Mock(return_value=Mock(stdout="Apple M2 Pro\n")))
    assert get_processor_name.__wrapped__() == "Apple M2 Pro"


def test_gpu_is_named_only_for_the_job_that_used_it(monkeypatch):
    statistics = {"allocation.all.allocated": 3}
    cuda = Mock(memory_stats=statistics.copy, reset_accumulated_memory_stats=statistics.clear)
    cuda.get_device_name.return_value = "NVIDIA H100"
    monkeypatch.setitem(sys.modules, "torch", Mock(cuda=cuda))
    assert get_hardware_name() == f"{get_processor_name()}, NVIDIA H100"
    assert get_hardware_name() == get_processor_name()


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has malloc_trim")
def test_rss_after_gc_excludes_freed_memory():
    def allocate_40_mb():
        return [b"x" * (40_000 + number) for number in range(1000)]

    retained = allocate_40_mb()[::50]  # fragments the heap, so that free() cannot shrink it
    before = measure_rss_after_gc_mb()
    allocated = allocate_40_mb()
    assert measure_rss_mb() - before > 30
    del retained, allocated
