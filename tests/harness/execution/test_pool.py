import os
from concurrent.futures import CancelledError
from contextlib import closing, suppress

import psutil
import pytest

from acoubench.harness.execution.job import Context
from acoubench.harness.execution.pool import WorkerPool
from acoubench.harness.execution.worker import Limits

posix_only = pytest.mark.skipif(os.name != "posix", reason="uses signals and fork")


def call_sample_job(pool, name, **options):
    return pool.call(f"sample_jobs:{name}", Context({}), **options)


def run_sample_jobs(*names, **limits):
    with closing(WorkerPool(Limits(**limits))) as pool:
        return [call_sample_job(pool, name) for name in names]


def test_worker_is_reused_until_an_unexpected_exception():
    info = "get_process_info"
    first, rejected, second, raised, third = run_sample_jobs(
        info, "raise_input_error", info, "raise_runtime_error", info
    )
    assert first.output.result == second.output.result != third.output.result
    assert (rejected.error, rejected.bad_input) == ("Give a width.", True)
    assert (raised.status, raised.error) == ("failed", "RuntimeError: the matrix is singular")
    assert "in raise_runtime_error" in raised.traceback


def test_worker_gets_the_thread_count_but_not_dasks_malloc_setting(monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "65536")
    (outcome,) = run_sample_jobs("get_process_info", threads=3)
    assert outcome.output.result["environment"]["OMP_NUM_THREADS"] == "3"
    assert "MALLOC_TRIM_THRESHOLD_" not in outcome.output.result["environment"]


def test_result_must_be_finite_json():
    (outcome,) = run_sample_jobs("return_nan")
    assert outcome.status == "failed"
    assert "JSON" in outcome.error


def test_standard_streams_do_not_reach_the_pipes(capfd):
    fractions = []
    with closing(WorkerPool(Limits())) as pool:
        outcome = call_sample_job(pool, "use_standard_streams", progress=fractions.append)
    assert outcome.output.result == {"read": ""}
    captured = capfd.readouterr()
    assert (fractions, captured.out) == ([0.5], "")
    assert "from Python" in captured.err
    assert "from native code" in captured.err


@posix_only
def test_timeout_kills_native_code_and_records_the_stack():
    (outcome,) = run_sample_jobs("hold_gil", timeout=0.3)
    assert (outcome.status, outcome.error) == ("timeout", "Ran past the timeout of 0.3 s")
    assert "in hold_gil" in outcome.traceback


@pytest.mark.parametrize(
    ("fractions", "timeout", "expected_status"),
    [
        pytest.param([0.5] * 1000, None, "timeout", id="constant-progress"),
        pytest.param([step / 15 for step in range(15)], None, "ok", id="increasing-progress"),
        pytest.param([0.5] * 15, 600, "ok", id="explicit-timeout"),
    ],
)
def test_stall_timeout_kills_only_a_job_without_progress(fractions, timeout, expected_status):
    with closing(WorkerPool(Limits(timeout))) as pool:
        call_sample_job(pool, "get_process_info")  # so that the limit need not cover the start
        context = Context({"fractions": fractions}, stall_timeout=1.2)
        outcome = pool.call("sample_jobs:report_progress", context)
    assert outcome.status == expected_status
    assert ("--timeout" in (outcome.error or "")) == (expected_status == "timeout")


def test_stall_timeout_covers_the_import_of_the_job_function(tmp_path, monkeypatch):
    (tmp_path / "hanging_jobs.py").write_text("import time; time.sleep(1000)")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(WorkerPool(Limits())) as pool:
        outcome = pool.call("hanging_jobs:fit", Context({}, stall_timeout=0.5))
    assert outcome.error.startswith("Reported no progress for 0.5 s")


@posix_only
def test_crash_is_reported_with_its_cause_and_stack():
    crashed, forked = run_sample_jobs("cause_segfault", "exit_after_fork")
    assert "Segmentation fault" in crashed.error
    assert "in cause_segfault" in crashed.traceback
    assert forked.error == "The worker process died (exit status 7)"


def test_memory_limit_counts_child_processes():
    (outcome,) = run_sample_jobs("allocate_in_child_process", memory_mb=150)
    assert outcome.error == "Exceeded the memory limit of 150 MB"


def test_memory_leaked_by_an_earlier_job_does_not_fail_the_next():
    first, second = run_sample_jobs("leak_memory", "leak_memory", memory_mb=190)
    assert first.status == second.status == "ok"
    assert first.output.result != second.output.result


@posix_only
def test_close_kills_a_process_that_left_the_process_group():
    with closing(WorkerPool(Limits())) as pool:
        daemon = psutil.Process(call_sample_job(pool, "start_daemon").output.result["pid"])
    with suppress(psutil.NoSuchProcess):
        for _ in range(600):
            if daemon.status() == psutil.STATUS_ZOMBIE:
                break
            psutil.wait_procs([daemon], timeout=0.05)
        assert daemon.status() == psutil.STATUS_ZOMBIE


@posix_only
def test_cancelled_call_raises_instead_of_failing():
    with closing(WorkerPool(Limits())) as pool, pytest.raises(CancelledError):
        call_sample_job(pool, "hold_gil", is_cancelled=lambda: True)
