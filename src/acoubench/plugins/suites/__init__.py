"""The built-in suites: each TOML file here, with its first line's comment as its summary."""

from collections.abc import Iterator
from pathlib import Path

from acoubench.harness.hooks import Entry, hookimpl


@hookimpl
def acoubench_suites() -> Iterator[Entry]:
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        first_line = path.read_text(encoding="utf-8").partition("\n")[0]
        yield Entry(path.stem, first_line.removeprefix("# "), path)
