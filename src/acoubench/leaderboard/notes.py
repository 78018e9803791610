"""The conditions, warnings and caveats that accompany a table."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .cells import format_number, strip_directories
from .ranking import MIN_CASE_COUNT
from .table import Column, RankingTable, Row

TASKS_SCORED_PER_DESIGN = ("forward", "inverse", "compact", "solvers")
SMALL_IMPROVEMENT_FRACTION = 0.10
DEFAULT_BANDWIDTH_LEVELS = (10, 20)
BOOTSTRAP_METHOD = (
    "Intervals come from a paired bootstrap over test cases and seeds, and a rank is one plus the "
    "number of entries that are significantly better."
)
UNORDERED_RANKS = (
    "A rank counts only the entries that are significantly better, so a row may outrank the one "
    "above it."
)
GRID_TITLE = "Solved error, with the surrogate's own claim in brackets"
CAVEATS = {
    "peak_frequency_error": (
        "peak_frequency_error mostly measures which of several near-equal peaks is highest on the "
        "grid. It is kept for comparison with papers; judge peaks by peak_f1."
    ),
    "tl_max_error": (
        "Without losses, tl_max_error measures how near a sample falls to an exact zero of "
        "transmission."
    ),
}
SCORE_CHECKED = (
    "These scores were recomputed from submitted predictions. The test labels are public, and "
    "the models were not run again."
)


def format_order(table: RankingTable) -> str:
    if not table.ranked:
        return ""
    direction = "highest" if table.primary.higher_is_better else "lowest"
    return f"Entries are ordered by {table.primary.name}, {direction} first."


def format_method(table: RankingTable) -> str:
    return f"{format_order(table)} {BOOTSTRAP_METHOD}".lstrip()


def format_conditions(table: RankingTable) -> str:
    """Describe the split, the protocol, the numbers of cases and seeds, and the label error."""
    parts = [f"Split {table.key.split}", f"{table.key.protocol} protocol"]
    if not table.ranked:
        return f"{', '.join(parts)}."
    case_count = len(table.ranked[0].succeeded[0].result.case_scores)
    seeds = sorted({len(row.succeeded) for row in table.ranked})
    error, unit = table.data.label_error, table.data.unit
    label_error = "unknown" if error is None else f"{error:g} {unit}".strip()
    is_per_design = table.key.task in TASKS_SCORED_PER_DESIGN
    case_label = ("design" if is_per_design else "case") + "s" * (case_count != 1)
    if table.key.task == "solvers":  # nothing is fitted, so no split, protocol or seed matters
        reference = strip_directories(str(table.data.solver))
        return (
            f"{case_count:,} {case_label}, against {reference}, whose own error is {label_error}."
        )
    parts.append(f"{case_count:,} test {case_label}")
    parts.append(f"{seeds[0]} to " * (len(seeds) > 1) + f"{seeds[-1]} seed{'s' * (seeds[-1] > 1)}")
    return f"{', '.join(parts)}. The labels' own error is {label_error}."


def list_warnings(
    table: RankingTable, columns: Sequence[Column], failures: bool = True
) -> list[str]:
    """Return the warnings on these results. Missing scores are explained only for `columns`.

    Args:
        failures: Whether to say why a row has no score.
    """
    shared, by_model = _partition_notes(table, columns)
    notes = [*_iterate_baseline_notes(table), *(f"Every entry: {note}" for note in shared)]
    for row in table.rows if failures else table.ranked:
        notes += [
            f"{'* ' if row.standing else ''}{row.model}: {note}" for note in by_model[row.model]
        ]
    levels = table.data.tolerances.bandwidth_levels
    has_bandwidth = any(column.name == "bw10_error" for column in columns)
    if has_bandwidth and levels != DEFAULT_BANDWIDTH_LEVELS:
        low, high = levels
        notes.append(f"Here bw10_error and bw20_error are taken above {low:g} and {high:g}.")
    if len(table.machines) > 1 and any(column.is_timing for column in table.columns):
        notes.append(f"Do not compare timings across hardware: {'; '.join(table.machines)}.")
    if any(row.standing and not row.standing.interval for row in table.rows):
        notes.append(f"Under {MIN_CASE_COUNT} cases give no intervals: ranks are a plain order.")
    if (ranks := [row.standing.rank for row in table.rows if row.standing]) != sorted(ranks):
        notes.append(UNORDERED_RANKS)
    if table.outdated_models:
        models = ", ".join(table.outdated_models)
        notes.append(f"Left out {models}, run before the task ranked by {table.primary.name}.")
    if table.key.verification:
        notes.append(SCORE_CHECKED)
    if any(row.published for row in table.rows):
        local_models = ", ".join(row.model for row in table.rows if not row.published)
        notes.append(f"Yours: {local_models}. The other rows are published results.")
    return notes


def list_caveats(columns: Sequence[Column]) -> list[str]:
    return [CAVEATS[column.name] for column in columns if column.name in CAVEATS]


def list_row_notes(row: Row) -> list[str]:
    """Return the row's failures, its excluded seeds, and the notes of its summaries."""
    notes, failures = [], defaultdict(list)
    for job in row.jobs:
        if not job.ok:
            failures[job.record.status, job.record.error].append(job.seed)
    for (status, cause), seeds in failures.items():
        seed_text = f" on {_format_seeds(seeds)} ({len(seeds)} of {len(row.jobs)} jobs)"
        notes.append(f"{status}{seed_text if len(seeds) < len(row.jobs) else ''}: {cause}")
    if row.outdated_seeds:
        notes.append(f"Left out {_format_seeds(row.outdated_seeds)}, run on older code.")
    # Notes that differ only in their numbers are listed once.
    reported_notes = {
        re.sub(r"\b\d[\d.,]*", "", note): note for job in row.succeeded for note in job.result.notes
    }
    return notes + list(reported_notes.values())


