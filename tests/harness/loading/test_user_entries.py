import os
import subprocess

import pytest

from acoubench import InputError
from acoubench.harness import loading
from acoubench.harness.execution.code import current_job_code


def make_class(value):
    class Constant:
        def get_value(self):
            return value

    return Constant


@pytest.mark.parametrize("kind", ["structure", "solver", "model"])
def test_file_that_the_user_did_not_name_is_never_executed(write_file, kind):
    name = f"{write_file('stored.py', 'raise SystemExit')}:Stored"
    for function in (loading.create_entry, loading.resolve_option_paths, loading.check_name):
        with pytest.raises(InputError, match="did not name in this command"):
            function(kind, name)
    token = current_job_code.set(loading.CodeDigests()((kind, name), (kind, f"x[a={name}]")))
    with pytest.raises(InputError, match="did not name in this command"):
        loading.create_entry(kind, name)
    current_job_code.reset(token)


def test_naming_one_attribute_of_a_file_does_not_allow_another(write_file):
    write_file("mine.py", "from subprocess import run\nclass Mine: pass")
    loading.register_entry("solver", "mine.py:Mine")
    with pytest.raises(InputError, match="did not name"):
        loading.load_entry("solver", "mine.py:run")


@pytest.mark.skipif(os.name == "nt", reason="runs the advice in a POSIX shell")
def test_command_in_the_error_message_allows_all_files_and_keeps_earlier_ones(
    write_file, monkeypatch
):
    paths = ["first.py", "it's here/second.py", "a;b/third.py"]
    names = [f"{write_file(path, f'VALUE = {index}')}:VALUE" for index, path in enumerate(paths)]
    for required in (names[:1], [names[1], None, f"outer[inner={names[2]}]"]):
        with pytest.raises(InputError) as raised:
            loading.require_trust(*required)
        script = str(raised.value).partition("first run: ")[2] + '; printf %s "$ACOUBENCH_TRUST"'
        value = subprocess.check_output(["/bin/sh", "-c", script], text=True)
        monkeypatch.setenv("ACOUBENCH_TRUST", value)
    assert [loading.load_entry("solver", name) for name in names] == [0, 1, 2]


def test_model_object_is_named_after_its_class_and_keyed_by_content():
    digests = []
    for value in (1, 2, 1):
        assert loading.register_entry("model", make_class(value)) == "Constant"
        assert loading.create_entry("model", "Constant").get_value() == value
        digests.append(loading.CodeDigests()(("model", "Constant")).digest)
    assert digests[0] == digests[2] != digests[1]


def test_solver_objects_of_one_class_name_stay_distinct():
    names = loading.register_entries("solver", [make_class(1), make_class(2)])
    assert [loading.create_entry("solver", name).get_value() for name in names] == [1, 2]


def test_ambiguous_model_names_are_rejected():
    with pytest.raises(InputError, match="Two different models are named Constant"):
        loading.register_entries("model", [make_class(1), make_class(2)])
    with pytest.raises(InputError, match="already named mean"):
        loading.register_entry("model", type("mean", (), {}))


def test_class_of_an_installed_entry_gets_the_entrys_name():
    assert loading.register_entry("model", loading.load_entry("model", "mean")) == "mean"
