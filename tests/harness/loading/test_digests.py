import pytest

from acoubench import InputError
from acoubench.harness import loading

FILES = {
    "model.py": "from layers.gate import archive",
    "helper.py": "",
    "parts/__init__.py": "",
    "parts/deep/size.py": "",
    "layers/gate.py": "def load():\n    import os, tools.scale as scale, layers",
    "tools/scale.py": "",
    "archive/old.py": "",
    "weights.txt": "",
    "surrogate/net.py": "",
    "surrogate/start.txt": "",
    "mesh.txt": "",
}


@pytest.mark.parametrize(
    ("name", "is_covered"),
    [*((name, name != "archive/old.py") for name in FILES), ("notes.txt", False)],
)
def test_digest_covers_sibling_modules_nested_entries_and_files(write_file, name, is_covered):
    for file_name, text in FILES.items():
        write_file(file_name, text)
    text = "model.py:Model[weights=weights.txt,decoder=surrogate/net.py:Net[w=surrogate/start.txt]]"
    use = ("model", loading.register_entry("model", text))
    before = loading.CodeDigests()(use, files=["mesh.txt"]).digest
    write_file(name, "# edited")
    assert (loading.CodeDigests()(use, files=["mesh.txt"]).digest != before) == is_covered


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("data/table.txt", "single path data/table.txt"),
        (["data/absent.txt"], "absent.txt, which is not a file"),
        (["data"], "data, which is not a file"),
    ],
)
def test_invalid_solver_files_are_rejected_by_name(write_file, files, expected):
    write_file("data/table.txt")
    with pytest.raises(InputError, match=expected):
        loading.CodeDigests()(files=files)
