import inspect
import os
import subprocess
import sys
from typing import get_args

import pytest

import acoubench


@pytest.mark.parametrize("name", acoubench.__all__)
def test_public_name_resolves_and_is_completed(name):
    assert getattr(acoubench, name) is not None
    assert name in dir(acoubench)


def test_return_types_of_public_functions_are_exported():
    public = [getattr(acoubench, name) for name in acoubench.__all__]
    annotations = [item.__annotations__["return"] for item in public if inspect.isfunction(item)]
    types = {item for outer in annotations for item in (outer, *get_args(outer))}
    package_types = [item for item in types if getattr(item, "__module__", "")[:9] == "acoubench"]
    assert acoubench.Run in package_types
    assert [item for item in package_types if item not in public] == []


def test_mypy_checks_the_arguments_of_public_functions(request, tmp_path):
    program = "import acoubench\nacoubench.run('quick', seedz=3)\nacoubench.rnu('quick')"
    # Without the installed libraries, whose analysis would take a minute.
    options = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
    result = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "-c", program],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(request.config.rootpath / "src")},
        capture_output=True,
        text=True,
    )
    assert 'Unexpected keyword argument "seedz"' in result.stdout
    assert 'has no attribute "rnu"' in result.stdout
