"""Importing `path/to/file.py:Class`, which belongs to no package.

Such a file may import the modules in its directory. Two directories may both have a `helpers.py`,
so each has a `ModuleNamespace`, which every import statement in its modules activates.
"""

import builtins
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from acoubench.harness.errors import (
    InputError,
    NotApplicableError,
    SourceImportError,
    make_unknown_name_error,
)
from acoubench.harness.execution.code import FileSet
from acoubench.harness.spec import Spec

# Fitted models may hold pickles that refer to their classes by this prefix.
_MODULE_PREFIX = "acoubench_loose_"


class ModuleNamespace:
    """The modules of one directory. They are in `sys.modules` only while it is active.

    The active namespace is the one in `sys.meta_path`, where it acts as a finder.

    Args:
        is_shared: Whether a file is executed once, also if a sibling module imports it.
    """

    def __init__(self, file_set: FileSet, is_shared: bool = False) -> None:
        self._directory, self._is_shared = str(file_set.directory), is_shared
        self._paths = set(map(str, file_set.paths))
        self._signature = _get_unordered_signature(file_set)
        self._top_level_names = file_set.top_level_names - {"__main__", "acoubench"}
        self._inactive_modules: dict[str, ModuleType] = {}
        self._entry_modules: dict[Path, ModuleType] = {}
        self.builtins = vars(builtins) | {"__import__": self._import}
        PathFinder.invalidate_caches()

    def is_current(self, file_set: FileSet) -> bool:
        """Whether `file_set` has the files that this namespace was created from, unmodified."""
        return _get_unordered_signature(file_set) == self._signature

    def load_attribute(self, path: Path, spec: Spec) -> Any:
        """Execute the file `path` if necessary, and return its attribute `spec.attribute`."""
        self.activate()
        try:
            module = self._entry_modules.get(path) or self._execute(path)
        except (InputError, NotApplicableError):
            raise
        except (Exception, SystemExit) as error:
            raise SourceImportError(self._describe_import_error(path, error)) from error
        self._entry_modules[path] = module
        if spec.attribute and hasattr(module, spec.attribute):
            return getattr(module, spec.attribute)
        class_names = [
            name
            for name, value in vars(module).items()
            if isinstance(value, type) and value.__module__ == module.__name__
        ]
        if spec.attribute:
            raise make_unknown_name_error("class", spec.attribute, class_names)
        example = f"{spec.name.removesuffix(':')}:{class_names[-1] if class_names else 'ClassName'}"
        raise InputError(f"Name a class after the file, as in {example}.")

    def activate(self) -> None:
        """Replace the active namespace's modules and directory with this one's."""
        if self in sys.meta_path:
            return
        for finder in list(sys.meta_path):
            if isinstance(finder, ModuleNamespace):
                finder.deactivate()
        self._remove_modules()  # the user may have imported an older version of them
        sys.modules.update(self._inactive_modules)
        sys.path.insert(0, self._directory)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def deactivate(self) -> None:
        self._inactive_modules = self._remove_modules()
        sys.meta_path.remove(self)
        if self._directory in sys.path:
            sys.path.remove(self._directory)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in self._top_level_names:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin in self._paths:
            spec.loader = _NamespaceLoader(name, spec.origin, self)
        return spec

    def _import(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        self.activate()
        return builtins.__import__(name, *arguments, **keywords)

    def _execute(self, path: Path) -> ModuleType:
        if self._is_shared and path.stem.isidentifier():
            imported = sys.modules.get(path.stem)
            spec = imported.__spec__ if imported else importlib.util.find_spec(path.stem)
            if spec and spec.origin == str(path):  # else an imported module has the same name
                return importlib.import_module(path.stem)
        loader = _NamespaceLoader(_MODULE_PREFIX + path.stem, str(path), self)
        spec = importlib.util.spec_from_file_location(loader.name, path, loader=loader)
        assert spec
        sys.modules[loader.name] = module = importlib.util.module_from_spec(spec)
        loader.exec_module(module)
        return module

    def _describe_import_error(self, path: Path, error: BaseException) -> str:
        """Name the cause, and the innermost of the user's lines, as no traceback is shown."""
        cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(":.")
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if frame.filename in self._paths]
        if frames:
            cause += f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"
        message = f"Cannot import {path}: {cause}."
        if isinstance(error, ImportError) and "relative import" in cause:
            message += (
                " The file is not imported as part of a package. Import the modules beside it by "
                "name: `import helpers`, and not `from . import helpers`."
            )
        return message

    def _remove_modules(self) -> dict[str, ModuleType]:
        # By top-level name, because a directory without __init__.py is a module with no file.
        candidates = {
            name: module
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in self._top_level_names or name.startswith(_MODULE_PREFIX)
        }
        top_level_names = {
            name.partition(".")[0]
            for name, module in candidates.items()
            if inspect.getattr_static(module, "__file__", None) in self._paths
        }
        return {
            name: sys.modules.pop(name)
            for name in candidates
            if name.partition(".")[0] in top_level_names
        }


class _NamespaceLoader(SourceFileLoader):
    """Executes a module with the `__import__` of its namespace."""

    def __init__(self, name: str, path: str, namespace: ModuleNamespace) -> None:
        super().__init__(name, path)
        self._namespace = namespace

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode would miss an edit that keeps the size and the second of modification.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._namespace.builtins
        super().exec_module(module)


def activate_directory(file_set: FileSet) -> None:
    """Make the modules of `file_set` importable, and discard any that were imported earlier."""
    ModuleNamespace(file_set).activate()


def _get_unordered_signature(file_set: FileSet) -> str:
    return FileSet(file_set.directory, tuple(sorted(file_set.names))).get_stat_signature()
