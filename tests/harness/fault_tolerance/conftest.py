"""Fixtures that test failures through the command line, with small file-based models."""

import csv
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import TEST, TRAIN, VALIDATION
from acoubench.datasets.storage import write_dataset
from acoubench.harness.contracts import DesignSpace, Parameter
from acoubench.harness.execution.record import Record

collect_ignore_glob = [] if os.name == "posix" else ["*"]

TIMEOUT_SECONDS = 180  # only a failing test waits this long

SUITE = 'protocol = "quick"\ndataset = "data.nc"\nmodels = ["models.py:Noisy"]\n'
MODELS = '''
import ctypes, os, sys, time
from pathlib import Path

import numpy as np
from acoubench import ForwardModel


class Noisy(ForwardModel):
    """Its scores depend on the seed. Each fit appends a line to the log."""

    def fit(self, training):
        self.seed, self.log = training.problem.seed, Path(os.environ["FIT_LOG"])
        with self.log.open("a") as log:
            log.write(f"{type(self).__name__} {self.seed} {os.getpid()}\\n")
        mean = training.train.spectra.mean(axis=0)
        self.curve = mean + np.random.normal(size=mean.shape)
        self.after_fit(training)

    def after_fit(self, training):
        pass

    def predict(self, designs):
        return np.tile(self.curve, (len(designs), 1))


class HoldsGil(Noisy):
    def after_fit(self, training):
        ctypes.PyDLL(None).sleep(1000)


class Gated(Noisy):
    """Blocks while the file `gate` exists in the log's directory."""

    def after_fit(self, training):
        while self.log.with_name("gate").exists():
            time.sleep(0.02)
'''


class CliWorkspace:
    """A working directory with a dataset, a suite and a file of models."""

    def __init__(self, directory, log):
        self.directory, self.log, self.processes = directory, log, []
        self.gate = log.with_name("gate")
        self.environment = os.environ | {"FIT_LOG": str(log)}
        log.write_text("")
        self.write_file("suite.toml", SUITE)
        self.write_file("models.py", MODELS)
        designs, grid = np.random.default_rng(0).random((40, 2)), np.linspace(100, 1000, 30)
        space = DesignSpace((Parameter("a", 0, 1), Parameter("b", 0, 1)))
        spectra = np.float32(20 + 10 * np.sin(designs[:, :1] * grid / 100 + designs[:, 1:]))
        split = {"main": np.repeat([TRAIN, VALIDATION, TEST], [24, 8, 8])}
        write_dataset(Dataset("data", space, grid, designs, spectra, split), directory / "data.nc")

    def write_file(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text)

    def add_models(self, text):
        self.write_file("models.py", MODELS + text)

    def install_plugin(self, package, files):
        """Put `package` on PYTHONPATH, with the metadata of an `acoubench` entry point."""
        for name, text in files.items():
            self.write_file(f"site/{package}/{name}", text)
        metadata = f"site/{package}-1.0.dist-info"
        self.write_file(
            f"{metadata}/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n"
        )
        self.write_file(f"{metadata}/entry_points.txt", f"[acoubench]\n{package} = {package}\n")
        paths = [str(self.directory / "site"), os.environ.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def start_python(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, *arguments]
        self.processes.append(
            subprocess.Popen(
                command, cwd=self.directory, env=self.environment, text=True, **pipes, **options
            )
        )
        return self.processes[-1]

    def start_cli(self, line, **options):
        """Start a command as a shell does: in its own process group, with SIGINT enabled."""
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        return self.start_python("-m", "acoubench", *line.split(), process_group=0, **options)

    def wait_for_exit(self, process, status=0, stdin=None):
        stdout, stderr = process.communicate(stdin, TIMEOUT_SECONDS)
        assert process.returncode == status, stderr
        assert "Traceback" not in stderr, stderr
        return subprocess.CompletedProcess(process.args, status, stdout, stderr)

    def run_cli(self, line, status=0, **options):
        return self.wait_for_exit(self.start_cli(line, **options), status)

    def read_fits(self):
        """Return the (model, seed) of each fit that has started."""
        return [(model, int(seed)) for model, seed, _ in self._read_log()]

    def find_fit_processes(self):
        return [psutil.Process(int(pid)) for *_, pid in self._read_log()]

    def read_rows(self, out="out"):
        with Path(self.directory, out, "leaderboard/results.csv").open(
            encoding="utf-8-sig"
        ) as file:
            return list(csv.DictReader(file))

    def read_scores(self, out="out"):
        """Return the exact scores other than costs, by model and seed."""
        return {
            (record.subject["model"], record.subject["seed"]): (
                [record.result["scores"][name] for name in ("mae", "rmse", "r2", "relative_l2")],
                record.result["errors"],
            )
            for record in map(Record.load, (self.directory / out).rglob("summary.json"))
        }

    def find_temporary_files(self):
        return [*self.directory.rglob("*partial*"), *self.directory.rglob("*.checkpoint")]

    def _read_log(self):
        return [line.split() for line in self.log.read_text().split("\n")[:-1]]

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, f"condition is false after {TIMEOUT_SECONDS} s"
            time.sleep(0.01)

    @staticmethod
    def is_any_alive(processes):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    return True
        return False


@pytest.fixture(scope="session")
def fit_log(tmp_path_factory):
    """One log for all tests, because a cluster's workers persist between tests."""
    return tmp_path_factory.mktemp("log") / "fits"


@pytest.fixture
def workspace(tmp_path, fit_log):
    workspace = CliWorkspace(tmp_path, fit_log)
    yield workspace
    workspace.gate.unlink(missing_ok=True)
    for process in workspace.processes:
        with process:
            process.kill()
