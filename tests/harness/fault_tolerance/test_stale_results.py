"""Runs of the command line and of scripts, after an edit that a model depends on."""

READING_MODEL = """
sys.path.append(os.path.abspath("elsewhere"))

class Reads(Noisy):
    def after_fit(self, training):
        import shared_scale
        self.curve += shared_scale.SCALE * float(Path("shift.txt").read_text())
"""
NOTEBOOK = """
import acoubench
from models import Noisy

class FromCell(Noisy):
    def after_fit(self, training):
        self.curve += {shift}

acoubench.run("suite.toml", models=[FromCell], out="out", jobs=1)
"""


def test_edited_module_or_data_file_reruns_its_model_and_drops_older_seeds(workspace):
    workspace.add_models(READING_MODEL)
    command = "run suite.toml --out out --jobs 1 --model models.py:Reads --model models.py:Noisy"
    workspace.write_file("elsewhere/shared_scale.py", "SCALE = 1")
    workspace.write_file("shift.txt", "1")
    workspace.run_cli(f"{command} --seeds 2")
    errors = []
    for name, text in [("shift.txt", "50"), ("elsewhere/shared_scale.py", "SCALE = 2")]:
        workspace.write_file(name, text)
        stderr = workspace.run_cli(command).stderr
        assert f"changed since the last run: {workspace.directory / name}" in stderr
        assert "reused the stored results of 2 of 4 jobs" in stderr
        (row,) = [row for row in workspace.read_rows() if row["model"] == "models.py:Reads"]
        errors.append(round(float(row["mae"]), -1))
    assert errors == [50, 100]
    assert workspace.read_fits()[4:] == [("Reads", 0)] * 2


def test_class_from_a_notebook_is_rerun_only_after_an_edit(workspace):
    fit_counts = []
    for shift in (1, 1, 50):
        workspace.wait_for_exit(workspace.start_python("-"), stdin=NOTEBOOK.format(shift=shift))
        fit_counts.append(len(workspace.read_fits()))
    assert fit_counts == [1, 1, 2]
    (row,) = workspace.read_rows()
    assert (row["model"], round(float(row["mae"]), -1)) == ("FromCell", 50)
