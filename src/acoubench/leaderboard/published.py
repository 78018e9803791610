"""The published results, among which a user's entries are ranked."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from acoubench.harness.files import compute_digest, slugify
from acoubench.records.summaries import Summary, TableKey, read_summary_files

_PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's directory.
RESULTS_ROOT = next(filter(Path.is_dir, [_PACKAGE / "results"]), _PACKAGE.parents[1] / "results")
SUBMISSIONS_DIRECTORY_NAME = "submissions"
PAPERS, SOURCES = "papers.toml", "sources.toml"


def get_table_directory(key: TableKey) -> Path:
    """Return the directory of a table, relative to that of the published or submitted results."""
    levels = [key.task, key.dataset_id, key.split, key.protocol, key.track]
    return Path(*map(slugify, filter(None, levels)))


def get_summary_path(key: TableKey, model: str, seed: int) -> Path:
    return get_table_directory(key) / slugify(model) / f"seed-{seed}" / "summary.json"


def read_published_summaries(local_summaries: Iterable[Summary]) -> tuple[list[Summary], list[str]]:
    """Return the published entries that the tables of `local_summaries` lack, and read errors."""
    local_keys = set(map(_get_entry_key, local_summaries))
    tables = {table for table, _, _ in local_keys}
    summaries, notes = read_summary_files(
        path
        for table in tables
        for directory in _list_table_directories(table)
        for path in directory.glob("*/seed-*/summary.json")
    )
    missing = (
        summary
        for summary in summaries
        if summary.table in tables and _get_entry_key(summary) not in local_keys
    )
    return [replace(summary, published=True) for summary in missing], notes


def _list_table_directories(key: TableKey) -> list[Path]:
    """In a wheel, `hatch_build.py` replaces each of a checkout's paths with its digest."""
    paths = [get_table_directory(key), SUBMISSIONS_DIRECTORY_NAME / get_table_directory(key)]
    return [
        RESULTS_ROOT / name
        for path in paths
        for name in (path, compute_digest(path.as_posix())[:12])
    ]


def _get_entry_key(summary: Summary) -> tuple[TableKey, str, str]:
    """Includes the verification, because a submission may have the name of an entry that ran."""
    return summary.table, summary.model, summary.verification
