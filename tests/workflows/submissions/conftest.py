import json
import zipfile
from pathlib import Path

import pytest
import safetensors.numpy

import acoubench

SUITE = """
protocol = "quick"

[[table]]
split = "main"
seeds = 2
models = ["{entries_file}:Nearest"]

[[table]]
models = ["mean"]

[[table]]
task = "inverse"
targets = 5
tracks = ["one", "many"]
models = ["nearest-design"]
"""


@pytest.fixture(scope="session")
def entries_file():
    return Path(__file__).with_name("entries.py")


@pytest.fixture(scope="session")
def maze(coarse_maze):
    return coarse_maze(150)


@pytest.fixture(scope="session")
def finished_run(maze, entries_file, tmp_path_factory):
    """A split, a cross-validation and two inverse tracks."""
    directory = tmp_path_factory.mktemp("submitter")
    (directory / "suite.toml").write_text(SUITE.format(entries_file=entries_file.as_posix()))
    run = acoubench.run(directory / "suite.toml", dataset=maze, out=directory / "results", jobs=1)
    assert not run.failures
    return run


@pytest.fixture(scope="session")
def results_directory(finished_run):
    return finished_run.leaderboard.directory.parent


@pytest.fixture(scope="session")
def submission(results_directory):
    provenance = {"code": "https://example.org/code", "commit": "abc123", "extra_data": "a sweep"}
    return acoubench.submit(results_directory, results_directory.parent / "valid.zip", **provenance)


@pytest.fixture
def modify_submission(submission, tmp_path):
    """Writes a submission of one model's first result, after `change(result, arrays, manifest)`."""

    def modify(change, model="entries.py:Nearest", track=None):
        with zipfile.ZipFile(submission) as archive:
            manifest = json.loads(archive.read("submission.json"))
            index = [(r["model"], r["track"]) for r in manifest["results"]].index((model, track))
            arrays = safetensors.numpy.load(archive.read(f"results/{index}.safetensors"))
        manifest["results"] = [manifest["results"][index]]
        change(manifest["results"][0], arrays, manifest)
        with zipfile.ZipFile(tmp_path / "modified.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("submission.json", json.dumps(manifest))
            archive.writestr("results/0.safetensors", safetensors.numpy.save(arrays))
        return tmp_path / "modified.zip"

    return modify
