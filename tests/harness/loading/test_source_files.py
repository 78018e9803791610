import pytest

from acoubench import InputError
from acoubench.harness import loading


def load_user_entry(kind, text):
    return loading.load_entry(kind, loading.register_entry(kind, text))


@pytest.mark.parametrize("kind", ["model", "structure"])
@pytest.mark.parametrize("marker", ["own_parts/__init__.py", "own_parts/not_a_package.txt"])
def test_entries_of_two_directories_import_their_own_modules_at_any_time(write_file, kind, marker):
    for name in "ab":
        write_file(f"{name}/{marker}")
        write_file(f"{name}/own_name.py", f"NAME = {name!r}")
        write_file(
            f"{name}/own_parts/part.py", "def get():\n import own_name\n return own_name.NAME"
        )
        write_file(f"{name}/mine.py", "def get():\n from own_parts import part\n return part.get()")
    first, second = (load_user_entry(kind, f"{name}/mine.py:get") for name in "ab")
    assert [first(), second(), first()] == list("aba")


def test_structure_and_solver_of_one_directory_share_their_classes(write_file):
    write_file("my_structure.py", "class Description: pass")
    write_file("my_solver.py", "from my_structure import Description")
    names = loading.register_entries(
        "solver", ["my_structure.py:Description", "my_solver.py:Description"]
    )
    assert loading.load_entry("structure", names[0]) is loading.load_entry("solver", names[1])


def test_model_file_is_executed_for_each_load(write_file):
    write_file("mine.py", "STATE = []")
    load_user_entry("model", "mine.py:STATE").append("from an earlier fit")
    assert loading.load_entry("model", "mine.py:STATE") == []


def test_naming_a_structure_again_reloads_its_modules_and_data(write_file):
    source = "import pathlib, scale\nVALUE = scale.SCALE * int(pathlib.Path('n').read_text())"
    write_file("mine.py", source)
    values = []
    for scale, number in [(1, 1), (2, 1), (2, 3)]:
        if number == 1:
            write_file("scale.py", f"SCALE = {scale}")
        write_file("n", str(number))
        values.append(load_user_entry("structure", "mine.py:VALUE"))
    assert values == [1, 2, 6]


def test_file_named_like_an_imported_module_does_not_replace_it(write_file):
    write_file("json.py", "import json\nTEXT = json.dumps(1)")
    assert load_user_entry("solver", "json.py:TEXT") == "1"


@pytest.mark.parametrize("kind", ["structure", "model"])
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("from . import helpers", r"relative import.*\(mine.py, line 1\).*`import helpers`"),
        ("\nimport absent_library", r"No module named 'absent_library' \(mine.py, line 2\)"),
        ("import helpers", r"ZeroDivisionError.*\(helpers.py, line 1\)"),
        ("class Mine(", r"SyntaxError.*\(mine.py, line 1\)"),
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
    ],
)
def test_failed_import_is_an_input_error_that_names_the_line(write_file, kind, source, expected):
    write_file("helpers.py", "1 / 0")
    write_file("mine.py", source)
    name = loading.register_entry(kind, "mine.py:Mine")
    for _ in range(2):
        with pytest.raises(InputError, match=f"Cannot import .*mine.py: .*{expected}"):
            loading.load_entry(kind, name)
