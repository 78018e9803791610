import pytest

from acoubench import InputError
from acoubench.harness import registry
from acoubench.tasks.suites import read_suite


@pytest.mark.parametrize("name", [entry.name for entry in registry.get_entries("suite")])
def test_built_in_suite_names_registered_datasets(name):
    known = {entry.name for entry in registry.get_entries("dataset")}
    assert {table.dataset for table in read_suite(name, {})} <= known


def test_overrides_replace_table_keys_which_replace_shared_keys(tmp_path):
    (suite := tmp_path / "suite.toml").write_text(
        'models = ["m.py:M"]\nseeds = 2\nprotocol = "quick"\n'
        '[[table]]\ndataset = "a.nc"\n[[table]]\ndataset = "ring-maze"\nseeds = 3'
    )
    first, second = read_suite(suite, {"protocol": "paper"})
    assert (first.seeds, second.seeds, second.protocol) == (2, 3, "paper")
    assert (first.dataset, first.models) == (str(tmp_path / "a.nc"), [f"{tmp_path / 'm.py'}:M"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dataset = ", "not valid TOML"),
        ('models = ["mean"]', "dataset: Field required"),
        ('dataset = "x"\nmodels = []\nsedes = 2', "sedes"),
        ('dataset = "x"\nmodels = []\nseeds = 0', "seeds"),
        ('task = "foward"', "Did you mean forward"),
        ("[table]\nseeds = 1", r"\[\[table\]\]"),
    ],
)
def test_invalid_suite_is_rejected_with_the_cause(tmp_path, text, message):
    (suite := tmp_path / "suite.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_suite(suite, {})


def test_nested_files_and_judges_are_relative_to_the_suite(tmp_path):
    (suite := tmp_path / "suite.toml").write_text(
        'task = "inverse"\ndataset = "x"\nmodels = ["tandem[decoder=m.py:M]"]\njudge = "j.py:J"'
    )
    (task,) = read_suite(suite, {})
    assert task.models == [f"tandem[decoder={tmp_path / 'm.py'}:M]"]
    assert task.judge == f"{tmp_path / 'j.py'}:J"
