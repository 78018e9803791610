import re
from urllib.parse import unquote, urlsplit

import pytest

import acoubench

from .pages import PAGES, ROOT, Page


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_relative_links_and_anchors_resolve(page):
    for link in map(urlsplit, page.links):
        if not link.scheme:
            target = page.path.parent / unquote(link.path) if link.path else page.path
            assert target.exists(), link.geturl()
            assert not link.fragment or unquote(link.fragment) in Page(target).anchors, (
                link.geturl()
            )


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_files_that_the_text_names_exist(page):
    for span in page.code_spans:
        if re.fullmatch(
            r"(benchmarks|docs|examples|src|tests|tools|\.ci|\.github)/[a-z_./]*", span
        ):
            assert (ROOT / span).exists() or (page.path.parent / span).exists(), span


def test_every_page_is_reachable_from_the_readme():
    reached, new = set(), {ROOT / "README.md"}
    while new:
        reached |= new
        linked = {path.parent / urlsplit(link).path for path in new for link in Page(path).links}
        new = {path.resolve() for path in linked if path.suffix == ".md"} - reached
    assert {path.name for path in set(ROOT.glob("docs/*.md")) - reached} == set()


def test_each_dataset_has_a_datasheet():
    names = {i.entry.name for i in acoubench.list_entries("dataset") if i.package == "acoubench"}
    assert names
    assert names <= Page(ROOT / "docs/datasheets.md").anchors
