from dataclasses import replace

from acoubench.harness import loading
from acoubench.harness.execution.code import CodeFingerprint, FileSet, compute_package_digest
from acoubench.harness.execution.job import Job


def test_job_key_covers_function_settings_code_and_dependencies():
    search = Job("module:search", "search.json", "", {})
    job = Job("module:fit", "fit.json", "", {"seed": 0}, dependencies={"search": search})
    changes = [
        {},
        {"function": "module:refit"},
        {"settings": {"seed": 1}},
        {"code": CodeFingerprint(versions={"numpy": "2.1"})},
        {"code": CodeFingerprint(packages={"plugin": "edited"})},
        {"dependencies": {"search": replace(search, settings={"seed": 1})}},
    ]
    assert len({replace(job, **change).key for change in changes}) == len(changes)
    assert replace(job, label="renamed", stall_timeout=1).key == job.key


def test_source_digests_ignore_line_endings(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "cloned_package/__init__.py").parent.mkdir()
    digests = []
    for content in (b"a = 1\nb = 2\n", b"a = 1\r\nb = 2\r\n", b"a = 1\nb = 3\n"):
        path.write_bytes(content)
        file_digest = FileSet.from_module(path).compute_content_digest()
        digests.append({compute_package_digest("cloned_package"), file_digest})
    assert digests[0] == digests[1]
    assert digests[0].isdisjoint(digests[2])


def test_find_differences_names_each_library_and_package():
    local = loading.CodeDigests()()
    assert local.find_differences() == []
    remote = CodeFingerprint(
        {**local.versions, "numpy": "0.1"}, {"pluggy": "other", "absent_plugin": "any"}
    )
    assert remote.find_differences() == [
        f"its numpy is {local.versions['numpy']}, not 0.1",
        "its copy of pluggy differs",
        "its copy of absent_plugin is missing",
    ]
