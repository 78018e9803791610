"""The fake has only functions that the installed MPh has. Both are parsed, and neither is run."""

import ast
from importlib.util import find_spec
from pathlib import Path

import pytest


def parse_signatures(*files):
    """Map each public function and method to its arguments. Overloads are superseded."""
    signatures = {}
    for file in files:
        module = ast.parse(file.read_text(encoding="utf-8-sig"))
        for scope in [module, *(node for node in module.body if isinstance(node, ast.ClassDef))]:
            for function in scope.body:
                if isinstance(function, ast.FunctionDef):
                    for argument in function.args.args + function.args.kwonlyargs:
                        argument.annotation = None
                    signatures[getattr(scope, "name", ""), function.name] = ast.unparse(
                        function.args
                    )
    return {key: text for key, text in signatures.items() if key[1][0] != "_" or key[1][1] == "_"}


@pytest.mark.skipif(find_spec("mph") is None, reason="MPh is not installed")
def test_fake_has_the_signatures_of_mph(fake_mph_directory):
    package = Path(find_spec("mph").origin).parent
    modules = ("config", "session", "client", "model", "node")
    real = parse_signatures(*(package / f"{module}.py" for module in modules))
    fake = parse_signatures(fake_mph_directory / "mph.py")
    del fake["Node", "isActive"]  # COMSOL's, and not MPh's
    assert ("Model", "evaluate") in fake
    assert fake == {key: real.get(key) for key in fake}
