"""Rewrite what follows from `results/`: its suite file, and the tables in the manual.

python tools/write_result_tables.py

A table is written between `<!-- results: KIND NAME=VALUE ... -->` and `<!-- end -->`. KIND is in
`KINDS`. The pairs select the leaderboard's tables, and a value may hold the wildcard `*`.
"""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

import tomlkit

from acoubench.leaderboard import cells, notes, published
from acoubench.leaderboard.grouping import group_tables
from acoubench.leaderboard.markdown import escape_markdown, format_markdown_table
from acoubench.leaderboard.table import RankingTable, Row
from acoubench.plugins.datasets import acoubench_datasets
from acoubench.plugins.suites import acoubench_suites
from acoubench.records.summaries import read_summaries
from acoubench.tasks.suites import read_suite

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(<!-- results: (\w+)(.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
SUITE_HEADER = (
    "# What results/ holds on the built-in datasets. `make leaderboard` writes this file.\n\n"
)
DEFAULT_KEYS = {"task": "forward", "split": "main", "protocol": "standard", "track": ""}
PAPER_BASELINES = {
    "ring-maze": ("pps-net", "tandem[decoder=pps-net,encoder=lstm]"),
    "plate-stack": ("plate-mlp", "tandem[decoder=plate-mlp,encoder=plate-mlp]"),
}


def select_tables(tables: list[RankingTable], **patterns_by_key: str) -> list[RankingTable]:
    def is_selected(table: RankingTable) -> bool:
        values = table.key._asdict() | {"dataset": table.dataset}
        patterns = DEFAULT_KEYS | {"verification": ""} | patterns_by_key
        return all(fnmatchcase(values[name], pattern) for name, pattern in patterns.items())

    if not (selected := list(filter(is_selected, tables))):
        raise LookupError(f"results/ has no table with {patterns_by_key}")
    return selected


def format_ranking(tables: list[RankingTable], columns: str = "", **patterns_by_key: str) -> str:
    """Format one table, with its headline columns or those named."""
    (table,) = select_tables(tables, **patterns_by_key)
    by_name = {column.name: column for column in table.columns}
    shown = [by_name[name] for name in columns.split(",")] if columns else table.headline
    lines = cells.format_ranking(table, shown, notes.get_flagged_models(table, shown))
    bullets = [f"- {escape_markdown(note)}" for note in notes.list_warnings(table, shown)]
    blocks = [
        escape_markdown(notes.format_conditions(table)),
        format_markdown_table(lines, name_column=1),
        "\n".join(bullets),
    ]
    return "\n\n".join(filter(None, blocks))


def format_error_matrix(
    tables: list[RankingTable], by: Literal["size", "dataset"], **patterns_by_key: str
) -> str:
    """Format each entry's error in several tables, which differ in training size or in dataset."""
    columns: dict[str, dict[str, Row]] = {}
    for table in select_tables(tables, **patterns_by_key):
        label = f"{table.data.training_designs:,} designs" if by == "size" else table.dataset
        columns[label] = {row.model: row for row in table.ranked}
    if by == "size":
        columns = dict(sorted(columns.items(), key=lambda item: (len(item[0]), item[0])))
    rows = [row for column in reversed(columns.values()) for row in column.values()]
    lines = [
        [model, *(_format_error_and_seeds(column.get(model)) for column in columns.values())]
        for model in dict.fromkeys(row.model for row in rows)
    ]
    return format_markdown_table([["model", *columns], *lines])


def format_grid(tables: list[RankingTable], **patterns_by_key: str) -> str:
    (table,) = select_tables(tables, **patterns_by_key)
    return format_markdown_table(cells.format_grid(table))


def format_time_to_error(
    tables: list[RankingTable], model: str, against: str, **patterns_by_key: str
) -> str:
    """Format the time in which `model` reaches the best validation error of `against`, by seed."""
    (table,), (quick,) = (
        select_tables(tables, **patterns_by_key),
        select_tables(tables, protocol="quick", **patterns_by_key),
    )
    methods = ["a whole quick fit", "a standard fit, as it passes that error"]
    lines = [["seed", against, *(f"{model}: {method}" for method in methods)]]
    rows = table[against], quick[model], table[model]
    for seed, jobs in enumerate(zip(*(row.jobs for row in rows), strict=True)):
        baseline, quick_history, standard_history = (job.result.fit.history for job in jobs)
        target, total_seconds = min(error for *_, error in baseline), baseline[-1][1]
        passing = next(point[1:] for point in standard_history if point[2] <= target)
        candidate = [(quick_history[-1][1], min(error for *_, error in quick_history)), passing]
        line = [
            f"{error:.3g} dB in {seconds:.1f} s ({total_seconds / seconds:.1f}×)"
            for seconds, error in candidate
        ]
        lines.append([str(seed), f"{target:.3g} dB in {total_seconds:.1f} s", *line])
    return format_markdown_table(lines)


def format_headline(tables: list[RankingTable]) -> str:
    """Compare acoubench's entries with those of the paper that each structure comes from."""
    lines = [["Mean absolute error (dB)", *PAPER_BASELINES]]
    tasks = [
        ("Forward", "resonance-net", {}),
        ("Inverse, checked by the solver", "neural-adjoint", {"task": "inverse", "track": "one *"}),
    ]
    for index, (title, candidate, patterns_by_key) in enumerate(tasks):
        selected = {
            name: select_tables(tables, dataset=name, **patterns_by_key)[0]
            for name in PAPER_BASELINES
        }
        baseline = [table[PAPER_BASELINES[name][index]] for name, table in selected.items()]
        lines.append(
            [
                f"{title}: {candidate}",
                *(_format_error(table[candidate]) for table in selected.values()),
            ]
        )
        lines.append([f"{title}: the paper's network", *map(_format_error, baseline)])
    return format_markdown_table(lines)


def format_provenance(tables: list[RankingTable]) -> str:
    """List the hardware, commits and versions of the project's runs."""
    jobs = [
        job for t in tables for row in t.ranked if not row.verification for job in row.succeeded
    ]
    versions = [job.result.ran_on.versions.items() for job in jobs]
    values = {
        "Hardware": {job.machine for job in jobs},
        "Code": {job.record.provenance["commit"] for job in jobs},
        "Versions": {", ".join(" ".join(pair) for pair in items) for items in versions},
    }
    return "\n".join(
        f"- {name}: {escape_markdown('; '.join(sorted(items)))}" for name, items in values.items()
    )


def format_missing_results(tables: list[RankingTable]) -> str:
    """List the entries and seeds of the built-in suites that have no published result."""
    seeds_run = {
        (*_get_table_key(table.dataset, job.subject.table), row.model): len(row.succeeded)
        for table in tables
        for row in table.ranked
        for job in row.jobs
        if not row.verification
    }
    splits = defaultdict(list)
    for entry in acoubench_suites():
        for task in read_suite(entry.name, {}):
            key = _get_table_key(task.dataset, task.model_dump())
            seeds = {model: seeds_run.get((*key, model), 0) for model in task.models}
            missing = [
                f"{model} has {count} of {task.seeds} seeds" if count else f"no {model}"
                for model, count in seeds.items()
                if count < task.seeds and model != "*"
            ]
            if missing:
                description = "; ".join(missing) if any(seeds.values()) else "not run"
                splits[entry.name, task.dataset, description].append(key[1])
    return "\n".join(
        f"- `{name}` on `{dataset}` ({', '.join(items)}): {escape_markdown(description)}."
        for (name, dataset, description), items in splits.items()
    )


KINDS: dict[str, Callable[..., str]] = {
    "ranking": format_ranking,
    "across": format_error_matrix,
    "grid": format_grid,
    "race": format_time_to_error,
    "headline": format_headline,
    "provenance": format_provenance,
    "gaps": format_missing_results,
}


def rewrite_blocks(page: str, tables: list[RankingTable]) -> str:
    def format_block(match: re.Match[str]) -> str:
        opening, kind, pairs, closing = match.groups()
        arguments = dict(pair.split("=", 1) for pair in shlex.split(pairs))
        return f"{opening}{KINDS[kind](tables, **arguments)}\n{closing}"

    return BLOCK.sub(format_block, page)


def format_suite(tables: list[RankingTable]) -> str:
    """Format the suite that reruns every published row on a built-in dataset."""
    built_in = {entry.name for entry in acoubench_datasets()}
    models = defaultdict(dict)
    for table in tables:
        for row in table.rows:
            if table.dataset in built_in and not row.verification:
                keys = {"dataset": table.dataset, "seeds": len(row.jobs)}
                keys |= row.jobs[0].subject.table
                keys = {name: value for name, value in keys.items() if value != ""}
                models[json.dumps(keys)][row.model] = None
    suite_tables = [json.loads(keys) | {"models": sorted(items)} for keys, items in models.items()]
    return SUITE_HEADER + tomlkit.dumps({"table": suite_tables})


def compute_file_contents() -> dict[Path, str]:
    """Return the expected text of each file."""
    tables = read_published_tables()
    pages = {path: rewrite_blocks(path.read_text(encoding="utf-8"), tables) for path in PAGES}
    return pages | {published.RESULTS_ROOT / "suite.toml": format_suite(tables)}


def read_published_tables() -> list[RankingTable]:
    summaries, read_errors = read_summaries([published.RESULTS_ROOT])
    if read_errors:
        raise ValueError(" ".join(read_errors))
    return group_tables(summaries)


def _get_table_key(dataset: str, keys: dict[str, Any]) -> tuple[str | None, ...]:
    split = keys.get("split") or "main"
    return dataset, split, keys["task"], keys["protocol"], keys.get("assistant")


def _format_error(row: Row) -> str:
    return cells.format_number(row.standing.score)


def _format_error_and_seeds(row: Row | None) -> str:
    if row is None:
        return cells.MISSING
    return _format_error(row) + (f" ({len(row.succeeded)} seeds)" if len(row.succeeded) > 1 else "")


if __name__ == "__main__":
    for path, text in compute_file_contents().items():
        path.write_text(text, encoding="utf-8")
