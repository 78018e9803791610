import json

FAILING_MODELS = """
class Raises(Noisy):
    def after_fit(self, training):
        raise ZeroDivisionError("in the last layer")

class Segfaults(Noisy):
    def after_fit(self, training):
        ctypes.string_at(0)

class ExitsWithoutCleanup(Noisy):
    def after_fit(self, training):
        os._exit(0)

class Exits(Noisy):
    def after_fit(self, training):
        sys.exit()

class ExceedsMemory(Noisy):
    def after_fit(self, training):
        self.block = b"x" * 300 * 2**20
        time.sleep(1000)

class NotANumber(Noisy):
    def after_fit(self, training):
        self.curve[3] = np.nan

class WrongShape(Noisy):
    def predict(self, designs):
        return self.curve

class Prints(Noisy):
    def after_fit(self, training):
        print("epoch 1")
        os.write(1, b"epoch 2")
"""
EXPECTED_ERRORS = {
    "models.py:Raises": "ZeroDivisionError: in the last layer",
    "models.py:Segfaults": "Segmentation fault",
    "models.py:ExitsWithoutCleanup": "The worker process died (exit status 0)",
    "models.py:Exits": "SystemExit",
    "models.py:ExceedsMemory": "Exceeded the memory limit of 300 MB",
    "models.py:NotANumber": "NaN",
    "models.py:WrongShape": "the shape (30,)",
    "crashing/model.py:Model": "The worker process died (exit status 3)",
    "unfinished/model.py:Model": "SyntaxError",
}


def format_model_options(models):
    return " ".join(f"--model {model}" for model in models)


def read_errors(workspace):
    paths = (workspace.directory / "out").rglob("summary.json")
    records = [json.loads(path.read_text())["record"] for path in paths]
    return {record["subject"]["model"]: record["error"] for record in records}


def test_each_failure_becomes_a_row_with_its_cause_and_other_models_finish(workspace):
    workspace.add_models(FAILING_MODELS)
    workspace.write_file("crashing/model.py", "import os; os._exit(3)")
    workspace.write_file("unfinished/model.py", "class Model(")
    models = [*EXPECTED_ERRORS, "models.py:Prints"]
    completed = workspace.run_cli(
        f"run suite.toml --out out --memory 300 --jobs 2 {format_model_options(models)}", status=1
    )

    statuses = {row["model"]: row["status"] for row in workspace.read_rows()}
    assert statuses == dict.fromkeys(EXPECTED_ERRORS, "failed") | {"models.py:Prints": "ok"}
    for model, cause in EXPECTED_ERRORS.items():
        assert cause in read_errors(workspace)[model]
        assert cause in completed.stderr
    assert "epoch" not in completed.stdout
    assert "epoch 1\nepoch 2" in completed.stderr


def test_timeout_applies_in_native_code_and_at_import(workspace):
    workspace.write_file("hanging/model.py", "import time; time.sleep(1000)")
    models = ["models.py:HoldsGil", "hanging/model.py:Model"]
    workspace.run_cli(
        f"run suite.toml --out out --timeout 0.5 --jobs 2 {format_model_options(models)}", status=1
    )
    assert {row["model"]: row["status"] for row in workspace.read_rows()} == dict.fromkeys(
        models, "timeout"
    )
    assert set(read_errors(workspace).values()) == {"Ran past the timeout of 0.5 s"}
