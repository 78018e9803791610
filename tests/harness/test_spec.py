from pathlib import Path

import pytest

from acoubench import InputError
from acoubench.harness.spec import Spec, escape_path


def test_nested_options_are_formatted_canonically():
    spec = Spec.parse(" tandem[encoder=lstm, decoder=mlp[width=8,depth=2]] ")
    assert spec.options == {"encoder": "lstm", "decoder": "mlp[width=8,depth=2]"}
    assert str(spec) == "tandem[decoder=mlp[width=8,depth=2],encoder=lstm]"
    assert str(Spec.parse("mlp[]")) == "mlp"


@pytest.mark.parametrize("text", ["", "mlp[", "mlp[width]", "mlp[a=1,a=2]", "mlp[a=[1]", "[a=1]"])
def test_parse_rejects_malformed_text(text):
    with pytest.raises(InputError):
        Spec.parse(text)


@pytest.mark.parametrize(
    ("text", "file", "attribute"),
    [
        ("a/b.py:Mine[k=1]", "a/b.py", "Mine"),
        (r"C:\x\f.py:Mine[weights=D:\w.npz]", r"C:\x\f.py", "Mine"),
        (r"C:\x\f.py", r"C:\x\f.py", None),
        ("old.py:copy/f.py:Mine", "old.py:copy/f.py", "Mine"),
        ("a%20b/f.py:Mine", "a%20b/f.py", "Mine"),
        (escape_path("run [1], 5%2C/f.py") + ":Mine", "run [1], 5%2C/f.py", "Mine"),
        ("mlp[weights=f.py]", None, None),
    ],
)
def test_file_based_name_is_split_into_file_and_attribute(text, file, attribute):
    spec = Spec.parse(text)
    assert (spec.file, spec.attribute) == (file and Path(file), attribute)
