import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]
# Windows allows 260 characters, and site-packages of the Microsoft Store's Python takes 140.
MAX_PATH_LENGTH = 100
SCRIPT = """
import acoubench
(table,) = acoubench.run("quick", dataset="ring-maze", models=["mean"], jobs=1).leaderboard.tables
print(acoubench.__file__, table["resonance-net"].jobs[0].record.path, sep="\\n")
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = str(tmp_path_factory.mktemp("wheel"))
    (path,) = WheelBuilder(str(ROOT)).build(directory=directory, versions=["standard"])
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_wheel_paths_leave_room_under_windows_limit(wheel):
    assert [name for name in wheel.namelist() if len(name) > MAX_PATH_LENGTH] == []


def test_wheel_contains_every_published_summary(wheel):
    packaged = [wheel.read(name) for name in wheel.namelist() if name.endswith("/summary.json")]
    expected = [path.read_bytes() for path in ROOT.glob("results/**/summary.json")]
    assert sorted(map(hash, packaged)) == sorted(map(hash, expected))


def test_installed_wheel_ranks_entry_among_packaged_results(wheel, tmp_path):
    wheel.extractall(tmp_path / "installed")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    output = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, text=True
    )
    package, summary = map(Path, output.splitlines())
    assert package.parent == tmp_path / "installed/acoubench"
    assert summary.is_relative_to(package.parent / "results")
    assert (tmp_path / "acoubench-results/leaderboard/index.html").is_file()
