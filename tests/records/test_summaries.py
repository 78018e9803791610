import json
from dataclasses import replace
from pathlib import Path

import pytest

from acoubench import InputError
from acoubench.harness.execution.record import Record
from acoubench.records.summaries import Summary

RESULTS = Path(__file__).parents[2] / "results"
RECORD = Record(
    Path("summary.json"), "", "ok", subject={"model": "m", "seed": 0}, result={"errors": [1, 2]}
)


@pytest.mark.parametrize("task", ["forward", "inverse", "compact", "solvers"])
def test_published_summary_keeps_its_keys_and_gains_the_primary_score(task):
    records = map(Record.load, sorted(RESULTS.glob(f"{task}/ring-maze*/**/seed-0/summary.json")))
    record = next(record for record in records if record.status == "ok")
    summary = Summary.from_record(record)
    primary = {"name": "mae", "unit": "dB", "higher_is_better": False}
    result = json.loads(json.dumps(summary.result.to_json_values()))
    assert result == record.result | {"primary": primary}
    assert summary.subject.to_json_values() == record.subject


def test_stored_primary_score_and_unknown_keys_are_preserved():
    result = {"errors": [1], "primary": {"name": "gain", "higher_is_better": True}, "later": [3]}
    summary = Summary.from_record(replace(RECORD, result=result))
    assert summary.result.primary.higher_is_better
    assert summary.result.to_json_values() == result


@pytest.mark.parametrize(
    ("change", "location"),
    [
        ({"subject": {"seed": 0}}, "model"),
        ({"result": {}}, "errors"),
        ({"result": {"errors": [1, None]}}, "errors"),
        ({"result": {"errors": {"a": 1}}}, "errors"),
        ({"result": {"errors": [1], "scores": {"mae": "low"}}}, "scores.mae"),
    ],
)
def test_invalid_summary_is_rejected_with_the_key(change, location):
    with pytest.raises(InputError, match=rf"not the summary of a job \({location}"):
        Summary.from_record(replace(RECORD, **change))


@pytest.mark.parametrize(
    "optional_keys",
    [
        {"grid": {"row": 1, "column": 2.5}},
        {"ran_on": {"hardware": None, "device": None}},
        {"bands": {}, "grid": {}, "fit": {}, "data": {"response": None, "unit": None}},
        {"fit": {"parameters": {"k": 3}, "steps": "adaptive", "history": {"loss": [2, 1]}}},
    ],
    ids=str,
)
def test_optional_keys_that_release_0_2_accepted_do_not_invalidate_a_summary(optional_keys):
    result = {"errors": [1, 3], "scores": {"mae": 2}} | optional_keys
    summary = Summary.from_record(replace(RECORD, result=result))
    assert (summary.result.primary.name, summary.scores) == ("mae", {"mae": 2})
