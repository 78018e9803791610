"""Computing the `CodeFingerprint` of entries, without importing them."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from acoubench.harness import registry
from acoubench.harness.errors import InputError
from acoubench.harness.execution.code import (
    CodeFingerprint,
    FileSet,
    compute_package_digest,
    normalize_file_name,
)
from acoubench.harness.execution.machine import get_library_versions
from acoubench.harness.spec import Spec

from .user_entries import (
    find_object_modules,
    find_pickled_object,
    find_source_files,
    is_trusted,
    iterate_nested_specs,
    locate_file,
)


class CodeDigests:
    """Computes fingerprints. Create one for each run, because it caches the files' digests."""

    def __init__(self) -> None:
        self._compute_package_digest = cache(compute_package_digest)
        self._get_fingerprint = cache(self._compute_fingerprint)

    def __call__(
        self, *uses: tuple[str, str], files: Iterable[Path] = (), function: str = "acoubench"
    ) -> CodeFingerprint:
        """Return the fingerprint of acoubench, the numerical libraries, `uses` and `files`.

        Args:
            uses: Pairs of a kind and an entry. The entries and files in options are included.
            files: The `Solver.files` of the job's solver.
            function: The job's `module:function`, whose package is included.
        """
        return self._get_fingerprint(uses, validate_solver_files(files), _get_package(function))

    def _compute_fingerprint(
        self, uses: tuple[tuple[str, str], ...], files: tuple[Path, ...], package: str
    ) -> CodeFingerprint:
        packages, modules, objects, paths = {"acoubench", package}, {}, {}, list(map(str, files))
        for kind, text in uses:
            entry = Spec.parse(text)
            for spec in iterate_nested_specs(text):
                # A stored name that the user did not repeat must not become loadable in a worker.
                if spec.file and (spec.attribute or spec == entry) and is_trusted(spec):
                    modules[spec.name] = find_source_files(spec)
                elif pickled := find_pickled_object(spec.name):
                    objects[spec.name] = pickled
                    modules |= find_object_modules(pickled)
                packages |= {
                    _get_package(str(installed.target))
                    for installed in registry.get_entries(kind)
                    if installed.name == spec.name
                }
                paths += filter(_is_file, map(unquote, spec.options.values()))
        return CodeFingerprint(
            get_library_versions(),
            {name: self._compute_package_digest(name) for name in packages},
            modules,
            {normalize_file_name(path): FileSet.from_file(_expand_path(path)) for path in paths},
            objects,
        )


def validate_solver_files(files: Iterable[Path]) -> tuple[Path, ...]:
    """Return `Solver.files` as a tuple, or raise `InputError` unless each is an existing file."""
    if isinstance(files, str | os.PathLike):
        raise InputError(f"Solver.files is the single path {files}, expected a tuple of paths.")
    paths = tuple(map(Path, files))
    if invalid := [path for path in paths if not _is_file(str(path))]:
        raise InputError(
            f"Solver.files lists {invalid[0].absolute()}, which is not a file. List each file that "
            "the solver reads, as in Path(__file__).with_name(NAME)."
        )
    return paths


def _get_package(target: str) -> str:
    return re.split("[.:]", target)[0]


def _expand_path(text: str) -> Path:
    return Path(os.path.expanduser(locate_file(text)))  # noqa: PTH111 (Path raises on "~x")


def _is_file(text: str) -> bool:
    return os.path.isfile(_expand_path(text))  # noqa: PTH113 (Path raises on a long name)
