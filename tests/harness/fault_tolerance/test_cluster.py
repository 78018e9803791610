"""Tests on a real `dask scheduler` and two `dask worker` processes, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from acoubench import InputError, build_dataset, run
from acoubench.harness import loading
from acoubench.harness.execution import cluster as cluster_module
from acoubench.harness.execution.code import CodeFingerprint
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Context
from acoubench.harness.execution.record import Record
from acoubench.harness.execution.worker import Limits
from acoubench.harness.files import compute_digest

pytest.importorskip("distributed")

LOOPBACK = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
TRANSFERRED_MODEL = """
from parts.scale import SCALE

class Transferred(Gated):
    def __init__(self, shift: Path):
        self.shift = SCALE * float(shift.read_text())

    def after_fit(self, training):
        super().after_fit(training)
        self.curve += self.shift
"""
FILE_READER = """
from contextlib import suppress
from pathlib import Path
from acoubench.harness.loading import locate_file

def read_files():
    with suppress(FileNotFoundError):
        Path(__file__).with_name("optional.txt").read_text()
    paths = [Path(__file__).parents[1] / "meshes/part.txt", locate_file("meshes/part.txt")]
    return [[str(path), path.read_text()] for path in paths]
"""
FILE_BASED_SIMULATOR = """
from pathlib import Path
import numpy as np
from acoubench import DesignSpace, Parameter, Solver, Structure

class Wall(Structure):
    space = DesignSpace((Parameter("mass", 1, 2),))

    @property
    def frequencies(self):
        return np.array([100.0, 200.0])

class Table(Solver):
    solves = "quantities"
    files = (Path(__file__).parents[1] / "tables/offset.txt",)

    def solve(self, description, frequencies):
        return np.full(len(frequencies), float(self.files[0].read_text()))
"""
REMOTE_JOBS = """
import ctypes, os
from acoubench.harness import loading
from acoubench.harness.execution.job import Output

def inspect_files(context):
    paths = [context.inputs["data"], context.dependencies["fit"].path.with_name("file")]
    context.progress(0.5)
    return Output({
        "worker": os.getppid(),
        "copies": [[str(path), path.stat().st_mtime_ns] for path in paths],
        "contents": [paths[0].read_text(), context.dependencies["fit"].read("file").decode()],
    })

def call_entry(context):
    return Output({"value": loading.load_entry("solver", context.settings["entry"])()})

def hang(context):
    ctypes.PyDLL(None).sleep(1000)

def allocate_memory(context):
    block = b"x" * 200 * 2**20
    hang(context)
"""


class Cluster:
    """Its processes have their own working directory, in which the user's relative paths fail."""

    def __init__(self, directory, log, cleanup):
        self.directory, self.workers, self._cleanup = directory, [], cleanup
        (directory / "remote_jobs.py").write_text(REMOTE_JOBS)
        self._environment = os.environ | {
            "FIT_LOG": str(log),
            "ACOUBENCH_HOME": str(directory / "home"),
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
            "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
        }
        self.scheduler = self._start_dask(
            f"scheduler --port 0 --scheduler-file scheduler.json {LOOPBACK}"
        )

    def start_two_workers(self, wait_until):
        scheduler_file = self.directory / "scheduler.json"
        wait_until(
            lambda: scheduler_file.exists() and scheduler_file.read_text().rstrip().endswith("}")
        )
        self.address = json.loads(scheduler_file.read_text())["address"]
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        options = f"--no-nanny --nthreads 1 --local-directory scratch {LOOPBACK}"
        while len(self.workers) < 2:
            self.workers.append(self._start_dask(f"worker {self.address} {options}"))
        with self.open() as executor:
            wait_until(lambda: executor.slot_count == 2)

    def open(self, **limits):
        return Resources(limits=Limits(**limits), scheduler=self.address).open()

    def _start_dask(self, line):
        with (self.directory / "log").open("a") as log:
            command = [sys.executable, "-m", "dask", *line.split()]
            process = subprocess.Popen(
                command, cwd=self.directory, env=self._environment, stderr=log
            )
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory, fit_log):
    with ExitStack() as cleanup:
        yield Cluster(tmp_path_factory.mktemp("cluster"), fit_log, cleanup)


@pytest.fixture
def cluster(_cluster, workspace, monkeypatch):
    monkeypatch.chdir(workspace.directory)
    monkeypatch.setenv("FIT_LOG", str(workspace.log))
    _cluster.start_two_workers(workspace.wait_until)
    return _cluster


def test_files_are_sent_once_to_each_worker_and_deleted_after_the_run(
    cluster, workspace, monkeypatch
):
    monkeypatch.setattr(cluster_module, "CHUNK_BYTES", 4)
    workspace.write_file("input", "in several chunks")
    workspace.write_file("file", "")
    dependency = Record(
        workspace.directory / "fit.json", "key", "ok", files={"file": compute_digest("")}
    )
    context, fractions = (
        Context({}, {"data": workspace.directory / "input"}, {"fit": dependency}),
        [],
    )
    with cluster.open() as executor:
        futures = [
            executor.submit("remote_jobs:inspect_files", context, fractions.append)
            for _ in range(6)
        ]
        results = [future.result().output.result for future in futures]
    assert all(result["contents"] == ["in several chunks", ""] for result in results)
    assert {result["worker"] for result in results} == {worker.pid for worker in cluster.workers}
    copies = {tuple(copy) for result in results for copy in result["copies"]}
    assert len(copies) == 4
    assert all(Path(path).is_relative_to(cluster.directory) for path, _ in copies)
    assert set(fractions) == {0.5}
    workspace.wait_until(lambda: not any(Path(path).exists() for path, _ in copies))


