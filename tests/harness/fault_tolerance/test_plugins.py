PLUGIN_TEMPLATE = """
from acoubench import Entry, hookimpl

@hookimpl
def acoubench_models():
    return [{}]
"""
PLUGIN_MODEL_TEMPLATE = """
from models import Noisy
from .helper import SHIFT

class {name}(Noisy):
    def after_fit(self, training):
        self.curve += SHIFT
"""
SHIFTED_MODEL = """
class Shifted(Noisy):
    def __init__(self, by=1):
        self.by = by

    def after_fit(self, training):
        self.curve += self.by
"""


def install_model(workspace, name):
    files = {
        "__init__.py": PLUGIN_TEMPLATE.format(
            f"Entry({name!r}, '', '{name}.model:{name.title()}')"
        ),
        "model.py": PLUGIN_MODEL_TEMPLATE.format(name=name.title()),
        "helper.py": "SHIFT = 0",
    }
    workspace.install_plugin(name, files)


def install_invalid_plugins(workspace):
    workspace.install_plugin("broken", {"__init__.py": "import a_missing_library"})
    workspace.install_plugin("exiting", {"__init__.py": "raise SystemExit('no licence')"})
    workspace.install_plugin(
        "duplicate", {"__init__.py": PLUGIN_TEMPLATE.format("Entry('mean', '', 'duplicate:Mean')")}
    )
    newer = "Entry('newer', '', 'newer:Model', contract=99)"
    workspace.install_plugin("newer", {"__init__.py": PLUGIN_TEMPLATE.format(newer)})


def test_help_imports_no_plugin_and_list_no_model(workspace):
    install_model(workspace, "first")
    imported = {}
    for command in ("--help", "list"):
        listing = workspace.wait_for_exit(
            workspace.start_python("-X", "importtime", "-m", "acoubench", command)
        ).stderr
        imported[command] = {line.rpartition("|")[2].strip() for line in listing.splitlines()}
    assert "typer" in imported["--help"]
    assert not any(name.startswith(("first", "acoubench.plugins")) for name in imported["--help"])
    assert not {"first.helper", "numpy", "torch"} & imported["list"]


def test_editing_a_plugin_module_reruns_only_that_plugins_jobs(workspace):
    install_invalid_plugins(workspace)  # they must not affect the run
    install_model(workspace, "first")
    install_model(workspace, "second")
    (workspace.directory / "models.py").rename(workspace.directory / "site/models.py")
    command = "run suite.toml --out out --jobs 1 --model first --model second --model mean"

    def get_record_times():
        return {
            path: path.stat().st_mtime_ns for path in workspace.directory.glob("out/jobs/**/*.json")
        }

    workspace.run_cli(f"{command} --model newer")
    statuses = {row["model"]: row["status"] for row in workspace.read_rows()}
    assert statuses == {"first": "ok", "second": "ok", "mean": "ok", "newer": "unavailable"}
    before, mae = get_record_times(), {row["model"]: row["mae"] for row in workspace.read_rows()}

    workspace.write_file("site/first/helper.py", "SHIFT = 50")
    workspace.run_cli(command)
    rerun = {(path.parts[-3], path.name) for path, _ in get_record_times().items() - before.items()}
    assert rerun == {("first", "fit.json"), ("first", "summary.json")}
    assert {row["model"] for row in workspace.read_rows() if row["mae"] != mae[row["model"]]} == {
        "first"
    }


def test_result_is_not_reused_for_another_model_option_or_seed(workspace):
    workspace.add_models(SHIFTED_MODEL)
    command = "run suite.toml --out out --jobs 1 --model models.py:Shifted"
    workspace.run_cli(command)
    workspace.run_cli(
        f"{command} --model models.py:Shifted[by=2] --model models.py:Noisy --seeds 2"
    )
    assert len(workspace.read_fits()) == len({row["mae"] for row in workspace.read_rows()}) == 6
