"""Ranking results, and writing the leaderboard's files."""

from contextlib import suppress
from pathlib import Path

from acoubench.harness import registry
from acoubench.harness.execution.code import FileSet
from acoubench.harness.files import atomic, compute_digest, prepare_output_directory
from acoubench.harness.loading import CodeDigests
from acoubench.leaderboard import Leaderboard, published, site
from acoubench.leaderboard.grouping import group_tables
from acoubench.leaderboard.markdown import format_markdown
from acoubench.leaderboard.published import read_published_summaries
from acoubench.leaderboard.site.resources import SiteResources
from acoubench.leaderboard.spreadsheet import format_results_csv
from acoubench.records.summaries import read_summaries

from .drawings import draw_designs
from .overlays import read_overlays


def build_leaderboard(
    *directories: str | Path, out: str | Path | None = None, published: bool = True
) -> Leaderboard:
    """Rank every result below `directories`, and write `leaderboard/` in `out` or the first one.

    Unless `published` is False, each table also gets the published entries that it lacks.
    """
    summaries, read_errors = read_summaries([Path(directory) for directory in directories])
    if published:
        published_summaries, published_errors = read_published_summaries(summaries)
        summaries, read_errors = summaries + published_summaries, read_errors + published_errors
    tables = group_tables(summaries)
    directory = prepare_output_directory(Path(out or directories[0]) / "leaderboard")
    leaderboard = Leaderboard(directory, tables, read_errors)
    _write_text(directory / "leaderboard.md", format_markdown(tables, read_errors))
    _write_text(directory / "results.csv", format_results_csv(tables))
    _write_site(leaderboard)
    return leaderboard


def _write_site(leaderboard: Leaderboard) -> None:
    """Write the page, unless it and its inputs are unchanged: rendering dominates a cached run."""
    page, signature_file = leaderboard.directory / "index.html", leaderboard.directory / ".stamp"
    input_digest = _compute_input_digest(leaderboard)

    def get_signature() -> str:
        return f"{input_digest} {FileSet.from_file(page).get_stat_signature()}"

    with suppress(FileNotFoundError):
        if signature_file.read_bytes() == get_signature().encode():
            return
    from acoubench.leaderboard.site.page import render_page  # jinja2 is slow to import

    descriptions = {
        (str(listing.kind), listing.entry.name): listing.entry.summary
        for listing in reversed(registry.list_entries())
    }
    resources = SiteResources(draw_designs(leaderboard.tables), read_overlays, descriptions)
    _write_text(page, render_page(leaderboard.tables, leaderboard.notes, resources))
    _write_text(signature_file, get_signature())


def _compute_input_digest(leaderboard: Leaderboard) -> str:
    rows = [row for table in leaderboard.tables for row in table.rows]
    jobs = [job for row in rows for job in row.jobs]
    site_directory = Path(site.__file__).parent
    paths = [
        published.RESULTS_ROOT / published.PAPERS,
        published.RESULTS_ROOT / published.SOURCES,
        *site_directory.glob("static/*"),
        *site_directory.glob("templates/*"),
        *(job.record.path for job in jobs),
    ]
    structures = [("structure", name) for name in registry.get_names("structure")]
    inputs = [
        leaderboard.notes,
        [row.outdated_seeds for row in rows],
        [(job.finished, job.published) for job in jobs],
        FileSet(Path.cwd(), tuple(map(str, paths))).get_stat_signature(),
        CodeDigests()(*structures).digest,
    ]
    return compute_digest(ascii(inputs))


def _write_text(path: Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode(errors="replace"))
