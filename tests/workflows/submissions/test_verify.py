import re
import shutil
import zipfile

import numpy as np
import pytest

import acoubench
from acoubench.simulation.simulator import Simulator
from acoubench.workflows.submissions import archive


def index_rows(board):
    return {(t.key[:-1], row.model.rpartition("/")[2]): row for t in board.tables for row in t.rows}


def test_verified_rows_equal_those_of_the_run_in_separate_tables(
    command, submission, finished_run, results_directory, maze
):
    assert command(f"verify {submission} --dataset {maze} --out board").status == 0
    board = acoubench.build_leaderboard("board")
    assert {table.key.verification for table in board.tables} == {"score-checked"}
    verified, original = index_rows(board), index_rows(finished_run.leaderboard)
    assert len(verified) == 4
    assert verified.keys() == original.keys()
    for key, row in verified.items():
        assert row.scores == pytest.approx(original[key].scores)
        assert "Extra data: a sweep" in row.result.notes
    assert len(acoubench.build_leaderboard("board", results_directory).tables) == 8


def test_submission_omits_the_directories_of_model_files(submission, entries_file):
    with zipfile.ZipFile(submission) as packed:
        assert str(entries_file.parent) not in packed.read("submission.json").decode()


def lower_score(result, arrays, manifest):
    result["scores"]["rmse"] *= 0.999


def sort_errors(result, arrays, manifest):
    result["errors"].sort()


def shift_predictions(result, arrays, manifest):
    arrays["spectra"] += 0.1


def drop_design(result, arrays, manifest):
    arrays.update({name: array[1:] for name, array in arrays.items()})
    del result["errors"][0]


def repeat_design(result, arrays, manifest):
    arrays["rows"][0] = arrays["rows"][1]


def remove_value(result, arrays, manifest):
    arrays["spectra"][0, 0] = np.nan


def scale_designs(result, arrays, manifest):
    arrays["designs"] *= 1.02


def exceed_proposal_limit(result, arrays, manifest):
    result["track"] = "one"
    arrays.update({name: arrays[name][:, :2].copy() for name in ("designs", "claims")})


@pytest.mark.parametrize(
    ("change", "entry", "message"),
    [
        (lower_score, (), "rmse is given as"),
        (sort_errors, (), "cases differ"),
        (shift_predictions, (), "rmse is given as"),
        (drop_design, (), "not the split's 15 test designs"),
        (repeat_design, (), "not the split's 15 test designs"),
        (remove_value, (), "not all finite"),
        (scale_designs, ("nearest-design", "one"), "mae is given as"),
        (drop_design, ("nearest-design", "one"), "not the split's"),
        (exceed_proposal_limit, ("nearest-design", "many"), "shape (5, 1, 4)"),
    ],
)
def test_modified_result_fails(command, modify_submission, maze, tmp_path, change, entry, message):
    verified = command(f"verify {modify_submission(change, *entry)} --dataset {maze} --out board")
    assert (verified.status, message in verified.out) == (1, True), verified.out
    assert not (tmp_path / "board").exists()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"verification": "reproduced"}, "Extra inputs"),
        ({"costs": {"mae": 0.0}}, "costs"),
        ({"model": "clear\x1b[2J"}, "one line of plain text"),
        ({"errors": [float("nan")]}, "finite"),
        ({"dataset_id": "ring-maze-v9"}, "not here"),
        ({"split": "easy"}, "Unknown split"),
        ({"task": "other"}, "Unknown task"),
        ({"task": "code.py:Task"}, "Unknown task"),
        ({"task": "solvers"}, "cannot be verified"),
        ({"options": {"assistant": "tmm"}}, "no options"),
        ({"task": "inverse", "track": "unverified"}, "tracks"),
    ],
)
def test_invalid_field_is_rejected(modify_submission, maze, fields, message):
    with pytest.raises(acoubench.InputError, match=message):
        acoubench.verify(
            modify_submission(lambda result, *_: result.update(fields)), datasets=[maze]
        )


def test_submission_cannot_name_a_dataset_file(modify_submission, maze):
    with pytest.raises(acoubench.InputError, match=r"--dataset FILE\.nc"):
        acoubench.verify(modify_submission(lambda result, *_: result.update(dataset=str(maze))))


def test_submitted_text_is_escaped_and_selects_no_path(modify_submission, maze, tmp_path):
    name = "../../<script>alert(1)</script>"
    changed = modify_submission(lambda result, *_: result.update(model=name, dataset="other"))
    assert acoubench.verify(changed, tmp_path / "board", datasets=[maze])
    board = acoubench.build_leaderboard(tmp_path / "board")
    assert (board.tables[0].dataset, board.tables[0].rows[0].model) == ("maze-150", name)
    assert "<script>alert" not in (board.directory / "index.html").read_text()


def test_entry_is_replaced_only_from_the_same_code_address(
    modify_submission, submission, maze, tmp_path
):
    out = tmp_path / "board"
    acoubench.verify(submission, out, datasets=[maze])
    third_party = modify_submission(
        lambda _, __, manifest: manifest["provenance"].update(code="elsewhere")
    )
    with pytest.raises(acoubench.InputError, match="from another submission"):
        acoubench.verify(third_party, out, datasets=[maze])
    assert len(list(out.rglob("summary.json"))) == 5
    update = modify_submission(
        lambda _, __, manifest: manifest["provenance"].update(commit="def456")
    )
    acoubench.verify(update, out, datasets=[maze])
    assert len(list(out.rglob("summary.json"))) == 4


