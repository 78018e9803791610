"""A result is reused only while all that its job imported and opened is unchanged."""

import os
import sqlite3
import textwrap
from contextlib import closing

import h5py
import pytest

from acoubench.harness import loading
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Job
from acoubench.harness.execution.runner import run_jobs
from acoubench.harness.execution.store import Store

FUNCTION = "sample_jobs:call_entry"


class Project:
    """A directory of file-based entries, with `library` and `site-packages` on `sys.path`."""

    def __init__(self, directory):
        self.directory = directory

    def write_file(self, name, text):
        (path := self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))

    def make_job(self, name, body, seed=0):
        """Return a job that runs the statements `body` in the file `name/model.py`."""
        source = "import os, pathlib\ndef fit(context):\n" + textwrap.indent(body, "    ")
        self.write_file(f"{name}/model.py", source)
        entry = loading.register_entry("model", f"{name}/model.py:fit")
        code = loading.CodeDigests()(("model", entry), function=FUNCTION)
        settings = {"entry": entry, "seed": seed}
        return Job(FUNCTION, f"{name}-{seed}/job.json", "", settings, code)

    def run_jobs(self, *jobs):
        """Return each job's value, and whether it was computed."""
        store = Store(self.directory / "store")
        with Resources(1).open() as executor:
            records = run_jobs(jobs, store, executor, "Test")
        self.records = [records[job.key] for job in jobs]
        return [
            (record.result.get("value", record.error), record.key in store.written_keys)
            for record in self.records
        ]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for name in ("library", "site-packages"):
        (tmp_path / name).mkdir()
        monkeypatch.syspath_prepend(tmp_path / name)
    return Project(tmp_path)


def write_inputs(project, value):
    project.write_file("library/shared_constants.py", f"VALUE = {value}")
    project.write_file("data/value.txt", str(value))
    project.write_file(f"listed/{value}.txt", "")
    project.write_file(f"{value}.csv", "")
    project.write_file(f"walked/{value}.dat", "")
    with h5py.File("data/value.h5", "w") as file:
        file["value"] = value
    with closing(sqlite3.connect("data/values.db")) as database:
        database.execute(f"PRAGMA user_version = {value}")
    if value == 2:
        project.write_file("optional.txt", "2")


READERS = {
    "module": "import shared_constants\nreturn shared_constants.VALUE",
    "dynamic": "return __import__('shared_' + 'constants'.lower()).VALUE",
    "file": "return int(pathlib.Path('data/value.txt').read_text())",
    "absent": "try: return int(open('optional.txt').read())\nexcept OSError: return 1",
    "listing": "return len(os.listdir('listed'))",
    "glob": "return len(list(pathlib.Path().glob('*.csv')))",
    "recursive": "return len(list(pathlib.Path().rglob('*.csv')))",
    "walk": "return sum(name.endswith('.dat') for *_, names in os.walk('.') for name in names)",
    "hdf5": "import h5py\nreturn h5py.File(pathlib.Path('data') / 'value.h5')['value'][()]",
    "sqlite": "import sqlite3\n"
    "return sqlite3.connect('data/values.db').execute('PRAGMA user_version').fetchone()[0]",
    "command": "import subprocess, sys\nprogram = 'import sys; print(open(sys.argv[1]).read())'\n"
    "return int(subprocess.check_output([sys.executable, '-c', program, 'data/value.txt']))",
}


def test_each_kind_of_changed_input_invalidates_only_the_jobs_that_used_it(project, capsys):
    write_inputs(project, 1)
    jobs = [project.make_job(name, body) for name, body in READERS.items()]
    jobs.append(project.make_job("independent", "return 0"))
    assert project.run_jobs(*jobs) == [(1, True)] * len(READERS) + [(0, True)]
    assert project.run_jobs(*jobs) == [(1, False)] * len(READERS) + [(0, False)]
    write_inputs(project, 2)
    assert project.run_jobs(*jobs) == [(2, True)] * len(READERS) + [(0, False)]
    assert "shared_constants.py" in capsys.readouterr().err


def test_edit_within_the_second_of_cached_bytecode_is_executed(project):
    job, source = project.make_job("reader", READERS["module"]), "library/shared_constants.py"
    for value in (1, 2):
        project.write_file(source, f"VALUE = {value}")
        os.utime(source, (1000 + value / 4,) * 2)
        assert project.run_jobs(job) == [(value, True)]
        (bytecode,) = project.directory.glob("library/__pycache__/*")
        os.utime(bytecode, (1000.3,) * 2)


def test_module_is_observed_if_its_bytecode_is_under_a_prefix(project, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(project.directory / "bytecode"))
    jobs = [project.make_job("reader", READERS["module"], seed) for seed in range(2)]
    project.write_file("library/shared_constants.py", "VALUE = 1")
    for job in jobs:  # the second worker loads the bytecode, and does not open the source
        project.run_jobs(job)
    assert not any(name.endswith(".pyc") for name in project.records[0].observed_inputs)
    project.write_file("library/shared_constants.py", "VALUE = 2")
    assert project.run_jobs(jobs[1]) == [(2, True)]


