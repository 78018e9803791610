"""Third-party plugins, as `acoubench list` shows them in a new process."""

import json
import os
import subprocess
import sys

import pytest

from acoubench.harness.registry import PluginKind
from acoubench.harness.trial_import import TIMEOUT_VARIABLE

REGISTRATION = """
from acoubench import Entry, hookimpl

@hookimpl
def acoubench_models():
    return [{}]
"""
WORKER_SCRIPT = """
import os, subprocess, sys
from acoubench.harness import registry

environment = os.environ | registry.get_worker_environment()
for _ in range(2):
    subprocess.run([sys.executable, "-m", "acoubench", "list"], env=environment, check=True)
"""


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    def install(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        metadata = tmp_path / f"{name}-1.0.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text(f"[acoubench]\n{name} = {name}\n")

    return install


def run_python(*arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=180)


def list_unavailable_reasons():
    rows = json.loads(run_python("-m", "acoubench", "list", "models", "--json").stdout)
    return {(row["package"], row["name"]): row["unavailable"] for row in rows}


def test_failed_plugins_are_listed_with_the_reason(install_plugin):
    install_plugin("broken", "import a_missing_library")
    install_plugin("exiting", "raise SystemExit('no licence')")
    install_plugin("duplicate", REGISTRATION.format("Entry('mean', '', 'duplicate:Mean')"))
    install_plugin("newer", REGISTRATION.format("Entry('newer', '', 'newer:Model', contract=99)"))
    reasons = list_unavailable_reasons()
    assert "a_missing_library" in reasons["broken", "broken"]
    assert "no licence" in reasons["exiting", "exiting"]
    assert "already taken by acoubench" in reasons["duplicate", "mean"]
    assert "needs contract 99" in reasons["newer", "newer"]
    assert reasons["acoubench", "mean"] is None


def test_plugin_is_imported_in_the_main_thread_and_cannot_corrupt_results(install_plugin):
    source = "import signal; signal.signal(signal.SIGTERM, signal.SIG_DFL); print('banner')"
    install_plugin("verbose", source + REGISTRATION.format("Entry('mine', '', 'verbose:Model')"))
    assert list_unavailable_reasons()["verbose", "mine"] is None


def test_plugins_that_hang_are_listed_as_failed(install_plugin, monkeypatch):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "1")
    install_plugin("sleeping", "import time; time.sleep(1000)")
    install_plugin("holds_gil", "import re; re.match('(a*)*b', 'a' * 99)")
    install_plugin("hanging_hook", REGISTRATION.format("__import__('time').sleep(1000)"))
    reasons = list_unavailable_reasons()
    for name in ("sleeping", "holds_gil", "hanging_hook"):
        assert "failed to load within 1 s" in reasons[name, name]
    assert reasons["acoubench", "mean"] is None


def test_entry_whose_availability_check_hangs_is_listed_as_unavailable(install_plugin, monkeypatch):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "4")
    entry = "Entry('licensed', '', 'x:Model', unavailable=lambda: __import__('time').sleep(1000))"
    install_plugin("waiting", REGISTRATION.format(entry))
    install_plugin("prompt", REGISTRATION.format("Entry('b', '', 'x:B', unavailable=lambda: 'no')"))
    reasons = list_unavailable_reasons()
    assert "failed to check its availability within 4 s" in reasons["waiting", "licensed"]
    assert reasons["prompt", "b"] == "no"


def test_workers_do_not_wait_again_for_a_plugin_that_hangs(install_plugin, monkeypatch):
    monkeypatch.setenv(TIMEOUT_VARIABLE, "0.5")
    install_plugin("sleeping", "import time; time.sleep(1000)")
    result = run_python("-c", WORKER_SCRIPT)
    assert result.stderr.count("Still waiting for the plugin sleeping") == 1
    assert result.stdout.count("failed to load within") == 2


def test_help_imports_no_plugin(install_plugin, tmp_path):
    install_plugin("marking", "open('imported', 'w')")
    run_python("-m", "acoubench", "--help")
    assert not (tmp_path / "imported").exists()
    run_python("-m", "acoubench", "list")
    assert (tmp_path / "imported").exists()


@pytest.mark.parametrize("kind", PluginKind)
def test_kind_is_parsed_from_singular_and_plural(kind):
    assert PluginKind.parse(kind.upper()) is PluginKind.parse(kind.plural) is kind
