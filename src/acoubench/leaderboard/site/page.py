"""Rendering the page from its templates."""

import base64
import zlib
from functools import partial
from pathlib import Path

import jinja2
from pydantic_core import to_json

from acoubench.harness.execution.machine import get_library_versions
from acoubench.harness.files import read_toml
from acoubench.leaderboard import cells, latex, notes, published
from acoubench.leaderboard.table import RankingTable

from . import entry_view, glossary, navigation, ranking_view
from .figures import get_figure_data
from .resources import SiteResources

DIRECTORY = Path(__file__).parent
SCRIPTS = ["dom", "plot", "drawing", "pdf", "spectra", "figures", "cards", "table", "page"]


def render_page(
    tables: list[RankingTable], read_errors: list[str], resources: SiteResources
) -> str:
    papers, sources = (
        published.RESULTS_ROOT / name for name in (published.PAPERS, published.SOURCES)
    )
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DIRECTORY / "templates"),
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_function"] = lambda value, **_: to_json(value).decode()
    environment.filters["to_data_url"] = _to_data_url
    environment.globals |= {
        "cells": cells,
        "entry_view": entry_view,
        "glossary": glossary,
        "latex": latex,
        "navigation": navigation,
        "notes": notes,
        "ranking_view": ranking_view,
        "resources": resources,
        "sources": read_toml(sources) if sources.exists() else {},
        "get_figure_data": partial(get_figure_data, all_tables=tables, resources=resources),
    }
    drawings = zlib.compress(to_json(list(resources.drawings.values())), level=3)
    return environment.get_template("index.html").render(
        datasets=navigation.group_by_dataset(tables),
        read_errors=read_errors,
        papers=read_toml(papers)["paper"] if papers.exists() else [],
        version=get_library_versions()["acoubench"],
        drawings=base64.b64encode(drawings).decode(),
        style=_read_static_file("style.css"),
        script="\n".join(_read_static_file(f"{name}.js") for name in SCRIPTS),
    )


def _read_static_file(name: str) -> str:
    return (DIRECTORY / "static" / name).read_text(encoding="utf-8")


def _to_data_url(text: str) -> str:
    encoded = base64.b64encode(text.encode(errors="replace")).decode()
    return f"data:application/octet-stream;base64,{encoded}"
