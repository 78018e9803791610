import numpy as np
import pytest

import acoubench
from acoubench.harness.execution.executor import Resources
from acoubench.leaderboard.notes import list_row_notes
from acoubench.workflows.submissions.holdout import add_fresh_designs, compute_least_credible_error


def test_valid_entries_are_marked_reproduced_and_verify_keeps_the_mark(
    submission, maze, entries_file, tmp_path
):
    assert acoubench.verify(submission, tmp_path, datasets=[maze])
    checked = acoubench.build_leaderboard(tmp_path)
    options = {"models": [f"{entries_file}:Nearest"], "designs": 40, "seed": 5, "jobs": 1}
    outcome = acoubench.reproduce(submission, tmp_path, datasets=[maze], **options)
    assert outcome, str(outcome)
    assert acoubench.verify(submission, tmp_path, datasets=[maze])
    reproduced = acoubench.build_leaderboard(tmp_path)
    for before, after in zip(checked.tables, reproduced.tables, strict=True):
        assert after.key == before.key._replace(verification="")
        assert after.rows[0].verification == "reproduced"
        assert sum("reproduced" in note for note in list_row_notes(after.rows[0])) == 1
        assert after.rows[0].scores["mae"] == pytest.approx(before.rows[0].scores["mae"])


def test_copied_labels_pass_verify_and_fail_reproduce(
    command, maze, entries_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("PUBLIC_DATASET", str(maze))
    model = f"{entries_file}:Copier"
    acoubench.run("quick", dataset=maze, models=[model], split="main", out="results", jobs=1)
    acoubench.submit("results")
    assert acoubench.verify("submission.zip", datasets=[maze])
    options = f"--dataset {maze} --model {model} --designs 30 --seed 0 --jobs 1 --out board"
    outcome = command(f"reproduce submission.zip {options}")
    assert (outcome.status, "mae 0 dB claimed" in outcome.out) == (1, True)
    assert not list(tmp_path.glob("board/**/summary.json"))


@pytest.mark.parametrize("model", ["{}:Nearest", "tandem[decoder={}:Nearest]"])
def test_submission_never_selects_a_file_to_run(modify_submission, maze, tmp_path, model):
    code = tmp_path / "code.py"
    code.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    changed = modify_submission(lambda result, *_: result.update(model=model.format(code)))
    assert acoubench.verify(changed, datasets=[maze])
    with pytest.raises(acoubench.InputError, match="names a file"):
        acoubench.reproduce(changed, datasets=[maze])
    assert not (tmp_path / "ran").exists()


def test_fresh_designs_are_new_and_distributed_as_the_split(maze):
    dataset = acoubench.load_dataset(maze)
    rows = dataset.rows("extrapolation", "test")
    # The dataset's own seed, which would draw its own designs again.
    extended = add_fresh_designs(dataset, "extrapolation", rows, 40, 1, Resources())
    assert len(np.unique(extended.designs, axis=0)) == len(dataset) + 40
    radius = np.abs(dataset.space.to_unit(extended.designs) - 0.5).max(axis=1)
    assert radius[len(dataset) :].mean() == pytest.approx(radius[rows].mean(), abs=0.01)


def test_criterion_passes_valid_claims_and_an_outlier_does_not_lower_it():
    random = np.random.default_rng(0)
    fresh = random.lognormal(0, 0.7, 200)
    bound = compute_least_credible_error(fresh, 100)
    valid = random.lognormal(0, 0.7, (1000, 100)).mean(axis=1)
    assert (valid >= bound).mean() > 0.995
    assert (valid / 2 < bound).mean() > 0.99
    assert compute_least_credible_error(np.append(fresh[:-1], 1e30), 100) >= bound
