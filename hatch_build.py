"""The build hook that copies `results/` into the wheel, under short directory names.

A checkout's paths are descriptive, and would exceed Windows' limit of 260 characters once
installed. `acoubench.leaderboard.published` finds a table under either name.
"""

import hashlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PublishedResultsHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # it reads the checkout
            return
        root = Path(self.root, "results")
        packaged_paths = {path: path.name for path in root.glob("*.toml")}
        for path in root.rglob("summary.json"):
            seed, model, table = path.relative_to(root).parents[:3]
            packaged_paths[path] = (
                f"{shorten_path(table)}/{shorten_path(model)}/{seed.name}/{path.name}"
            )
        for path, packaged_path in sorted(packaged_paths.items()):
            build_data["force_include"][str(path)] = f"acoubench/results/{packaged_path}"


def shorten_path(path: Path) -> str:
    return hashlib.sha256(path.as_posix().encode()).hexdigest()[:12]
