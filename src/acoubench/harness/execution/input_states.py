"""The current state of an observed input: a text that changes whenever the input does.

An input's name is an absolute path, `glob:PATTERN`, `library:DISTRIBUTION` or `ENVIRONMENT`.
"""

import glob
import os
import re
import stat
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from acoubench.harness.files import compute_digest

from .code import compute_source_digest

GLOB_PREFIX = "glob:"
LIBRARY_PREFIX = "library:"
# These determine which files a relative path and an import statement refer to.
ENVIRONMENT = "the working directory or PYTHONPATH"
MISSING = "missing"
# A larger file is compared by size and modification time, to keep a cached run fast.
MAX_HASHED_BYTES = 256 * 2**20


class InputStates:
    """Computes states. Create one for each run, because it caches the installed libraries."""

    def __init__(self) -> None:
        self.site_directories = tuple(
            path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")
        )
        self._file_digests: dict[tuple[str, int, int, int], str] = {}
        self._library_versions: dict[str, str] = {}

    def get_state(self, name: str) -> str:
        if name == ENVIRONMENT:
            return _hash_names([str(Path.cwd()), os.environ.get("PYTHONPATH", "")])
        if name.startswith(LIBRARY_PREFIX):
            if name not in self._library_versions:
                self._library_versions[name] = self._read_version(name.removeprefix(LIBRARY_PREFIX))
            return self._library_versions[name]
        if name.startswith(GLOB_PREFIX):
            return _hash_names(glob.glob(name.removeprefix(GLOB_PREFIX), recursive=True))  # noqa: PTH207
        try:
            return self._get_path_state(Path(name))
        except OSError:
            return MISSING

    def find_libraries(self, top_level_name: str) -> list[str]:
        """Return the input names of the distributions that install a site-packages item."""
        return self._libraries_by_top_level_name.get(top_level_name, [])

    def _get_path_state(self, path: Path) -> str:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            names = (item.name for item in path.iterdir())
            return _hash_names(name for name in names if not name.startswith((".", "__pycache__")))
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device would consume it
            return "special file"
        if status.st_size > MAX_HASHED_BYTES:
            return f"{status.st_size} bytes, modified at {status.st_mtime_ns}"
        key = (str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if key not in self._file_digests:
            self._file_digests[key] = compute_source_digest(path)
        return self._file_digests[key]

    def _read_version(self, distribution: str) -> str:
        if not (directory := self._metadata_directories.get(distribution)):
            return MISSING
        version = directory.stem.partition("-")[2]
        if not (directory / "direct_url.json").exists():
            return version
        # Installed from a directory or a repository, whose code changes under one version number.
        rows = _read_installed_files(directory).splitlines()
        sources = [row for row in rows if "sha256=" in row and not re.match(r"\.\.|.*-info/", row)]
        return f"{version}+{_hash_names(sources)[:12]}"

    @cached_property
    def _metadata_directories(self) -> dict[str, Path]:
        # Not importlib.metadata, which takes a millisecond to parse each version.
        return {
            directory.name.partition("-")[0].lower(): directory
            for site_directory in reversed(self.site_directories)
            for directory in Path(site_directory).glob("*.dist-info")
        }

    @cached_property
    def _libraries_by_top_level_name(self) -> dict[str, list[str]]:
        libraries = defaultdict(list)
        for distribution, directory in self._metadata_directories.items():
            for name in set(re.findall(r"\n([^/,]+)", "\n" + _read_installed_files(directory))):
                libraries[name].append(LIBRARY_PREFIX + distribution)
        return libraries


def is_library(name: str) -> bool:
    return name.startswith(LIBRARY_PREFIX)


def _read_installed_files(metadata_directory: Path) -> str:
    path = metadata_directory / "RECORD"
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def _hash_names(names: Iterable[str]) -> str:
    return compute_digest(ascii(sorted(names)))
