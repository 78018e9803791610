from pathlib import Path

import pytest

import acoubench

USER_CODE = """
import acoubench
import numpy as np

class RaisesInFit(acoubench.ForwardModel):
    def fit(self, training):
        return training.train.designs[:, 3]

    def predict(self, designs): ...

class RaisesEscapeCodes(RaisesInFit):
    def fit(self, training):
        raise ValueError("\\x1b[2J")

class Sheet(acoubench.Structure):
    space = acoubench.DesignSpace((acoubench.Parameter("mass", 1, 2, "kg/m²"),))
    frequencies = np.array([100.0, 200.0])

    def surface_density(self, design):
        return design["mass"]

class MassLaw(acoubench.Solver):
    solves = "surface_density"

    def solve(self, description, frequencies):
        return 10 * np.log10(1 + (np.pi * frequencies * description / 413) ** 2)

panel = acoubench.FunctionStructure(
    lambda design, frequencies: MassLaw().solve(design["mass"], frequencies),
    Sheet.space,
    Sheet.frequencies,
)
"""
# Options that make a slow entry quick, or that give a task what it has no default for.
CHECKED_NAMES = {
    "fem": ["fem[order=7]", "fem[resolution=0.1]"],
    "random-forest": ["random-forest[trees=5]"],
    "compact": ["compact[reachable=2]"],
}
SKIPPED_NAMES = ("comsol", "solver-only", "solver-corrected")


@pytest.fixture
def run_check(command):
    """Run `plugin check` in a directory that has `user.py`."""
    Path("user.py").write_text(USER_CODE, encoding="utf-8")
    return lambda arguments: command(f"plugin check {arguments}")


def get_built_in_names():
    names = {item.entry.name for item in acoubench.list_entries() if item.package == "acoubench"}
    return [text for name in sorted(names) for text in CHECKED_NAMES.get(name, [name])]


@pytest.mark.parametrize("name", get_built_in_names())
def test_built_in_entries_conform(name):
    for report in acoubench.check_plugin(name):
        is_skipped = report.message.startswith("One design takes") or name in SKIPPED_NAMES
        assert report.status == ("skipped" if is_skipped else "ok"), str(report)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nearest-neighbours[neighbors=2]", "Did you mean neighbours"),
        ("inverse[targets=0]", "targets"),
    ],
)
def test_bad_option_is_reported_without_the_advice_of_the_check(name, message):
    (report,) = acoubench.check_plugin(name)
    assert (report.status, report.advice) == ("failed", "")
    assert message in report.message


def test_failure_names_the_source_line_and_sets_the_exit_status(run_check):
    result = run_check("user.py:RaisesInFit")
    assert result.status == 1
    assert "IndexError" in result.out
    assert "user.py, line 7" in result.out
    with pytest.raises(AssertionError, match="To fix it"):
        acoubench.assert_conforms("user.py:RaisesInFit")


@pytest.mark.parametrize(
    ("arguments", "status", "output"),
    [
        ("mean", 0, "model mean: ok"),
        ("user.py:Missing", 1, "import:"),
        ("user.py:RaisesEscapeCodes", 1, r"\x1b[2J"),
        ("user.py:np", 1, "has the type module"),
        ("user.py:panel", 0, "range, repeatable"),
        ("user.py:Sheet", 1, "--solver FILE.py:Class"),
        ("user.py:Sheet --solver user.py:MassLaw", 0, "range, repeatable"),
        ("user.py:MassLaw", 1, "--structure FILE.py:Class"),
        ("user.py:MassLaw --structure user.py:Sheet", 0, "range, units, repeatable"),
        ("user.py:MassLaw --structure ring-maze", 1, "no method surface_density"),
        ("user.py:MassLaw --structure ring-mase", 2, "Did you mean ring-maze"),
        ("missing.py:Model", 2, "There is no file"),
        ("no-such-plugin", 2, "pip install -e"),
    ],
)
def test_command_reports_the_result_and_exit_status(run_check, arguments, status, output):
    result = run_check(arguments)
    assert result.status == status, result.out + result.err
    assert output in result.out + result.err


def test_plain_function_is_rejected_with_the_advice_to_wrap_it():
    with pytest.raises(acoubench.InputError, match="FunctionStructure"):
        acoubench.check_plugin(lambda design, frequencies: frequencies)


def test_package_gets_a_report_for_each_entry(register_entries, tmp_path):
    (recipe := tmp_path / "recipe.toml").write_text('structure = "ring-mase"')
    (suite := tmp_path / "suite.toml").write_text('dataset = "ring-maze"\nmodels = ["meen"]')
    negated_mae = acoubench.Metric(lambda truth, predicted, *_: -abs(truth - predicted).mean())
    register_entries(("model", "duplicate", object), rejected="its name is already taken")
    register_entries(
        ("metric", "negated_mae", negated_mae),
        ("metric", "infinite", acoubench.Metric(lambda *_: float("inf"))),
        ("dataset", "recipe", recipe),
        ("suite", "suite", suite),
        ("task", "not_a_task", object),
    )
    reports = acoubench.check_plugin("third-party")
    failed_checks = [report.check for report in reports if report.status == "failed"]
    assert failed_checks == [
        "registration",
        "direction",
        "finite",
        "recipe",
        "tables",
        "declaration",
    ]
