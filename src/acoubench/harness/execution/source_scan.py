"""Static analysis of a user's code, for the inputs that raise no audit event."""

import ast
import os
import pickletools
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# Formats whose usual libraries open the file in native code.
NATIVE_SUFFIXES = (
    ".arrow", ".bin", ".cbm", ".feather", ".h5", ".hdf5", ".keras", ".mat", ".mph", ".nc", ".nc4",
    ".onnx", ".parquet", ".pb", ".pt", ".pth", ".safetensors", ".tflite", ".ubj",
)  # fmt: skip
MAX_LITERAL_LENGTH = 1024


@dataclass(frozen=True)
class SourceScan:
    """What a module or a pickle mentions.

    Attributes:
        module_names: Top-level names that it may import.
        literals: Its string constants.
    """

    module_names: frozenset[str] = frozenset()
    literals: frozenset[str] = frozenset()

    @classmethod
    def from_source(cls, path: Path) -> Self:
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(path.read_bytes())))
        except (OSError, SyntaxError, ValueError):  # the import reports it
            return cls()
        names = [node.name for node in nodes if isinstance(node, ast.alias)]
        names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return cls._from_values(names, constants)

    @classmethod
    def from_pickle(cls, content: bytes) -> Self:
        return cls._from_values([], [argument for _, argument, _ in pickletools.genops(content)])

    @classmethod
    def _from_values(cls, names: list[str], values: Iterable[object]) -> Self:
        literals = {
            value
            for value in values
            if isinstance(value, str)
            and 0 < len(value) < MAX_LITERAL_LENGTH
            and value.isprintable()
        }
        # A literal may be the argument of importlib.import_module.
        top_level_names = {name.partition(".")[0] for name in (*names, *literals)}
        return cls(frozenset(top_level_names), frozenset(literals))

    def find_native_files(self, directories: Iterable[Path]) -> set[str]:
        """Return the files with `NATIVE_SUFFIXES` that the literals name, or name in two parts.

        A literal may also be the name of an environment variable that holds the path.
        """
        texts = self.literals | {os.environ[name] for name in self.literals & os.environ.keys()}
        if not (file_names := [text for text in texts if text.lower().endswith(NATIVE_SUFFIXES)]):
            return set()
        parents = {directory / text for directory in directories for text in (".", *texts)}
        paths = [parent / name for parent in filter(os.path.isdir, parents) for name in file_names]
        return set(map(os.path.abspath, filter(os.path.isfile, paths)))