def call_remotely(cluster, entry, files=()):
    name = loading.register_entry("solver", entry)
    context = Context({"entry": name}, code=loading.CodeDigests()(("solver", name), files=files))
    with cluster.open() as executor:
        outcome = executor.submit("remote_jobs:call_entry", context).result()
    assert outcome.status == "ok", outcome.traceback
    return outcome


def test_solver_files_are_sent_with_their_relative_layout(cluster, workspace):
    workspace.write_file("solver/mine.py", FILE_READER)
    workspace.write_file("meshes/part.txt", "mesh")
    outcome = call_remotely(cluster, "solver/mine.py:read_files", [Path("meshes/part.txt")])
    for path, content in outcome.output.result["value"]:
        assert (Path(path).is_relative_to(cluster.directory), content) == (True, "mesh")
    assert outcome.observed_inputs[str(workspace.directory / "solver/optional.txt")] == "missing"


def test_dataset_of_a_file_based_structure_and_solver_is_built_remotely(cluster, workspace):
    workspace.write_file("code/wall.py", FILE_BASED_SIMULATOR)
    workspace.write_file("tables/offset.txt", "7")
    options = {"solver": "code/wall.py:Table", "size": 10, "scheduler": cluster.address}
    assert (build_dataset("code/wall.py:Wall", "wall.nc", **options).spectra == 7).all()


def test_object_is_sent_with_the_local_modules_that_it_uses(cluster, workspace, monkeypatch):
    workspace.write_file("notebook_helpers/__init__.py", "def get_scale(): return 7")
    monkeypatch.syspath_prepend(workspace.directory)
    cell = {"__name__": "__main__"}
    exec("import notebook_helpers\ndef solve(): return notebook_helpers.get_scale()", cell)
    assert call_remotely(cluster, cell["solve"]).output.result == {"value": 7}


def test_timeout_and_memory_limit_apply_on_a_node(cluster):
    with cluster.open(timeout=0.3) as executor:
        assert executor.submit("remote_jobs:hang", Context({})).result().status == "timeout"
    with cluster.open(memory_mb=150) as executor:
        assert (
            "memory limit"
            in executor.submit("remote_jobs:allocate_memory", Context({})).result().error
        )


def test_worker_with_different_code_stops_the_run(cluster):
    context = Context({}, code=CodeFingerprint({"numpy": "0.1"}, {"remote_jobs": "edited"}))
    differences = "its numpy is .*, not 0.1; its copy of remote_jobs differs"
    with cluster.open() as executor, pytest.raises(InputError, match=differences):
        executor.submit("remote_jobs:hang", context).result()


def test_dataset_built_on_a_cluster_equals_the_local_one(cluster):
    recipe = {"source": "ring-maze", "solver": "tmm", "size": 12}
    remote = build_dataset(**recipe, out="remote.nc", scheduler=cluster.address)
    assert remote.content_hash == build_dataset(**recipe, out="local.nc").content_hash


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopping_a_run_cancels_its_jobs(cluster, workspace, stop, status):
    options = f"--scheduler {cluster.address} --device cpu"
    process = workspace.start_cli(f"run suite.toml --model models.py:HoldsGil {options}")
    workspace.wait_until(workspace.read_fits)
    fit_processes = workspace.find_fit_processes()
    process.send_signal(stop)
    workspace.wait_for_exit(process, status)
    workspace.wait_until(lambda: not workspace.is_any_alive(fit_processes))


def test_killed_worker_loses_no_job_and_scores_equal_the_local_ones(cluster, workspace):
    workspace.add_models(TRANSFERRED_MODEL)
    workspace.write_file("parts/__init__.py", "")
    workspace.write_file("parts/scale.py", "SCALE = 2")
    workspace.write_file("shift.txt", "1.5")
    model = "models.py:Transferred[shift=shift.txt]"
    workspace.gate.touch()
    options = f"--scheduler {cluster.address} --device cpu"
    process = workspace.start_cli(f"run suite.toml --out out --seeds 4 --model {model} {options}")
    workspace.wait_until(lambda: len(workspace.read_fits()) == 2)
    orphans = [
        job for job in workspace.find_fit_processes() if job.ppid() == cluster.workers[0].pid
    ]
    assert len(orphans) == 1
    cluster.workers[0].kill()
    cluster.workers[0].wait()
    workspace.wait_until(lambda: not workspace.is_any_alive(orphans))
    workspace.gate.unlink()
    workspace.wait_for_exit(process)
    assert len(workspace.read_fits()) == 5

    run("suite.toml", models=[model], seeds=4, out="local", jobs=1, device="cpu")
    assert len(workspace.read_scores("out")) == 4
    assert workspace.read_scores("out") == workspace.read_scores("local")


def test_unreachable_scheduler_raises_input_error(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a dask scheduler"):
            Resources(scheduler=f"tcp://127.0.0.1:{unlistening_socket.getsockname()[1]}").open()


def test_error_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install '\.\[cluster\]'"):
        Resources(scheduler="unused").open()