def test_weights_that_torchscript_opens_natively_are_observed(project):
    project.write_file("data/network.pt", "1")
    job = project.make_job("scripted", "return len('data/network.pt')")
    project.run_jobs(job)
    assert str(project.directory / "data/network.pt") in project.records[0].observed_inputs


def test_inputs_that_a_reused_worker_has_cached_are_observed(project):
    project.write_file("library/cached_table.py", "VALUE = int(open('value.txt').read())")
    project.write_file("value.txt", "1")
    body = "import cached_table\nreturn cached_table.VALUE"
    first, second = (project.make_job("first", body, seed) for seed in range(2))
    jobs = [first, project.make_job("plain", "return 0"), second, project.make_job("other", body)]
    project.run_jobs(*jobs)
    assert project.records[0].result["pid"] == project.records[2].result["pid"]
    project.write_file("value.txt", "2")
    assert project.run_jobs(*jobs) == [(2, True), (0, False), (2, True), (2, True)]


def test_module_that_an_earlier_job_imported_under_its_own_key_is_observed(project):
    project.write_file("library/plugin_package/__init__.py", "VALUE = 1")
    body = "import plugin_package\nreturn plugin_package.VALUE"
    owner, user = project.make_job("owner", body), project.make_job("user", body)
    owner.code.packages["plugin_package"] = "digest"
    project.run_jobs(owner, user)
    assert project.records[0].result["pid"] == project.records[1].result["pid"]
    project.write_file("library/plugin_package/__init__.py", "VALUE = 2")
    assert project.run_jobs(user) == [(2, True)]


def test_library_is_observed_by_version_also_in_a_reused_worker(project):
    project.write_file("site-packages/booster/__init__.py", "VALUE = 1")
    project.write_file("site-packages/py_booster-1.0.dist-info/RECORD", "booster/__init__.py,,")
    body = "import booster\nreturn booster.VALUE"
    jobs = [project.make_job("first", body), project.make_job("second", body)]
    project.run_jobs(*jobs)
    assert project.records[0].result["pid"] == project.records[1].result["pid"]
    assert project.records[1].observed_inputs["library:py_booster"] == "1.0"
    assert project.run_jobs(*jobs) == [(1, False)] * 2
    metadata = project.directory / "site-packages/py_booster-1.0.dist-info"
    metadata.rename(metadata.with_name("py_booster-1.1.dist-info"))
    assert project.run_jobs(*jobs) == [(1, True)] * 2


def test_outputs_of_a_job_are_not_observed(project):
    body = """import h5py, tempfile
os.makedirs('logs', exist_ok=True)
count = len(os.listdir('logs'))
pathlib.Path(f'logs/{count}.txt').write_text('log')
pathlib.Path('scratch.txt').write_text(str(count))
with h5py.File('best.h5', 'w') as file: file['count'] = count
with tempfile.TemporaryDirectory() as directory: open(directory + '/a', 'w').close()
context.checkpoint.write_text('half')
for path in ('scratch.txt', 'best.h5', context.checkpoint): open(path, 'rb').close()
return 0"""
    jobs = [project.make_job("writer", body, seed) for seed in range(2)]
    assert project.run_jobs(*jobs) == [(0, True)] * 2
    assert [name for name in project.records[1].observed_inputs if "library:" not in name] == []
    assert project.run_jobs(*jobs) == [(0, False)] * 2


def test_checkpoint_is_resumed_only_while_its_inputs_are_unchanged(project):
    body = """if context.checkpoint.exists(): return context.checkpoint.read_text()
context.checkpoint.write_text(open('value.txt').read())
os._exit(1)"""
    job, crash = project.make_job("resuming", body), "The worker process died (exit status 1)"
    project.write_file("value.txt", "old")
    assert project.run_jobs(job) == [(crash, True)]
    project.write_file("value.txt", "new")
    assert project.run_jobs(job) == [(crash, True)]
    assert project.run_jobs(job) == [("new", True)]
    assert not list(project.directory.rglob("*checkpoint*"))
    project.write_file("value.txt", "read only before the checkpoint")
    assert project.run_jobs(job) == [(crash, True)]


def test_result_is_not_reused_in_another_working_directory(project, monkeypatch):
    project.write_file("value.txt", "original")
    project.write_file("copy/value.txt", "copied")
    body = "return open('value.txt').read()"
    project.run_jobs(project.make_job("reader", body))
    project.write_file("copy/reader/model.py", (project.directory / "reader/model.py").read_text())
    monkeypatch.chdir("copy")
    assert project.run_jobs(project.make_job("reader", body)) == [("copied", True)]
