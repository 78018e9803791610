import errno
import importlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from acoubench.harness.execution.code import CodeFingerprint, FileSet
from acoubench.harness.execution.executor import Resources
from acoubench.harness.execution.job import Job
from acoubench.harness.execution.runner import run_jobs
from acoubench.harness.execution.store import Store


class JobWorkspace:
    """Creates and runs jobs that add numbers, and reads their log of calls."""

    def __init__(self, directory, executor):
        self.store, self._log = Store(directory / "store"), directory / "log"
        self._executor = executor

    def make_job(self, number, *dependencies, function="add_numbers", **settings):
        return Job(
            f"sample_jobs:{function}",
            f"{number}/job.json",
            "",
            settings | {"number": number, "log": str(self._log)},
            dependencies={str(index): job for index, job in enumerate(dependencies)},
        )

    def run_jobs(self, *jobs, store=None, force=False):
        store = store or Store(self.store.directory)
        records = run_jobs(jobs, store, self._executor, "Test", force=force)
        return [records[job.key] for job in jobs]

    def pop_computed_numbers(self):
        numbers = sorted(map(int, self._log.read_text().split()))
        self._log.write_text("")
        return numbers

    def list_files(self, number):
        return {path.name for path in (self.store.directory / str(number)).iterdir()} - {
            ".job.lock"
        }


@pytest.fixture(scope="module")
def executor(_add_sample_jobs_to_path):
    with Resources(2).open() as opened:
        yield opened


@pytest.fixture
def workspace(tmp_path, executor):
    return JobWorkspace(tmp_path, executor)


def test_each_job_runs_once_and_after_its_dependencies(workspace):
    shared = workspace.make_job(1)
    root = workspace.make_job(8, workspace.make_job(2, shared), workspace.make_job(4, shared))
    assert workspace.run_jobs(root)[0].result == {"total": 16}
    assert workspace.pop_computed_numbers() == [1, 2, 4, 8]
    assert workspace.run_jobs(root)[0].result == {"total": 16}
    assert workspace.pop_computed_numbers() == []


def test_number_of_reused_results_is_logged(workspace, capsys):
    first, second = workspace.make_job(1), workspace.make_job(2)
    workspace.run_jobs(first)
    assert "reused" not in capsys.readouterr().err
    workspace.run_jobs(first, second)
    assert "reused the stored results of 1 of 2 jobs" in capsys.readouterr().err
    workspace.run_jobs(first, second)
    assert "reused the stored results of 2 of 2 jobs" in capsys.readouterr().err


def test_force_recomputes_each_job_once_per_store(workspace):
    shared = workspace.make_job(1)
    first, second = workspace.make_job(2, shared), workspace.make_job(3, shared)
    workspace.run_jobs(first, second)
    workspace.pop_computed_numbers()
    for job in (first, second):
        workspace.run_jobs(job, store=workspace.store, force=True)
    assert workspace.pop_computed_numbers() == [1, 2, 3]


def test_dependant_of_a_recomputed_job_is_not_reused(workspace):
    dependency = workspace.make_job(1)
    dependant = workspace.make_job(2, dependency)
    workspace.run_jobs(dependant)
    workspace.run_jobs(dependency, force=True)
    workspace.pop_computed_numbers()
    workspace.run_jobs(dependant)
    assert workspace.pop_computed_numbers() == [2]


def test_settings_subject_and_result_may_be_typed_models(workspace):
    width = importlib.import_module("sample_jobs").Width(width=2)
    job = Job("sample_jobs:double_width", "job.json", "", width, subject=width)
    (record,) = workspace.run_jobs(job)
    assert (record.subject, record.result) == ({"width": 2}, {"width": 4})
    assert job.key == replace(job, settings={"width": 2.0}).key


