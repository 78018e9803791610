"""The code that a job is known to use before it runs: libraries, packages, files and objects."""

import importlib.util
import json
import os
import re
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

from acoubench.harness.errors import InputError
from acoubench.harness.files import compute_digest, compute_file_digest

from .machine import get_library_versions

_IMPORT_STATEMENT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+(.+))", re.MULTILINE)


@dataclass(frozen=True)
class FileSet:
    """Related files, by their POSIX paths relative to `directory`. The first is the main file."""

    directory: Path
    names: tuple[str, ...]

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls(path.absolute().parent, (path.name,))

    @classmethod
    def from_module(cls, path: Path, directory: Path | None = None) -> Self:
        """Collect the module `path`, and the modules and packages in its directory.

        A subdirectory without `__init__.py` counts only if imported: most hold data or results.
        """
        directory = directory or path.parent
        sources, visited = set[Path](), set[str]()
        candidates = list(directory.glob("*.py"))
        packages = {marker.parent.name for marker in directory.glob("*/__init__.py")}
        while new_sources := {file for file in candidates if file.is_file()}:
            sources |= new_sources
            packages = packages.union(*map(_read_imported_names, new_sources)) - visited
            visited |= packages
            candidates = [file for name in packages for file in (directory / name).rglob("*.py")]
        siblings = sorted(file.relative_to(directory).as_posix() for file in sources - {path})
        return cls(directory, (path.relative_to(directory).as_posix(), *siblings))

    @property
    def paths(self) -> list[Path]:
        return [self.directory / name for name in self.names]

    @property
    def top_level_names(self) -> set[str]:
        """The names by which the files' modules and packages are imported."""
        return {name.partition("/")[0].removesuffix(".py") for name in self.names}

    @property
    def main_path(self) -> Path:
        return self.directory / self.names[0]

    def compute_content_digest(self) -> str:
        return compute_digest(
            "".join(name + compute_source_digest(self.directory / name) for name in self.names)
        )

    def get_stat_signature(self) -> str:
        """Return a value that changes when a file is written or removed, without reading any."""
        stats = {path: path.stat() for path in self.paths if path.exists()}
        return compute_digest(
            str([(path, stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()])
        )


@dataclass(frozen=True)
class PickledObject:
    """A class or instance that the user passed in place of a name. It is never stored.

    Attributes:
        digest: Of its definition. Unlike `content`, it is the same in every process.
        modules: The user's modules that `content` refers to by name.
        error: Why it could not be pickled. It then works only in this process.
    """

    content: bytes = field(repr=False)
    digest: str
    modules: tuple[str, ...] = ()
    error: str | None = None

    def __getstate__(self) -> object:
        if self.error:
            raise InputError(self.error)
        return vars(self)


@dataclass(frozen=True)
class CodeFingerprint:
    """The part of a job's key that covers code, and all that a cluster node needs to run it.

    Attributes:
        versions: Of Python and the numerical libraries.
        packages: The digest of each package's source files.
        modules: The source files of each file-based entry, by its name.
        files: The files in options and in `Solver.files`, by `normalize_file_name`.
        objects: The entries that were given as objects, by name.
    """

    versions: Mapping[str, str] = field(default_factory=dict)
    packages: Mapping[str, str] = field(default_factory=dict)
    modules: Mapping[str, FileSet] = field(default_factory=dict)
    files: Mapping[str, FileSet] = field(default_factory=dict)
    objects: Mapping[str, PickledObject] = field(default_factory=dict)

    @property
    def file_sets(self) -> list[FileSet]:
        return [*self.modules.values(), *self.files.values()]

    @cached_property
    def names(self) -> frozenset[str]:
        """The names of the packages, entries and files, which identify what the code is."""
        return frozenset([*self.packages, *self.modules, *self.files, *self.objects])

    @cached_property
    def digest(self) -> str:
        _ = self._initial_signatures  # read first, so that no edit can fall between the two reads
        contents = [file_set.compute_content_digest() for file_set in self.file_sets]
        contents += [pickled.digest for pickled in self.objects.values()]
        return compute_digest(json.dumps([self.versions, self.packages, contents], sort_keys=True))

    @cached_property
    def _initial_signatures(self) -> list[str]:
        return [file_set.get_stat_signature() for file_set in self.file_sets]

    def is_modified(self) -> bool:
        """Whether a file was written after `digest` was computed."""
        signatures = [file_set.get_stat_signature() for file_set in self.file_sets]
        return signatures != self._initial_signatures

    def find_differences(self) -> list[str]:
        """Describe how this machine's libraries and packages differ from the fingerprint's."""
        local_versions = get_library_versions()
        differences = [
            f"its {name} is {local_versions.get(name)}, not {version}"
            for name, version in self.versions.items()
            if local_versions.get(name) != version
        ]
        for name, expected in self.packages.items():
            if (actual := compute_package_digest(name)) != expected:
                differences.append(f"its copy of {name} {'differs' if actual else 'is missing'}")
        return differences


# In a worker, the fingerprint of the running job, with the paths of this machine's copies.
current_job_code = ContextVar("current_job_code", default=CodeFingerprint())  # noqa: B039 (frozen)


def normalize_file_name(path: str | Path) -> str:
    """Return a key for `CodeFingerprint.files` that is the same on Windows and POSIX."""
    return Path(str(path).replace("\\", "/")).as_posix()


def compute_source_digest(path: str | Path) -> str:
    """Return a file's digest. For Python source it ignores line endings, as Python does."""
    if not str(path).endswith(".py"):
        return compute_file_digest(Path(path))
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return compute_digest(file.read().replace(b"\r\n", b"\n"))


def compute_package_digest(package: str) -> str:
    """Return the digest of a top-level package's Python files, or "" if it is not installed."""
    spec = importlib.util.find_spec(package)
    if spec is None:
        return ""
    if spec.submodule_search_locations is None:
        return compute_source_digest(Path(str(spec.origin)))
    # Not pathlib, which costs a cached run more than reading the files does.
    sources = [
        directory.removeprefix(root).replace(os.sep, "/") + name + compute_source_digest(path)
        for root in spec.submodule_search_locations
        for directory, _, names in os.walk(root)
        for name in names
        if name.endswith(".py") and os.path.isfile(path := directory + os.sep + name)  # noqa: PTH113
    ]
    return compute_digest("".join(sorted(sources)))


def _read_imported_names(source: Path) -> set[str]:
    """Return the top-level modules that `source` imports. It need not be valid Python."""
    text = source.read_text(encoding="utf-8-sig", errors="replace")
    statements = _IMPORT_STATEMENT.findall(text)
    return {name for pair in statements for name in re.findall(r"(?:^|,)\s*(\w+)", "".join(pair))}
