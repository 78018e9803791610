"""The contents of an entry's page."""

import shlex
from collections.abc import Mapping
from typing import Any

from acoubench.harness.errors import InputError
from acoubench.harness.files import slugify
from acoubench.harness.spec import Spec
from acoubench.leaderboard.cells import (
    format_number,
    format_toml_lines,
    format_value,
    strip_directories,
    to_single_line,
)
from acoubench.leaderboard.table import RankingTable, Row
from acoubench.records.summaries import REPRODUCED, Summary

from .navigation import has_registered_dataset
from .resources import Descriptions


def get_description(table: RankingTable, row: Row, descriptions: Descriptions) -> str:
    """A submission has none, because it may have the name of an unrelated installed entry."""
    kind = "solver" if table.key.task == "solvers" else "model"
    return "" if row.verification else descriptions.get((kind, _parse_spec(row).name), "")


def get_options(row: Row) -> dict[str, str]:
    return dict(_parse_spec(row).options)


def format_fit_report(row: Row) -> dict[str, str]:
    """Return the scalar values of the first seed's fit report."""
    report = row.result.fit.to_json_values() if row.result.fit else {}
    scalars = {
        name: value for name, value in report.items() if isinstance(value, int | float | str)
    }
    return {name: format_value(value) for name, value in scalars.items() if name not in row.scores}


def format_provenance(table: RankingTable, row: Row) -> dict[str, str]:
    newest = max(row.jobs, key=lambda job: job.finished)
    ran_on: dict[str, Any] = {**newest.record.provenance, **row.result.ran_on.to_json_values()}
    fields = {
        "Dataset": table.key.dataset_id,
        "Labelled by": strip_directories(table.data.solver or ""),
        "Seeds": ", ".join(
            f"{job.seed} ({_format_primary_score(job) if job.ok else job.record.status})"
            for job in row.jobs
        ),
        "Verification": row.verification,
        "Finished": newest.finished[:16].replace("T", " at ") + " UTC" * bool(newest.finished),
        "Hardware": "; ".join(row.machines),
        "Concurrent jobs": ran_on.get("concurrent_jobs"),
        "Versions": _format_pairs(ran_on.get("versions") or {}),
        "Commit": newest.record.provenance.get("commit"),
        "Code" if row.verification else "Code digest": newest.subject.code,
    }
    return {name: to_single_line(value) for name, value in fields.items() if value}


def format_repeat_command(table: RankingTable, row: Row) -> str:
    """Return shell commands that write a suite of this entry alone, and run it."""
    key, table_keys = table.key, row.jobs[0].subject.table
    if row.verification == REPRODUCED:
        return "acoubench reproduce SUBMISSION --model MODEL  # this entry's file, and its code"
    if row.verification:
        return "acoubench verify SUBMISSION  # the file that this entry was submitted in"
    settings = {
        "task": key.task,
        "dataset": table.dataset if has_registered_dataset(table) else f"{table.dataset}.nc",
        "split": key.split,
        "protocol": key.protocol,
        **(table_keys or {}),
        "seeds": row.jobs[-1].seed + 1,
        "models": [row.model],
    }
    lines = format_toml_lines({name: value for name, value in settings.items() if value != ""})
    quoted = " \\\n  ".join(shlex.quote(to_single_line(line)) for line in lines)
    suite = f"repeat-{slugify(row.model)}.toml"
    return f"printf '%s\\n' {quoted} > {suite}\nacoubench run {suite}"


def _format_primary_score(job: Summary) -> str:
    return f"{job.result.primary.name} {format_number(job.result.case_scores.mean())}"


def _parse_spec(row: Row) -> Spec:
    try:
        return Spec.parse(row.model)
    except InputError:  # a submitted entry may have any name
        return Spec(row.model)


def _format_pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {format_value(value)}" for name, value in values.items())
