"""Writing checked results as summaries. No other module sets a verification mark."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from acoubench.harness.errors import InputError
from acoubench.harness.execution.record import Record
from acoubench.harness.files import atomic, prepare_output_directory
from acoubench.leaderboard.published import SUBMISSIONS_DIRECTORY_NAME, get_summary_path
from acoubench.records.schema import Environment, Subject
from acoubench.records.summaries import REPRODUCED, SUMMARY_FILE_NAME, TableKey
from acoubench.tasks.scoring import COSTS, add_scores

from .manifest import Provenance
from .rescoring import RescoredResult


def publish_results(
    results: Sequence[RescoredResult], provenance: Provenance, mark: str, key: str, out: Path
) -> None:
    """Write summaries in `out`. Each replaces the same entry's from the same code address.

    Args:
        mark: `SCORE_CHECKED` or `REPRODUCED`.
        key: The digest of the submission file.
    """
    directory = prepare_output_directory(out / SUBMISSIONS_DIRECTORY_NAME)
    records = [_create_record(result, provenance, mark, key, directory) for result in results]
    row_directories = {record.path.parents[1] for record in records}
    existing = [
        Record.load(path) for row in row_directories for path in row.glob(f"*/{SUMMARY_FILE_NAME}")
    ]
    for record in existing:
        address = record.provenance["submitter"]["code"]
        if record.key != key and (not address or address != provenance.code):
            raise InputError(
                f"{out} has {record.subject['model']} from another submission, whose code is "
                f"{address or 'not given'}. Rename the entry, or remove {record.path.parents[1]}."
            )
    # Verifying a submission again does not remove its mark `reproduced`.
    reproduced = {
        record.path
        for record in existing
        if record.key == key and record.subject["verification"] == REPRODUCED
    }
    for record in records:
        if mark == REPRODUCED or record.path not in reproduced:
            with atomic(record.path) as temporary:
                temporary.write_bytes(record.to_json())
    superseded = {record.path for record in existing} - {record.path for record in records}
    for path in superseded - reproduced:
        path.unlink()


def _create_record(
    rescored: RescoredResult, provenance: Provenance, mark: str, key: str, directory: Path
) -> Record:
    claim = rescored.claim
    subject = Subject(
        **claim.model_dump(
            include={"task", "dataset", "dataset_id", "split", "protocol", "model", "seed"}
        ),
        track=rescored.track_title,
        code=" at ".join(filter(None, [provenance.code, provenance.commit])) or "not given",
        verification=mark,
    )
    result = rescored.recomputed.model_copy(deep=True)
    add_scores(result, {COSTS[name]: cost for name, cost in claim.costs.items()})
    result.ran_on = Environment(**dict(claim.ran_on))
    declared = {"Extra data": provenance.extra_data, "Extra solver use": provenance.solver_use}
    result.notes += [f"{kind}: {text}" for kind, text in declared.items() if text]
    return Record(
        directory / get_summary_path(TableKey.from_subject(subject), claim.model, claim.seed),
        key,
        "ok",
        subject=subject.to_json_values(),
        result=result.to_json_values(),
        provenance={
            "finished": datetime.now(UTC).isoformat(),
            "submitter": provenance.model_dump(),
        },
    )
