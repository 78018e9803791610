import json
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from acoubench.harness.terminal import print_text

from .options import Json

if TYPE_CHECKING:
    from acoubench.harness.registry import Listing

app = typer.Typer()


@app.command("list")
def list_command(
    kind: Annotated[
        str | None,
        typer.Argument(help="structures, solvers, models, metrics, datasets, suites or tasks."),
    ] = None,
    as_json: Json = False,
) -> None:
    """List what the installed plugins offer."""
    from acoubench.harness.registry import list_entries

    from .output import print_table

    listings = list_entries(kind)
    if as_json:
        print_text(json.dumps(list(map(_to_json_object, listings)), indent=2))
        return
    for index, (group_kind, group) in enumerate(groupby(listings, lambda listing: listing.kind)):
        header, rows = [group_kind, "for", "summary"], list(map(_to_table_row, group))
        if not any(row[1] for row in rows):
            header, rows = header[::2], [row[::2] for row in rows]
        if index:
            print_text()
        print_table(header, rows)


def _to_json_object(listing: "Listing") -> dict[str, str | None]:
    return {
        "kind": listing.kind,
        "name": listing.entry.name,
        "summary": listing.entry.summary,
        "package": listing.package,
        "solves": listing.entry.solves,
        "task": _get_task(listing),
        "unavailable": listing.unavailable,
    }


def _to_table_row(listing: "Listing") -> list[str | None]:
    reason = listing.unavailable
    summary = f"Unavailable: {reason}" if reason else listing.entry.summary
    return [listing.entry.name, listing.entry.solves or _get_task(listing), summary]


def _get_task(listing: "Listing") -> str | None:
    return listing.entry.task if listing.kind == "model" else None
