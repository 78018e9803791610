import resource
import subprocess
import sys

import pytest

from acoubench import InputError, build_dataset, run
from acoubench.harness.files import atomic

UNGUARDED_SCRIPT = """
import threading, acoubench

def cell():
    print("mae", acoubench.run("suite.toml", out="out", jobs=1).rows[0].result["scores"]["mae"])

print("once")
{call}
"""


def test_run_needs_no_main_guard_script_or_main_thread(workspace):
    workspace.write_file("script.py", UNGUARDED_SCRIPT.format(call="cell()"))
    from_script = workspace.wait_for_exit(workspace.start_python("script.py")).stdout
    (workspace.directory / "script.py").unlink()  # a sibling of the model, so the key changes
    cell = UNGUARDED_SCRIPT.format(
        call="(thread := threading.Thread(target=cell)).start(); thread.join()"
    )
    assert workspace.wait_for_exit(workspace.start_python("-"), stdin=cell).stdout == from_script
    assert from_script.startswith("once\nmae ")
    assert len(workspace.read_fits()) == 2


def test_concurrent_runs_on_one_output_directory_fit_each_seed_once(workspace):
    workspace.gate.touch()
    command = "run suite.toml --out out --model models.py:Gated --seeds 4 --jobs 1"
    processes = [workspace.start_cli(command), workspace.start_cli(command)]
    workspace.wait_until(lambda: len(workspace.read_fits()) == 2)
    workspace.gate.unlink()
    for process in processes:
        workspace.wait_for_exit(process)
    assert sorted(workspace.read_fits()) == [("Gated", seed) for seed in range(4)]
    assert [row["status"] for row in workspace.read_rows()] == ["ok"] * 4


@pytest.mark.parametrize("name", ["out", "out/leaderboard/index.html", "out/jobs/notes.txt"])
def test_run_does_not_overwrite_a_file_that_it_did_not_write(workspace, name):
    workspace.write_file(name, "mine")
    with pytest.raises(InputError, match="Choose another --out"):
        run(
            workspace.directory / "suite.toml",
            models=["mean"],
            out=workspace.directory / "out",
            device="cpu",
        )
    assert (workspace.directory / name).read_text() == "mine"


def test_killed_write_keeps_the_old_file_and_the_next_removes_its_temporary_file(tmp_path):
    program = (
        "import os, pathlib, sys; from acoubench.harness.files import atomic\n"
        "with atomic(pathlib.Path(sys.argv[1])) as path: path.write_text('half'); os._exit(1)"
    )
    (path := tmp_path / "data.nc").write_text("old")
    subprocess.run([sys.executable, "-c", program, path], check=False)
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("old", 2)
    with atomic(path) as first:
        first.write_text("new")
        with atomic(path) as second:  # the file of a running writer is kept
            second.write_text("newer")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])


def test_failed_overwrite_keeps_the_dataset(workspace):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(content) // 2,) * 2)

    path = workspace.directory / "maze.nc"
    content = build_dataset("ring-maze", path, solver="tmm", size=10).path.read_bytes()
    command = "dataset build ring-maze --solver tmm --size 12 --out maze.nc"
    assert "maze.nc" in workspace.run_cli(command, status=2, preexec_fn=limit_file_size).stderr
    assert (path.read_bytes(), workspace.find_temporary_files()) == (content, [])