def test_failure_propagates_only_to_dependants_and_is_not_cached(workspace):
    failing = workspace.make_job(1, function="raise_runtime_error")
    dependant, independent = workspace.run_jobs(
        workspace.make_job(3, workspace.make_job(2, failing)), workspace.make_job(4)
    )
    assert (dependant.error, independent.status) == ("RuntimeError: the matrix is singular", "ok")
    assert "in raise_runtime_error" in dependant.traceback_path.read_text()
    assert workspace.store.find_record(failing) is None


@pytest.mark.parametrize(
    ("name", "corrupt"),
    [
        ("job.json", lambda content: b""),
        ("job.json", lambda content: content[:-20]),
        ("job.json", lambda content: content.replace(b'"total":1}', b'"total":7}')),
        ("job.json", lambda content: b"[\xff]"),
        ("total", lambda content: b"7"),
    ],
)
def test_damaged_record_is_reported_and_recomputed(workspace, capsys, name, corrupt):
    jobs = [workspace.make_job(1), workspace.make_job(2)]
    workspace.run_jobs(*jobs)
    workspace.pop_computed_numbers()
    path = workspace.store.directory / "1" / name
    path.write_bytes(corrupt(path.read_bytes()))
    assert workspace.run_jobs(*jobs)[0].result == {"total": 1}
    assert workspace.pop_computed_numbers() == [1]
    assert f"{path} is damaged" in capsys.readouterr().err


def test_replacing_a_record_deletes_its_files(workspace):
    workspace.run_jobs(workspace.make_job(1))
    workspace.run_jobs(workspace.make_job(1, function="raise_input_error"))
    assert workspace.list_files(1) == {"job.json", "job.traceback.txt"}
    workspace.run_jobs(workspace.make_job(1))
    assert workspace.list_files(1) == {"job.json", "total"}


def test_checkpoint_persists_after_a_crash_until_the_job_succeeds(workspace):
    job, outdated = workspace.make_job(1, function="exit_after_checkpoint"), workspace.make_job(1)
    workspace.store.try_lock(outdated).close()
    workspace.store.get_checkpoint_path(outdated).write_text("of other settings")
    workspace.run_jobs(job)
    assert workspace.run_jobs(job)[0].result == {"resumed": "half"}
    assert workspace.list_files(1) == {"job.json"}


def test_force_does_not_resume_a_checkpoint(workspace):
    job = workspace.make_job(1, function="exit_after_checkpoint")
    workspace.store.try_lock(job).close()
    workspace.store.get_checkpoint_path(job).write_text("of an earlier run")
    assert workspace.run_jobs(job, force=True)[0].status == "failed"


def test_concurrent_runs_on_one_store_compute_each_job_once(workspace):
    jobs = [workspace.make_job(number) for number in range(30)]
    with ThreadPoolExecutor(2) as threads:
        first, second = threads.map(lambda _: workspace.run_jobs(*jobs), range(2))
    assert first == second
    assert workspace.pop_computed_numbers() == list(range(30))


def test_full_disk_error_names_the_file_and_keeps_finished_jobs(workspace, monkeypatch):
    def write_half(path, content):
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    first, write_bytes = workspace.make_job(1), Path.write_bytes
    second = workspace.make_job(2, first)
    workspace.run_jobs(first)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_half)
        with pytest.raises(OSError, match=r"2.total: No space left .* Finished jobs are kept"):
            workspace.run_jobs(second)
    assert workspace.list_files(2) == set()
    workspace.pop_computed_numbers()
    assert workspace.run_jobs(second)[0].result == {"total": 3}
    assert workspace.pop_computed_numbers() == [2]


def test_results_are_not_reused_if_a_file_in_the_key_changed_during_the_run(workspace, tmp_path):
    (file := tmp_path / "model.py").write_text("as planned")
    code = CodeFingerprint(modules={"model.py:Model": FileSet.from_file(file)})
    editing = replace(workspace.make_job(1, function="edit_file", file=str(file)), code=code)
    dependant = workspace.make_job(2, editing)
    assert workspace.run_jobs(dependant)[0].status == "ok"
    assert workspace.store.find_record(editing) is workspace.store.find_record(dependant) is None
