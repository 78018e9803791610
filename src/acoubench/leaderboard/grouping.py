"""Grouping summaries into rows and tables."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from acoubench.records.summaries import Summary, TableKey

from .ranking import compute_standings
from .table import Column, RankingTable, Row


def group_tables(summaries: Iterable[Summary]) -> list[RankingTable]:
    grouped: dict[TableKey, list[Summary]] = defaultdict(list)
    for summary in sorted(summaries, key=lambda summary: summary.finished):
        grouped[summary.table].append(summary)
    return sorted((_make_table(key, jobs) for key, jobs in grouped.items()), key=_get_sort_key)


def _make_table(key: TableKey, oldest_first: list[Summary]) -> RankingTable:
    primary = next((_get_primary(job) for job in reversed(oldest_first) if job.ok), Column(""))
    # An edit to a task may have replaced its primary score since some of the jobs ran.
    comparable = [job for job in oldest_first if not job.ok or _has_primary(job, primary)]
    outdated_models = {job.model for job in oldest_first} - {job.model for job in comparable}
    by_model = _group_by_model(comparable)
    current_jobs = {model: _select_current_jobs(jobs) for model, jobs in by_model.items()}
    standings = compute_standings(
        {
            model: case_scores
            for model, jobs in current_jobs.items()
            if (case_scores := [job.result.case_scores for job in jobs if job.ok])
        },
        primary.higher_is_better,
    )
    rows = [
        Row(
            model,
            jobs,
            standings.get(model),
            sorted({job.seed for job in by_model[model]} - {job.seed for job in jobs}),
        )
        for model, jobs in current_jobs.items()
    ]
    sign = -1 if primary.higher_is_better else 1
    rows.sort(key=lambda row: (sign * row.standing.score if row.standing else math.inf, row.model))
    subjects = [job.subject for job in reversed(oldest_first)]
    baseline = next((subject.baseline for subject in subjects if subject.baseline), None)
    dataset = subjects[0].dataset or key.dataset_id
    return RankingTable(key, dataset, baseline, primary, rows, sorted(outdated_models))


def _get_primary(job: Summary) -> Column:
    primary = job.result.primary
    return Column(primary.name, primary.unit, primary.higher_is_better)


def _has_primary(job: Summary, primary: Column) -> bool:
    stored = job.result.primary
    return (stored.name, stored.higher_is_better) == (primary.name, primary.higher_is_better)


def _group_by_model(jobs: list[Summary]) -> dict[str, list[Summary]]:
    by_model = defaultdict(list)
    local_models = {job.model for job in jobs if not job.verification}
    for job in jobs:
        # A submission may have any name, and must not take another entry's row.
        is_name_taken = job.verification and job.model in local_models
        by_model[f"{job.model} ({job.verification})" if is_name_taken else job.model].append(job)
    return by_model


def _select_current_jobs(oldest_first: list[Summary]) -> list[Summary]:
    """Return the newest job of each seed, among those with the newest code and inputs."""
    code = oldest_first[-1].subject.code
    by_seed: dict[int, Summary] = {}
    # Seeds may use different files, but not different versions of one.
    states: dict[str, str] = {}
    for job in reversed(oldest_first):
        observed = job.record.observed_inputs
        is_consistent = all(states.get(name, state) == state for name, state in observed.items())
        if job.subject.code == code and is_consistent:
            by_seed.setdefault(job.seed, job)
            states |= observed
    return [by_seed[seed] for seed in sorted(by_seed)]


def _get_sort_key(table: RankingTable) -> list[str]:
    task, track, dataset_id, split, protocol, verification = table.key
    texts = [table.dataset, dataset_id, task, track, "" if split == "main" else split, protocol]
    # Padded, so that train-50 comes before train-100.
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(12), text) for text in texts]
    return [*padded, verification]