def get_flagged_models(table: RankingTable, columns: Sequence[Column]) -> set[str]:
    """Return the ranked entries that have a note which not all entries share."""
    _, by_model = _partition_notes(table, columns)
    return {row.model for row in table.ranked if by_model[row.model]}


def _partition_notes(
    table: RankingTable, columns: Sequence[Column]
) -> tuple[list[str], dict[str, list[str]]]:
    """Return the notes that every ranked entry has, and the others by entry."""
    names = {column.name for column in columns}

    def is_relevant(note: str) -> bool:
        match = re.match(r"(\S+) does not apply", note)
        return not match or match[1] in names

    notes = {row.model: list(filter(is_relevant, list_row_notes(row))) for row in table.rows}
    ranked = [set(notes[row.model]) for row in table.ranked]
    shared = set.intersection(*ranked) if len(ranked) > 1 else set()
    by_model = {
        model: [note for note in all_notes if note not in shared]
        for model, all_notes in notes.items()
    }
    return sorted(shared), by_model


def _iterate_baseline_notes(table: RankingTable) -> Iterator[str]:
    standings = {row.model: row.standing for row in table.rows if row.standing}
    if table.baseline not in standings or len(standings) < 2:
        return
    best_model, baseline = table.rows[0].model, standings[table.baseline]
    gap_to_baseline = abs(standings[best_model].score - baseline.score)
    improvement = gap_to_baseline / (abs(baseline.score) or gap_to_baseline or 1)
    if improvement <= 0:
        yield f"No entry beats the baseline, {table.baseline}."
    elif best_model not in baseline.better_models:
        yield f"{best_model} is not significantly better than the baseline, {table.baseline}."
    elif improvement < SMALL_IMPROVEMENT_FRACTION:
        percent = format_number(100 * improvement)
        yield f"{best_model} beats the baseline, {table.baseline}, by only {percent}%."


def _format_seeds(seeds: list[int]) -> str:
    return f"seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}"
