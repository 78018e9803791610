"""The tables as an HTML fragment, for notebooks."""

from collections.abc import Iterable
from html import escape

from . import notes
from .cells import format_ranking
from .table import RankingTable


def format_html(tables: list[RankingTable], read_errors: list[str]) -> str:
    return "".join(map(_format_table, tables)) + _format_list(read_errors)


def _format_table(table: RankingTable) -> str:
    flagged_models = notes.get_flagged_models(table, table.headline)
    header, *rows = format_ranking(table, table.headline, flagged_models)
    return (
        f"<h4>{escape(table.title)}</h4><p>{escape(notes.format_conditions(table))}</p>"
        f"<table><thead>{_format_row('th', header)}</thead>"
        f"<tbody>{''.join(_format_row('td', row) for row in rows)}</tbody></table>"
        + _format_list(notes.list_warnings(table, table.headline))
    )


def _format_row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in cells)}</tr>"


def _format_list(items: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""
