import json
import runpy
import shutil
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import acoubench
from acoubench.harness.execution.record import Record

TOOL = Path(__file__).parents[2] / "tools/verify_submissions.py"
find_violations = runpy.run_path(str(TOOL))["find_violations"]

SUITE = """
dataset = "ring-maze"
protocol = "quick"

[[table]]
seeds = 2
models = ["mean"]

[[table]]
task = "inverse"
targets = 1
tracks = ["one"]
models = ["nearest-design"]
"""


@pytest.fixture(scope="module")
def states(tmp_path_factory):
    """A checkout before a submission, with it, and after a maintainer has reproduced it."""
    directory = tmp_path_factory.mktemp("checkouts")
    (directory / "suite.toml").write_text(SUITE)
    run = acoubench.run(directory / "suite.toml", out=directory / "run", jobs=1)
    (directory / "empty/results/forward").mkdir(parents=True)
    shutil.copy(run.rows[0].path, directory / "empty/results/forward")

    submitted = shutil.copytree(directory / "empty", directory / "submitted")
    for model in ("mean", "nearest-design"):
        archive = submitted / f"submissions/{model}.zip"
        acoubench.submit(
            directory / "run", archive, models=[model], code="https://example.org/code"
        )
        assert acoubench.verify(archive, submitted / "results")

    reproduced = shutil.copytree(submitted, directory / "reproduced")
    archive = reproduced / "submissions/mean.zip"
    assert acoubench.reproduce(archive, reproduced / "results", designs=30, seed=0, jobs=1)
    return directory


@pytest.fixture
def copy_checkout(states, tmp_path):
    """A copy of one state, to change. Only one test needs to solve the inverse entry's design."""

    def copy(state):
        ignore = shutil.ignore_patterns("inverse", "nearest-design.zip")
        return shutil.copytree(states / state, tmp_path / state, ignore=ignore)

    return copy


def find_summary(checkout, seed=0):
    (path,) = checkout.glob(f"results/submissions/forward/**/seed-{seed}/summary.json")
    return path


def edit_record(path, change):
    """Change a record, and give it the right checksum again."""
    record = Record.load(path)
    change(record)
    path.write_bytes(record.to_json())


def get_only_violation(violations):
    (violation,) = violations
    return violation


def test_each_valid_state_passes(states):
    assert find_violations(states / "empty") == []
    assert find_violations(states / "submitted", base=states / "empty") == []
    assert find_violations(states / "reproduced") == []
    assert find_violations(states / "reproduced", base=states / "reproduced") == []


def test_withdrawal_passes(states):
    assert find_violations(states / "empty", base=states / "reproduced") == []


def test_rounding_difference_passes(copy_checkout):
    checkout = copy_checkout("submitted")
    edit_record(
        find_summary(checkout),
        lambda r: r.result["scores"].update(mae=r.result["scores"]["mae"] + 1e-6),
    )
    assert find_violations(checkout) == []


@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("scores", lambda r: r.result["scores"].update(mae=0.999 * r.result["scores"]["mae"])),
        ("scores", lambda r: r.result["scores"].update(fit_seconds=1e3)),
        ("scores", lambda r: r.result["scores"].update(invented=1.0)),
        ("errors", lambda r: r.result["errors"].reverse()),
        ("errors", lambda r: r.result["errors"].pop()),
        ("examples", lambda r: r.result["examples"][0].update(predicted=[0.0] * 321)),
        ("notes", lambda r: r.result["notes"].append("Reproduced.")),
        ("fit", lambda r: r.result.update(fit={"steps": 1})),
        ("subject", lambda r: r.subject.pop("verification")),
        ("subject", lambda r: r.subject.update(protocol="standard")),
        ("provenance", lambda r: r.provenance["submitter"].update(code="https://example.org/b")),
        ("provenance", lambda r: r.provenance.update(finished="9999-01-01T00:00:00+00:00")),
    ],
)
def test_summary_that_differs_from_its_submission_fails(copy_checkout, part, change):
    checkout = copy_checkout("submitted")
    edit_record(find_summary(checkout), change)
    assert get_only_violation(find_violations(checkout)).endswith(
        f"differs from its submission in: {part}."
    )


def test_missing_or_added_seed_fails(copy_checkout):
    checkout = copy_checkout("submitted")
    seed = find_summary(checkout, 1).parent
    seed.rename(seed.with_name("seed-2"))
    missing, added = find_violations(checkout)
    assert "is missing" in missing
    assert "is not among its submission's results" in added


@pytest.mark.parametrize("state", ["submitted", "reproduced"])
def test_summary_without_its_submission_fails(copy_checkout, state):
    checkout = copy_checkout(state)
    (checkout / "submissions/mean.zip").unlink()
    assert "comes from no file" in get_only_violation(find_violations(checkout))


