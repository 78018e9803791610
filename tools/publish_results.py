"""Put the summaries of a run in `results/`, replacing each row as a whole.

python tools/publish_results.py DIR COMMIT

COMMIT is the one whose code the run used.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from acoubench.harness.execution.record import Record
from acoubench.leaderboard import published
from acoubench.leaderboard.cells import strip_directories
from acoubench.leaderboard.grouping import group_tables
from acoubench.records.schema import Example
from acoubench.records.summaries import read_summaries
from acoubench.tasks.scoring import round_values
from acoubench.workflows.leaderboard.overlays import read_overlays


def publish_summaries(run: Path, commit: str, directory: Path) -> int:
    """Return the number of summaries written."""
    summaries, read_errors = read_summaries([run])
    if errors := read_errors + [f"{s.record.path} failed." for s in summaries if s.record.failed]:
        sys.exit("\n".join([*errors, "Nothing was published."]))
    tables = group_tables(summaries + published.read_published_summaries(summaries)[0])
    rows = [(table, row) for table in tables for row in table.rows if not row.published]
    for table, row in rows:
        paths = [
            directory / published.get_summary_path(table.key, row.model, j.seed) for j in row.jobs
        ]
        shutil.rmtree(paths[0].parents[1], ignore_errors=True)
        for job, path in zip(row.jobs, paths, strict=True):
            record = _strip_record(Record.load(job.record.path), is_first_seed=job is row.jobs[0])
            record.provenance["commit"] = commit
            if examples := record.result.get("examples"):
                examples += map(_serialize_overlay, read_overlays(table, row))
            path.parent.mkdir(parents=True)
            path.write_bytes(record.to_json())
    return sum(len(row.jobs) for _, row in rows)


def _strip_record(record: Record, is_first_seed: bool) -> Record:
    """Drop local paths, the curves that no page shows, and all spectra of third-party datasets."""
    result = record.result
    data = result.get("data", {})
    data |= {key: strip_directories(data[key]) for key in ("structure", "solver") if data.get(key)}
    if not (is_first_seed and data.get("structure")):
        result.pop("examples", None)
    if not is_first_seed:
        result.get("fit", {}).pop("sensitivity", None)
        data.pop("frequencies", None)
    return replace(record, files={}, observed_inputs={}, dependency_digest="")


def _serialize_overlay(overlay: Example) -> dict[str, Any]:
    return overlay.to_json_values() | {"predicted": round_values(overlay.predicted)}


if __name__ == "__main__":
    run, commit = sys.argv[1:]
    print(f"Published {publish_summaries(Path(run), commit, published.RESULTS_ROOT)} summaries.")
