import pytest

from acoubench import InputError
from acoubench.harness import loading

SOLVER = """
    from pathlib import Path
    from acoubench import Solver

    class Mine(Solver):
        def __init__(self, table: Path | None = None, fallback: str = ""):
            self.table = table

        def solve(self, description, frequencies):
            return frequencies

    instance = Mine()
"""


def create_user_entry(kind, text):
    return loading.create_entry(kind, loading.register_entry(kind, text))


def test_options_are_converted_to_their_annotated_types():
    assert loading.create_entry("structure", "ring-maze[losses=true]").losses is True
    assert len(loading.create_entry("structure", "plate-stack[layers=1]").space) == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ring-mace", "Did you mean ring-maze"),
        ("ring-maze[loses=true]", "Did you mean losses"),
        ("ring-maze[losses=perhaps]", "losses: Input should be a valid boolean"),
        ("plate-stack[frame=nan]", "frame: Input should be a finite number"),
    ],
)
def test_error_explains_an_invalid_name_or_option(text, message):
    with pytest.raises(InputError, match=message):
        loading.create_entry("structure", text)


def test_unannotated_option_has_the_type_of_its_default(write_file):
    write_file("mine.py", "class Mine:\n def __init__(self, k=3): self.k = k")
    assert create_user_entry("model", "mine.py:Mine[k=5]").k == 5


def test_attribute_options_are_set_on_the_instance(write_file):
    source = """
        from dataclasses import dataclass
        from acoubench.harness.contracts import Model

        @dataclass(frozen=True)
        class Mine(Model):
            attribute_options = {"steps": int}
            width: int = 1
    """
    write_file("mine.py", source)
    assert vars(create_user_entry("model", "mine.py:Mine[steps=9,width=2]")) == {
        "steps": 9,
        "width": 2,
    }
    with pytest.raises(InputError, match="Did you mean steps"):
        create_user_entry("model", "mine.py:Mine[step=9]")


def test_annotations_are_evaluated_only_to_convert_options(write_file):
    write_file("mine.py", "class Mine:\n def __init__(self, k: 'Size' = 3): self.k = k")
    assert create_user_entry("model", "mine.py:Mine").k == 3
    with pytest.raises(InputError, match="import Size outside"):
        create_user_entry("model", "mine.py:Mine[k=5]")


def test_error_for_a_file_without_a_class_name_suggests_one(write_file):
    write_file("mine.py", "class Mine: pass\nfrom pathlib import Path")
    with pytest.raises(InputError, match=r"as in mine\.py:Mine\."):
        create_user_entry("model", "mine.py")


def test_module_level_instance_is_an_entry_without_options(write_file):
    write_file("mine.py", SOLVER)
    assert type(create_user_entry("solver", "mine.py:instance")).__name__ == "Mine"
    with pytest.raises(InputError, match="takes no options"):
        create_user_entry("solver", "mine.py:instance[table=a]")


def test_resolved_name_loads_from_any_working_directory(write_file, tmp_path, monkeypatch):
    directory = write_file("run [1], b/mine.py", SOLVER).parent
    monkeypatch.chdir(directory)
    text = loading.register_entry("solver", "mine.py:Mine[table=a.csv,fallback=mine.py:instance]")
    resolved = loading.resolve_option_paths("solver", text)
    monkeypatch.chdir(tmp_path)
    assert loading.create_entry("solver", resolved).table == directory / "a.csv"
    assert resolved.count("%5B1%5D%2C b") == 3
    assert loading.resolve_option_paths("solver", resolved) == resolved
