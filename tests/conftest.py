import os
import shlex
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_limits

import acoubench
from acoubench.cli import main
from acoubench.workflows.leaderboard import drawings


@pytest.fixture(scope="session")
def reference_data():
    """The directory of converged spectra from separately written solvers."""
    return Path(__file__).parent / "data"


@pytest.fixture(autouse=True, scope="session")
def _isolated_cache_and_one_thread(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("ACOUBENCH_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture(autouse=True, scope="session")
def _limit_drawing_count():
    """A run among the published results would otherwise draw up to 400 of their designs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drawings, "MAX_DRAWING_COUNT", 12)
        yield


@pytest.fixture(scope="session")
def coarse_maze(tmp_path_factory, _isolated_cache_and_one_thread):
    """Builds a maze dataset of some size, by transfer matrices on 33 frequencies."""

    @cache
    def build(size):
        out = tmp_path_factory.mktemp("datasets") / f"maze-{size}.nc"
        options = {"size": size, "solver": "tmm", "frequencies": "100:1700:50"}
        return acoubench.build_dataset("ring-maze", out, **options).path

    return build


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty directory, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line))
        return SimpleNamespace(status=exit_info.value.code, **capsys.readouterr()._asdict())

    return run
