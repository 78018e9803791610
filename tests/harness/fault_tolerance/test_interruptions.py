import multiprocessing
import os
import random
import resource
import signal
import time

import psutil
import pytest

from acoubench import build_dataset, load_dataset
from acoubench.workflows.run import run

RESUMING_MODEL = """
class Resumes(Gated):
    def after_fit(self, training):
        if training.checkpoint.exists():
            self.curve = np.load(training.checkpoint)
            print("resumed")
        else:
            with training.checkpoint.open("wb") as file:
                np.save(file, self.curve)
            self.log.with_name("gate").write_text("saved")
            super().after_fit(training)
"""


@pytest.mark.parametrize(
    ("stop", "status"),
    [
        pytest.param(lambda process: os.killpg(process.pid, signal.SIGINT), 130, id="ctrl-c"),
        pytest.param(lambda process: process.kill(), -signal.SIGKILL, id="kill"),
    ],
)
def test_stopping_a_run_kills_all_of_its_processes(workspace, stop, status):
    process = workspace.start_cli("run suite.toml --out out --model models.py:HoldsGil --jobs 1")
    workspace.wait_until(workspace.read_fits)
    descendants = psutil.Process(process.pid).children(recursive=True)
    assert workspace.find_fit_processes()[0] in descendants
    stop(process)
    workspace.wait_for_exit(process, status)
    workspace.wait_until(lambda: not workspace.is_any_alive(descendants))
    assert not list(workspace.directory.rglob("fit.json")), "a stopped job is not a failed one"


def test_killed_fit_resumes_from_its_checkpoint(workspace):
    workspace.add_models(RESUMING_MODEL)
    command = "run suite.toml --out out --model models.py:Resumes --jobs 1"
    process = workspace.start_cli(command)
    workspace.wait_until(workspace.gate.exists)
    process.kill()
    workspace.wait_for_exit(process, -signal.SIGKILL)
    assert "resumed" in workspace.run_cli(command).stderr
    assert workspace.find_temporary_files() == []


def test_scores_are_equal_for_any_worker_count_and_after_twenty_kills(workspace, monkeypatch):
    monkeypatch.chdir(workspace.directory)
    monkeypatch.setenv("FIT_LOG", str(workspace.log))
    workspace.add_models(
        "\nclass Slow(Noisy):\n    def after_fit(self, training): time.sleep(0.02)"
    )
    options = {"suite": "suite.toml", "models": ["models.py:Slow"], "seeds": 16, "device": "cpu"}
    forkserver = multiprocessing.get_context("forkserver")  # saves importing everything 20 times
    forkserver.set_forkserver_preload(["acoubench.workflows.run", "pytest"])
    generator, kill_count = random.Random(0), 0

    def get_fit_record_times():
        return {
            path: path.stat().st_mtime_ns for path in workspace.directory.glob("out/**/fit.json")
        }

    for attempt in range(20):
        record_times, started_count = get_fit_record_times(), len(workspace.read_fits())
        process = forkserver.Process(target=run, kwargs=options | {"out": "out", "jobs": 1})
        process.start()
        if attempt % 2:  # the other attempts kill the run during start-up
            workspace.wait_until(
                lambda: len(workspace.read_fits()) > started_count or not process.is_alive()  # noqa: B023
            )
        time.sleep(generator.uniform(0, 0.06 if attempt % 2 else 0.3))
        process.kill()
        process.join()
        kill_count += process.exitcode == -signal.SIGKILL
        assert record_times.items() <= get_fit_record_times().items()
    assert kill_count > 10

    for out, jobs in [("out", 1), ("uninterrupted", 2)]:
        assert not run(**options, out=out, jobs=jobs).failures
    assert workspace.read_scores("out") == workspace.read_scores("uninterrupted")
    assert len({scores[0] for scores, _ in workspace.read_scores().values()}) == 16
    assert workspace.find_temporary_files() == []


def test_full_disk_error_names_the_file_and_keeps_finished_jobs(workspace):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**19, 2**19))

    workspace.add_models(
        "\nclass Large(Noisy):\n    def report(self): return {'padding': 'x' * 2**20}"
    )
    command = "run suite.toml --out out --jobs 1 --model models.py:Noisy --model models.py:Large"
    stopped = workspace.run_cli(command, status=2, preexec_fn=limit_file_size)
    assert "Finished jobs are kept" in stopped.stderr
    assert "fit.json" in stopped.stderr
    assert workspace.find_temporary_files() == []
    fit_count = len(workspace.read_fits())
    workspace.run_cli(command)
    assert workspace.read_fits()[fit_count:] == [("Large", 0)]


def test_killed_build_keeps_its_chunks(workspace, tmp_path):
    workspace.environment["ACOUBENCH_HOME"] = str(home := tmp_path / "home")
    command = "dataset build ring-maze --solver tmm --size 60 --out maze.nc --jobs 1 --timeout 600"
    process = workspace.start_cli(command)
    workspace.wait_until(lambda: any(home.glob("solving/*/*/chunk.json")))
    process.kill()
    workspace.wait_for_exit(process, -signal.SIGKILL)
    chunk_count = len(list(home.glob("solving/*/*/chunk.json")))

    assert f"results of {chunk_count} of 60 jobs" in workspace.run_cli(command).stderr
    # Solved in one process and in other batches: no design's label depends on an earlier one.
    direct = build_dataset("ring-maze", tmp_path / "direct.nc", solver="tmm", size=60)
    assert load_dataset(tmp_path / "maze.nc").content_hash == direct.content_hash
    assert direct.recipe["solver_version"]
    assert workspace.find_temporary_files() == []
