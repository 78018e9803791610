"""The harness's overhead per job compared with benchopt's, and the speed-up of a second worker.

    pytest benchmarks/test_harness.py -s

Times are wall-clock, so use an idle machine. Each cost is that of 1,010 jobs minus that of 10,
which removes start-up. acoubench's includes a worker process; benchopt runs jobs in-process.
"""

import contextlib
import io
import subprocess
import sys
import time

import pytest

from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Job
from acoubench.harness.execution.machine import get_core_count
from acoubench.harness.execution.runner import run_jobs
from acoubench.harness.execution.store import Store

JOB_COUNT, BASELINE_JOB_COUNT = 1000, 10
BUILD_COMMAND = "dataset build plate-stack --size 1000"

NO_OP_MODULE = """
from acoubench.harness.execution.job import Output

def no_op(context):
    return Output({"value": 1.0})
"""
BENCHOPT_SOLVER = """from benchopt import BaseSolver

class Solver(BaseSolver):
    name = "no-op"
    sampling_strategy = "run_once"
    def set_objective(self, X, y, lmbd): pass
    def run(self, _): pass
    def get_result(self): return dict(beta=None)
"""


def time_call(function):
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def time_acoubench(count, directory):
    """Return the seconds of a fresh run, and of a cached one."""

    def run_all_jobs():
        jobs = [Job("no_op:no_op", f"{n}/job.json", "", {"number": n}) for n in range(count)]
        with Resources(1).open() as executor:
            records = run_jobs(jobs, Store(directory), executor, "No-ops")
        assert [record.status for record in records.values()] == ["ok"] * count

    return time_call(run_all_jobs), time_call(run_all_jobs)


def time_benchopt(count):
    from benchopt.runner import run_benchmark
    from benchopt.utils.temp_benchmark import temp_benchmark

    with temp_benchmark(solvers=BENCHOPT_SOLVER) as suite:

        def run_all_jobs():
            with contextlib.redirect_stdout(io.StringIO()):
                run_benchmark(
                    suite.benchmark_dir,
                    solver_names=["no-op"],
                    dataset_names=["test-dataset"],
                    n_repetitions=count,  # far cheaper than as full solver settings
                    plot_result=False,
                    show_progress=False,
                )

        return time_call(run_all_jobs), time_call(run_all_jobs)


def measure_ms_per_job(measure):
    measure(1)  # imports
    baseline, full = measure(BASELINE_JOB_COUNT), measure(JOB_COUNT + BASELINE_JOB_COUNT)
    return [
        1e3 * (total - start_up) / JOB_COUNT for total, start_up in zip(full, baseline, strict=True)
    ]


@pytest.mark.filterwarnings("ignore:.*already exists")
def test_overhead_per_job_is_below_benchopts(benchmark, tmp_path, monkeypatch):
    pytest.importorskip("benchopt")
    (tmp_path / "no_op.py").write_text(NO_OP_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    acoubench_costs = benchmark.pedantic(
        measure_ms_per_job, [lambda count: time_acoubench(count, tmp_path / str(count))]
    )
    benchopt_costs = measure_ms_per_job(time_benchopt)
    for state, acoubench_ms, benchopt_ms in zip(
        ("fresh", "cached"), acoubench_costs, benchopt_costs, strict=True
    ):
        benchmark.extra_info[state] = {"acoubench_ms": acoubench_ms, "benchopt_ms": benchopt_ms}
        ratio = benchopt_ms / acoubench_ms
        print(f"\n{state}: {acoubench_ms:.2f} ms, benchopt {benchopt_ms:.2f} ms, {ratio:.1f}x")
        assert acoubench_ms < benchopt_ms


@pytest.mark.skipif(get_core_count() < 2, reason="needs two cores")
def test_two_workers_build_a_dataset_faster_than_one(benchmark, tmp_path, monkeypatch):
    monkeypatch.setenv("ACOUBENCH_HOME", str(tmp_path))

    def time_build(jobs):
        command = [sys.executable, "-m", "acoubench", *BUILD_COMMAND.split(), "--jobs", str(jobs)]
        out = tmp_path / f"{jobs}.nc"
        return time_call(lambda: subprocess.run([*command, "--out", out], check=True))

    serial, parallel = time_build(1), benchmark.pedantic(time_build, [2])
    benchmark.extra_info |= {"one_worker_seconds": serial, "speed_up": serial / parallel}
    print(f"\none worker {serial:.1f} s, two {parallel:.1f} s, {serial / parallel:.2f}x")
    assert serial / parallel >= 1.8
