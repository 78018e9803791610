import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest

import acoubench
from acoubench.harness import registry


@pytest.fixture
def install_packages(tmp_path):
    """Install packages in a temporary directory, and return a function that runs Python on it."""
    site_directory = tmp_path / "site"

    def run_python(*arguments):
        paths = os.pathsep.join(filter(None, [str(site_directory), os.environ.get("PYTHONPATH")]))
        process = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"},
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    def install(*directories):
        options = ["--no-deps", "--no-build-isolation", "--no-index", "--target", site_directory]
        run_python("-m", "pip", "install", *options, *directories)
        return run_python

    return install


@pytest.fixture
def assert_check_result():
    """Assert that an entry fails the check `failed_check`, or passes every check if it is None."""

    def assert_result(entry, failed_check, **counterparts):
        (report,) = acoubench.check_plugin(entry, **counterparts)
        if failed_check is None:
            assert report.status == "ok", str(report)
        else:
            assert (report.status, report.check) == ("failed", failed_check), str(report)
            assert report.message
            assert report.advice
            assert f"To fix it: {report.advice}" in str(report)
        return report

    return assert_result


@pytest.fixture
def register_entries(monkeypatch):
    """Add each (kind, name, object or path) to the registry, in the package `third_party`."""
    monkeypatch.setitem(sys.modules, "third_party", module := ModuleType("third_party"))
    listings = registry.list_entries()
    monkeypatch.setattr(registry, "_discover_listings", lambda: listings)

    def register(*entries, rejected=None):
        for kind, name, target in entries:
            setattr(module, name, target)
            entry = acoubench.Entry(
                name, "", target if isinstance(target, Path) else f"third_party:{name}"
            )
            listings.append(registry.Listing(kind, entry, "third_party", rejected))

    return register
