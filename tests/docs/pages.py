"""The manual's pages, as GitHub reads them."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    """Fenced code.

    Attributes:
        file: Its name, if the paragraph before it says "Save this as `name`".
    """

    language: str
    text: str
    file: str | None

    @property
    def commands(self) -> list[list[str]]:
        """The words of each command, in a block of `sh`."""
        lines = self.text.replace("\\\n", " ").splitlines()
        return [
            list(words)
            for line in lines
            for is_separator, words in groupby(shlex.split(line, comments=True), "&&".__eq__)
            if not is_separator
        ]


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def _find_inline_tokens(self, *kinds):
        children = (child for token in self._tokens for child in token.children or ())
        return [child for child in children if child.type in kinds]

    @property
    def blocks(self) -> list[Block]:
        blocks, paragraph = [], ""
        for token in self._tokens:
            if token.type == "inline":
                paragraph = token.content
            elif token.type in ("fence", "code_block"):
                saved = re.search(r"[Ss]ave\s[\w\s]+\sas\s+`(.+?)`", paragraph)
                language = token.info or ("sh" if _is_command(token.content) else "text")
                blocks.append(Block(language, token.content, saved and saved[1]))
                paragraph = ""
        return blocks

    @property
    def code_spans(self) -> list[str]:
        return [span.content for span in self._find_inline_tokens("code_inline")]

    @property
    def links(self) -> list[str]:
        tokens = self._find_inline_tokens("link_open", "image")
        return [token.attrs.get("href") or token.attrs["src"] for token in tokens]

    @property
    def anchors(self) -> set[str]:
        headings = (
            "".join(child.content for child in self._tokens[index + 1].children)
            for index, token in enumerate(self._tokens)
            if token.type == "heading_open"
        )
        return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def _is_command(text):
    return text.startswith(("acoubench ", "make ", "pip ", "pytest ", "python "))


PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/*.md", "examples/*/README.md")
    for path in sorted(ROOT.glob(pattern))
]


def _is_in_current_manual(page):
    """Whether a current page runs the same blocks in the same order, among any others."""
    return any(
        all(block in blocks for block in page.blocks)
        for blocks in (iter(current.blocks) for current in PAGES)
    )


# The code blocks of each page of the 0.2.0 manual, unless a current page covers them.
RELEASED_PAGES = [
    page
    for page in map(Page, sorted(ROOT.glob("tests/release_0_2/manual/*.md")))
    if not _is_in_current_manual(page)
]
