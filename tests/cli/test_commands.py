import json
import os
import subprocess
import sys

import pytest

from acoubench.cli.output import print_table

PRINT_IMPORTS = """
import sys
from acoubench.cli import main
try:
    main(sys.argv[1:])
finally:
    print(*sys.modules, file=sys.stderr)
"""


def get_imported_modules(*arguments):
    command = [sys.executable, "-c", PRINT_IMPORTS, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_help_and_list_import_nothing_numerical(argument):
    # Typer itself imports pydantic to parse any command, though not for --help.
    forbidden = {"numpy", "scipy", "pandas", "xarray", "matplotlib", "torch"}
    forbidden.add("pydantic" if argument == "--help" else "acoubench.harness.loading")
    assert not get_imported_modules(argument) & forbidden


def test_run_imports_model_libraries_only_in_workers(tmp_path):
    modules = get_imported_modules(
        "run", "quick", "--model", "mean", "--out", tmp_path, "--jobs", 1
    )
    assert "numpy" in modules
    assert not modules & {"torch", "scipy"}


def test_list_prints_json(command):
    rows = json.loads(command("list models --json").out)
    assert {"mlp", "cnn", "transformer", "pps-net"} <= {row["name"] for row in rows}
    assert {row["kind"] for row in rows} == {"model"}


def test_list_prints_a_table_for_each_kind(command):
    tables = [table.splitlines() for table in command("list").out.split("\n\n")]
    assert [lines[0].split() for lines in tables[:2]] == [
        ["structure", "summary"],
        ["solver", "for", "summary"],
    ]
    assert any(line.split()[:2] == ["mlp", "forward"] for line in tables[2])


@pytest.mark.parametrize("encoding", ["cp1252", "cp932", "cp936", "cp949"])
def test_redirected_output_is_written_in_legacy_code_page(encoding, tmp_path):
    name = "Müller 频率 𝛼"
    command = [sys.executable, "-m", "acoubench", "dataset", "sample", "ring-maze", "--size", "2"]
    output = subprocess.check_output(
        [*command, "--out", f"{name}.txt"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": encoding},
    )
    assert output.strip() == f"{name}.txt".encode(encoding, "backslashreplace")


def test_tables_show_control_characters_and_markup_as_text(capsys):
    print_table(["\x1b[2J"], [["[bold]\x1b]0;title\x07"]])
    header, _, row = map(str.strip, capsys.readouterr().out.splitlines())
    assert (header, row) == (r"\x1b[2J", r"[bold]\x1b]0;title\x07")


def test_dataset_info_does_not_build(command):
    assert "not built yet" in command("dataset info plate-stack").out
    assert "800" in command("dataset info ring-maze").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("list modles", "Did you mean models"),
        ("run quik", "Did you mean quick"),
        ("run nowhere.toml", "Cannot read nowhere.toml"),
        ("run quick --model ppsnet", "Did you mean pps-net"),
        ("run quick --model nowhere.py:Mine", "There is no file nowhere.py"),
        ("run quick --dataset ring_maze", "Did you mean ring-maze"),
        ("run quick --dataset nowhere.nc", "no dataset file"),
        ("run quick --split mian", "Did you mean main"),
        ("run quick --device gpu", "Unknown device"),
        ("run quick --jobs 0", "jobs must be greater than 0"),
        ("run plate-stack-forward --model 'mean[width=3]'", "Unknown mean option 'width'"),
        ("predict nowhere", "no fitted model"),
    ],
)
def test_invalid_input_exits_with_2_and_writes_nothing(command, tmp_path, line, message):
    result = command(line)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert not any(tmp_path.iterdir())
