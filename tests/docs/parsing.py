"""Checks of commands and code that run nothing."""

import ast
import inspect
import pkgutil
import re
import tomllib

import typer.main

import acoubench
from acoubench.cli import app

from .pages import ROOT

CLI = typer.main.get_command(app)


def check_command(words, is_complete=True):
    """A command that is not `is_complete` is a mention in the text, and may leave arguments out."""
    match words:
        case ["acoubench", *arguments]:
            _check_acoubench(arguments, is_complete)
        case ["dask", name, *arguments]:
            command = pkgutil.resolve_name(f"distributed.cli.dask_{name}:main")
            command.make_context(name, arguments)
        case ["make", *targets]:
            rules = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
            assert set(targets) <= set(rules), f"The Makefile lacks one of {targets}."
        case ["pip", "install", *arguments]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            for extras in re.findall(r"\[(.+?)\]", " ".join(arguments)):
                assert set(extras.split(",")) <= project["optional-dependencies"].keys(), extras
            _check_paths(word for word in arguments if word.endswith(".txt"))
        case ["pytest" | "python", *arguments]:
            _check_paths(word for word in arguments if re.match(r"[a-z]+/[a-z_./]*$", word))
        case [".", script]:
            assert script == ".venv/bin/activate"
        case [setting, *rest] if "=" in setting:
            check_command(rest, is_complete)
        case _:
            raise AssertionError(f"Nothing checks the command {words}.")


def check_calls(code):
    """Each call of `acoubench.NAME` must suit that function's signature."""
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("acoubench"), name), arguments, keywords):
                named = dict.fromkeys(keyword.arg for keyword in keywords)
                inspect.signature(getattr(acoubench, name)).bind(*arguments, **named)


def _check_acoubench(arguments, is_complete):
    command = CLI
    while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
        assert arguments[0] in command.commands, f"There is no command {arguments[0]}."
        command, arguments = command.commands[arguments[0]], arguments[1:]
    options = {name for option in command.params for name in option.opts + option.secondary_opts}
    unknown = {word for word in arguments if word.startswith("--")} - options - {"--help"}
    assert not unknown, f"{command.name} has no option {unknown}."
    if is_complete:
        command.make_context(command.name, list(arguments))
    # A suite is named in lower case; a placeholder or a file is not.
    if command.name == "run" and arguments and re.fullmatch(r"[a-z][a-z-]*", arguments[0]):
        assert arguments[0] in _get_suite_names(), f"There is no suite {arguments[0]}."


def _get_suite_names():
    examples = {directory.name for directory in (ROOT / "examples").iterdir()}
    return examples | {item.entry.name for item in acoubench.list_entries("suite")}


def _check_paths(paths):
    for path in paths:
        assert (ROOT / path).exists(), path