def test_false_submission_fails(copy_checkout):
    checkout = copy_checkout("submitted")
    with zipfile.ZipFile(checkout / "submissions/mean.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["submission.json"])
    manifest["results"][0]["scores"]["mae"] = 0.01
    with zipfile.ZipFile(checkout / "submissions/mean.zip", "w") as archive:
        for name, content in (members | {"submission.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    assert "mae is given as 0.01" in get_only_violation(find_violations(checkout))


def test_two_submissions_of_one_row_fail(copy_checkout):
    checkout = copy_checkout("submitted")
    shutil.copy(checkout / "submissions/mean.zip", checkout / "submissions/other.zip")
    assert "both hold" in get_only_violation(find_violations(checkout))


def test_only_a_maintainer_adds_or_changes_a_reproduced_row(states, copy_checkout):
    checkout = copy_checkout("reproduced")
    assert "only a maintainer" in get_only_violation(
        find_violations(checkout, base=states / "submitted")
    )
    edit_record(find_summary(checkout), lambda record: record.result["scores"].update(peak_f1=1.0))
    assert "only a maintainer" in get_only_violation(
        find_violations(checkout, base=states / "reproduced")
    )


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("not a refit", lambda r: r.subject.update(model="resonance-net")),
        ("not a refit", lambda r: r.subject.update(verification="score-checked")),
        ("not scored on", lambda r: r.result["errors"].pop()),
        ("not the mean", lambda r: r.result["scores"].update(mae=0.01)),
    ],
)
def test_refit_must_match_its_submission(copy_checkout, message, change):
    checkout = copy_checkout("reproduced")
    edit_record(find_summary(checkout), change)
    assert message in get_only_violation(find_violations(checkout))


def test_refit_must_have_every_seed(copy_checkout):
    checkout = copy_checkout("reproduced")
    find_summary(checkout, 1).unlink()
    assert "each seed from 0 to 1" in get_only_violation(find_violations(checkout))


def test_new_submission_does_not_inherit_the_mark(states, copy_checkout):
    checkout = copy_checkout("reproduced")
    acoubench.submit(
        states / "run", checkout / "submissions/mean.zip", models=["mean"], commit="new"
    )
    assert ["not a refit" in violation for violation in find_violations(checkout)] == [True, True]


def test_table_of_predictions_cannot_be_marked_reproduced(copy_checkout, tmp_path):
    checkout = copy_checkout("empty")
    np.save(tmp_path / "table.npy", np.ones((100, 321)))
    archive = checkout / "submissions/table.zip"
    acoubench.submit(tmp_path / "table.npy", archive, dataset="ring-maze", models=["ones"])
    acoubench.verify(archive, checkout / "results")
    assert find_violations(checkout) == []
    edit_record(
        find_summary(checkout), lambda record: record.subject.update(verification="reproduced")
    )
    assert "cannot be reproduced" in get_only_violation(find_violations(checkout))


def test_third_party_cannot_change_the_published_results(states, copy_checkout):
    checkout = copy_checkout("empty")
    path = checkout / "results/forward/summary.json"
    record = Record.load(path)
    path.write_bytes(replace(record, subject=record.subject | {"model": "other"}).to_json())
    assert "project's own results" in get_only_violation(
        find_violations(checkout, base=states / "empty")
    )
    path.rename(checkout / "results/summary.json")
    assert len(find_violations(checkout, base=states / "empty")) == 2


@pytest.mark.parametrize(
    ("message", "change"),
    [
        ("not a summary", lambda checkout: find_summary(checkout).with_name("model.py").touch()),
        ("not submissions/NAME.zip", lambda checkout: (checkout / "submissions/model.py").touch()),
        (
            "is a link",
            lambda checkout: (checkout / "results/more").symlink_to(checkout / "submissions"),
        ),
        ("is damaged", lambda checkout: find_summary(checkout).write_text("{}")),
        ("is damaged", lambda checkout: (checkout / "submissions/mean.zip").write_text("text")),
        ("Commit results", lambda checkout: (checkout / "results/submissions/.acoubench").unlink()),
    ],
)
def test_unexpected_files_fail(copy_checkout, message, change):
    checkout = copy_checkout("submitted")
    change(checkout)
    assert message in get_only_violation(find_violations(checkout))


@pytest.mark.parametrize(("base", "status"), [("reproduced", 0), ("empty", 1), ("nowhere", 2)])
def test_exit_status_reports_the_outcome(states, copy_checkout, base, status):
    line = [sys.executable, TOOL, copy_checkout("reproduced"), "--base", states / base]
    assert subprocess.run(line, capture_output=True).returncode == status