def test_sizes_are_checked_before_decompression(modify_submission, submission, maze, monkeypatch):
    oversized = modify_submission(lambda _, arrays, __: arrays.update(padding=np.zeros(10**6)))
    with pytest.raises(acoubench.InputError, match="past its limit"):
        acoubench.verify(oversized, datasets=[maze])
    monkeypatch.setattr(archive, "MAX_MANIFEST_BYTES", 100)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(acoubench.InputError, match="past its limit"):
        acoubench.verify(submission, datasets=[maze])


def test_damaged_file_raises_input_error(submission, maze, tmp_path):
    original, random = submission.read_bytes(), np.random.default_rng(0)
    with zipfile.ZipFile(submission) as packed:
        manifest = packed.getinfo("submission.json").header_offset
    damaged = [b"", original[: len(original) // 2]]
    for offset in [*random.integers(200, 900, 3), *(manifest + random.integers(50, 500, 3))]:
        damaged.append(original[:offset] + bytes([original[offset] ^ 255]) + original[offset + 1 :])
    for content in damaged:
        (tmp_path / "damaged.zip").write_bytes(content)
        with pytest.raises(acoubench.InputError, match="is damaged"):
            acoubench.verify(tmp_path / "damaged.zip", datasets=[maze])


def test_submit_selects_models_and_keeps_an_existing_file(
    command, results_directory, maze, tmp_path
):
    assert command(f"submit {results_directory} --model mean").status == 0
    assert len(acoubench.verify("submission.zip", datasets=[maze]).verdicts) == 1
    assert "Did you mean mean" in command(f"submit {results_directory} --model meen").err
    (tmp_path / "mine.zip").write_text("mine")
    assert command(f"submit {results_directory} --out mine.zip").status == 2
    assert (tmp_path / "mine.zip").read_text() == "mine"


def test_assisted_and_named_tracks_are_left_out(command, maze, tmp_path):
    (tmp_path / "suite.toml").write_text(
        'protocol = "quick"\nsplit = "main"\n'
        '[[table]]\nassistant = "tmm"\nmodels = ["solver-only"]\n'
        '[[table]]\ntrack = "tuned by hand"\nmodels = ["mean"]\n'
        '[[table]]\nmodels = ["mean"]'
    )
    assert command(f"run suite.toml --dataset {maze} --out results --jobs 1").status == 0
    packed = command("submit results")
    assert "ranked apart (physics-assisted by tmm)" in packed.err
    assert "ranked apart (tuned by hand)" in packed.err
    assert len(acoubench.verify("submission.zip", datasets=[maze]).verdicts) == 1


def test_dataset_file_cannot_run_an_external_solver(modify_submission, maze, monkeypatch):
    monkeypatch.setattr(type(Simulator("ring-maze", "tmm").solver), "external", True)
    forward = modify_submission(lambda *_: None, "mean")
    assert acoubench.verify(forward, datasets=[maze])
    with pytest.raises(acoubench.InputError, match="runs another program"):
        acoubench.reproduce(forward, datasets=[maze])
    with pytest.raises(acoubench.InputError, match="runs another program"):
        acoubench.verify(
            modify_submission(lambda *_: None, "nearest-design", "one"), datasets=[maze]
        )


@pytest.mark.parametrize("check", [acoubench.verify, acoubench.reproduce])
def test_submission_in_the_output_directory_is_rejected(check, submission, maze, tmp_path):
    (tmp_path / "submissions").mkdir()
    path = shutil.copy(submission, tmp_path / "submissions/summary.json")
    with pytest.raises(acoubench.InputError, match="would overwrite the input"):
        check(path, tmp_path, datasets=[maze])


def test_submit_does_not_overwrite_its_table(submission, maze, tmp_path):
    path = shutil.copy(submission, tmp_path / "table.zip")
    with pytest.raises(acoubench.InputError, match="would overwrite the input"):
        acoubench.submit(path, path, dataset=maze, models=["mine"])


def test_suggested_verify_command_names_the_dataset_file(command, results_directory, maze):
    advice = command(f"submit {results_directory} --model mean").err
    suggested = re.search(r"acoubench (verify .*), with the file of", advice)[1]
    assert command(suggested.replace("FILE.nc", str(maze))).status == 0


def test_submit_selects_an_entry_by_its_class(maze, tmp_path):
    class Zero(acoubench.ForwardModel):
        def fit(self, training):
            self.frequency_count = len(training.problem.frequencies)

        def predict(self, designs):
            return np.zeros((len(designs), self.frequency_count))

    acoubench.run("quick", dataset=maze, split="main", models=[Zero, "mean"], out=tmp_path, jobs=1)
    path = acoubench.submit(tmp_path, tmp_path / "zero.zip", models=Zero)
    verification = acoubench.verify(path, datasets=[maze])
    assert len(verification.verdicts) == 1
    assert repr(verification).startswith(f"Zero on {maze.stem}, split main, seed 0: ok")
