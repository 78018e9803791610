"""Each page's blocks, in order, in a directory of its own.

A block of `sh` or `python` is run, and one that follows "Save this as `name`" is saved. Whatever is
not run is listed here with the reason, and is still parsed.
"""

import shlex
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import click
import pytest
import typer

from . import example_fixtures
from .pages import PAGES, RELEASED_PAGES, ROOT
from .parsing import check_calls, check_command

# Patterns for a page, and for a command or a block of Python on it.
SKIP_REASONS = {
    ("*", "make *"): "it installs, and runs these tests or the benchmarks",
    ("*", "python -m venv *"): "the tests are in such an environment already",
    ("*", ". .venv/*"): "the tests are in such an environment already",
    ("*", "pip install [!-]*"): "it needs the network",
    ("*", "pip install --*"): "it needs the network",
    ("*", "*pytest *"): "benchmarks are long, and the plugin tools' tests run the example's",
    ("*", "python tools/*"): "it works on the checkout itself",
    ("*", "dask *"): "test_cluster.py starts its own cluster",
    ("*", "* --scheduler *"): "test_cluster.py starts its own cluster",
    ("*", "*SLURMCluster*"): "it needs SLURM",
    ("docs/resonance-net.md", "*sonic-crystal.nc*"): "the data are not in the project",
    ("*/your-model.md", "acoubench *"): "test_tutorial.py runs it",
    ("examples/*", "acoubench design *"): "test_example.py runs it",
    ("examples/*", "acoubench run *"): "test_example.py runs it",
}
# The fresh designs of `reproduce` are few, and the same in every run.
EXTRA_ARGUMENTS = {"reproduce": ["--designs", "30", "--seed", "0"]}


def get_skip_reason(page, code):
    for (pages, pattern), reason in SKIP_REASONS.items():
        if fnmatchcase(str(page), pages) and fnmatchcase(code, pattern):
            return reason
    return None


@pytest.fixture
def run_command(command, monkeypatch):
    def run(words):
        example_fixtures.create_named_files(words)
        match words:
            case ["acoubench", name, *arguments]:
                result = command(shlex.join([name, *arguments, *EXTRA_ARGUMENTS.get(name, [])]))
                # The reduced search may miss its target, for which `design` exits with 1.
                is_unmet_target = (
                    name == "design" and result.status == 1 and "the target is NOT" in result.out
                )
                assert result.status == 0 or is_unmet_target, (
                    f"{shlex.join(words)}\n{result.out}{result.err}"
                )
            case ["pip", "install", "-e", directory]:
                example_fixtures.install_plugin(
                    Path(directory) if Path(directory).exists() else ROOT / directory, monkeypatch
                )
            case _:
                pytest.fail(f"Cannot run {shlex.join(words)}. Give the reason in SKIP_REASONS.")

    return run


def run_python(code, name, namespace):
    """As in one notebook. A test that the block defines is called."""
    exec(compile(code, name, "exec"), namespace)
    for test in [key for key in namespace if key.startswith("test_")]:
        namespace.pop(test)()


@pytest.mark.usefixtures("in_process", "reduced_workload")
@pytest.mark.parametrize("page", [page for page in PAGES + RELEASED_PAGES if page.blocks], ids=str)
def test_code_blocks_run(page, run_command, monkeypatch):
    if page.path.name == "comsol.md":
        example_fixtures.install_fake_comsol(monkeypatch)
    namespace = {"__name__": "__main__"}
    for block in page.blocks:
        if block.file:
            Path(block.file).write_text(block.text, encoding="utf-8")
            example_fixtures.create_named_files(block.text.split('"'))
        match block.language:
            case "sh":
                for words in block.commands:
                    if get_skip_reason(page, shlex.join(words)):
                        check_command(words)
                    else:
                        run_command(words)
            case "python" if get_skip_reason(page, block.text):
                check_calls(block.text)
            case "python":
                example_fixtures.create_named_files(block.text.split('"'))
                run_python(block.text, str(page), namespace)
            case "toml":
                tomllib.loads(block.text)
            case language:
                assert language == "text", f"Nothing checks a block of {language}."


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_commands_in_the_text_exist(page):
    for span in page.code_spans:
        if span.startswith(("acoubench ", "make ", "pip install ", "pytest ", "python ")):
            check_command(shlex.split(span), is_complete=False)


@pytest.mark.parametrize(
    "line",
    [
        "acoubench rnu quick",
        "acoubench run quik",
        "acoubench run quick --seed 1",
        "acoubench run quick --seeds many",
        "acoubench dataset import sweep.csv",
        "dask worker --threads 8",
        "make nothing",
        "pip install '.[nothing]'",
        "pytest benchmarks/test_nothing.py",
        "sbatch job.sh",
    ],
)
def test_invalid_command_is_detected(line):
    with pytest.raises((AssertionError, click.UsageError, typer.BadParameter)):
        check_command(shlex.split(line))
