"""Observing, in a worker, which files and libraries a job uses beyond those in its key.

An audit hook (PEP 578) sees each file that Python opens, including each module that it imports.
A reused worker may cache a module or a file's content, so that a later job opens nothing. Hence a
job reports all that its worker has observed, and the pool gives a worker that has observed a file
only to jobs with the same code.
"""

import glob
import importlib.util
import os
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from acoubench.harness.files import MARKER_FILE_NAME
from acoubench.harness.logs import logger

from .checkpoint import append_to_journal, delete_checkpoint, read_journal
from .input_states import ENVIRONMENT, GLOB_PREFIX, MISSING, InputStates, is_library
from .job import Context
from .source_scan import SourceScan

_SYSTEM_DIRECTORIES = ("/etc", "/proc", "/sys", "/usr/lib", "/usr/share")
_WRITE_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_TRUNC | os.O_EXCL
_REGISTRY_MODULE = "acoubench.harness.registry"


class _StaleBytecodeError(OSError):
    """Makes the import system compile a module's source, and not load its cached bytecode."""


@dataclass
class _TrackedJob:
    """The state of the running job.

    Attributes:
        covered_paths: The files whose content is in its key, and its own outputs.
        source_roots: The packages whose Python files are in its key.
        tentative_names: Inputs that count as its outputs if they change while it runs.
    """

    context: Context[Any]
    covered_paths: set[str]
    source_roots: tuple[str, ...]
    start_time_ns: int = field(default_factory=time.time_ns)
    tentative_names: set[str] = field(default_factory=set)
    scanned_paths: set[str] = field(default_factory=set)

    def is_covered(self, path: str) -> bool:
        checkpoint = self.context.checkpoint
        return (
            path in self.covered_paths
            or (path.endswith(".py") and path.startswith(self.source_roots))
            or bool(checkpoint and Path(path).is_relative_to(checkpoint.parent))
        )

    def has_modified(self, path: str) -> bool:
        """Whether `path` was written since the job started, as by its native code."""
        with suppress(OSError):
            return self.start_time_ns <= Path(path).stat().st_mtime_ns <= time.time_ns()
        return False


class InputTracker:
    """Collects the observed inputs of the jobs of this process. An audit hook is permanent."""

    def __init__(self) -> None:
        self._states = InputStates()
        self._site_prefixes = tuple(path + os.sep for path in self._states.site_directories)
        self._system_prefixes = tuple(path + os.sep for path in _list_system_directories())
        self._acoubench_roots = _find_package_roots("acoubench")
        self._job: _TrackedJob | None = None
        self._observed: dict[str, str] = {}
        self._imported_site_items: set[str] = set()
        self._imported_sources: dict[str, str] = {}
        self._plugin_files: dict[str, str] = {}
        self._scan_source = cache(lambda path, state: SourceScan.from_source(Path(path)))
        self._local = threading.local()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "import": lambda name, path, *_: self._on_read(path),  # of an extension module
            "ctypes.dlopen": lambda name: self._on_command([name]),
            "sqlite3.connect": lambda database: self._on_command([database]),
            "subprocess.Popen": lambda program, arguments, cwd, _: self._on_command(arguments, cwd),
            "os.system": self._on_command,
            "os.rename": lambda source, destination, *_: self._on_write(destination),
            "os.remove": lambda path, _: self._on_write(path),
            "os.listdir": self._on_list,
            "os.scandir": self._on_list,
            "glob.glob": lambda pattern, _: self._on_glob(".", pattern),
            "pathlib.Path.glob": self._on_glob,
            "pathlib.Path.rglob": lambda root, pattern: self._on_glob(root, f"**/{pattern}"),
        }
        handlers, dispatch = self._handlers, self._dispatch

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                dispatch(handlers[event], *arguments)

        sys.addaudithook(audit)

    def start_job(self, context: Context[Any]) -> None:
        """Track the job unless all of its code is acoubench's, which its key covers."""
        if context.code.names - {"acoubench"}:
            self._dispatch(self._start_job, context)

    def finish_job(self) -> dict[str, str]:
        """Return the states of the job's observed inputs, by name."""
        if (job := self._job) is None:
            return {}
        self._dispatch(self._discard_outputs, job)
        self._job = None
        if (checkpoint := job.context.checkpoint) and not checkpoint.exists():
            delete_checkpoint(checkpoint)
        if all(is_library(name) or name == ENVIRONMENT for name in self._observed):
            self._observed.pop(ENVIRONMENT, None)
        return dict(self._observed)

    def _dispatch(self, handler: Callable[..., None], *arguments: Any) -> None:
        """Call `handler`, ignoring the events that it raises itself."""
        if getattr(self._local, "is_busy", False):
            return
        self._local.is_busy = True
        try:
            handler(*arguments)
        except _StaleBytecodeError:
            raise
        except (OSError, ValueError, TypeError):  # an invalid path, which the audited call reports
            pass
        finally:
            self._local.is_busy = False

    def _start_job(self, context: Context[Any]) -> None:
        paths = [path for file_set in context.code.file_sets for path in file_set.paths]
        paths += context.inputs.values()
        for record in context.dependencies.values():
            paths += [record.path.parent, *(record.path.parent / name for name in record.files)]
        roots = [root for name in context.code.packages for root in _find_package_roots(name)]
        self._job = job = _TrackedJob(context, set(map(os.path.abspath, paths)), tuple(roots))
        for item in list(self._imported_site_items):
            for name in self._states.find_libraries(item):
                self._observed.setdefault(name, self._states.get_state(name))
        if context.checkpoint:
            self._observed |= self._validate_checkpoint(context.checkpoint)
            append_to_journal(context.checkpoint, self._observed)
        for path in filter(job.is_covered, list(self._imported_sources)):
            self._add_source(job, path)
        for pickled in context.code.objects.values():
            self._add_mentioned(job, SourceScan.from_pickle(pickled.content), Path.cwd())

    def _validate_checkpoint(self, checkpoint: Path) -> dict[str, str]:
        """Return the inputs of `checkpoint`, or delete it if one of them has changed."""
        if checkpoint.exists() and (states := read_journal(checkpoint)) is not None:
            changed = [name for name in states if self._states.get_state(name) != states[name]]
            if not changed:
                return states
            logger.info(f"A checkpoint is not resumed, because {changed[0]} has changed.")
        delete_checkpoint(checkpoint)
        return {}

    def _discard_outputs(self, job: _TrackedJob) -> None:
        for name in job.tentative_names & self._observed.keys():
            if job.has_modified(name) or self._states.get_state(name) != self._observed[name]:
                self._set_state(job, name, None)

    def _on_open(self, file: Any, mode: str | None, flags: int) -> None:
        if flags & _WRITE_FLAGS:
            self._on_write(file)
        elif mode or Path(os.fsdecode(file)).is_file():  # os.open also opens directories
            self._on_read(file)

    def _on_write(self, file: Any) -> None:
        if job := self._job:
            job.covered_paths.add(path := _make_absolute(file))
            if path in self._observed:
                self._set_state(job, path, None)

    def _on_read(self, file: Any, is_tentative: bool = False) -> None:
        path = opened_path = _make_absolute(file)
        if _is_bytecode_cache(path):
            path = importlib.util.source_from_cache(path)
        if self._is_installed(path):
            return
        if path != opened_path:
            _reject_stale_bytecode(Path(opened_path), Path(path))
        is_source = path.endswith(".py")
        if is_source:
            self._imported_sources[path] = self._states.get_state(path)
        # Every job loads the plugins' entry points, but few run their code.
        if _REGISTRY_MODULE in _get_calling_modules():
            self._plugin_files[path] = self._states.get_state(path)
        elif (job := self._job) and is_source:
            self._add_source(job, path)
        elif job and not job.has_modified(path):
            self._add_input(job, path, is_tentative=is_tentative)

    def _on_command(self, arguments: Any, directory: Any = None) -> None:
        """Observe the files among a command's `arguments`, which native code may read or write."""
        if not self._job:
            return
        items = [arguments] if isinstance(arguments, str | bytes | os.PathLike) else arguments
        texts = [os.fsdecode(item) for item in items]
        words = [word.strip("\"'") for word in " ".join(texts).split()]  # of a shell command
        for text in {*texts, *words}:
            if os.path.isfile(path := Path(_make_absolute(directory or "."), text)):  # noqa: PTH113
                self._on_read(path, is_tentative=True)

    def _on_list(self, directory: Any) -> None:
        if (job := self._job) and not self._is_installed(path := _make_absolute(directory or ".")):
            # A project's directory also holds results, and unrelated files that come and go.
            is_project = path in map(os.path.abspath, [".", *sys.path])
            is_import = any(name.startswith("importlib") for name in _get_calling_modules()[:1])
            if not (is_project or is_import or _is_bytecode_cache(path) or _holds_results(path)):
                self._add_input(job, path, is_tentative=True)

    def _on_glob(self, directory: Any, pattern: Any) -> None:
        absolute = _make_absolute(Path(glob.escape(_make_absolute(directory)), pattern))
        if (job := self._job) and not self._is_installed(absolute) and not job.is_covered(absolute):
            self._add_input(job, GLOB_PREFIX + absolute, is_tentative=True)

    def _is_installed(self, path: str) -> bool:
        """Whether `path` belongs to the system or to a library, which is then observed."""
        if (path + os.sep).startswith(self._acoubench_roots):
            return True
        for prefix in self._site_prefixes:
            if (path + os.sep).startswith(prefix):
                item = path[len(prefix) :].partition(os.sep)[0]
                if not item or item.endswith("-info") or "*" in item:
                    return True
                self._imported_site_items.add(item)
                if not (job := self._job):
                    return True
                for name in (names := self._states.find_libraries(item)):
                    self._add_input(job, name)
                return bool(names)
        return (path + os.sep).startswith(self._system_prefixes)

    def _add_source(self, job: _TrackedJob, path: str) -> None:
        if path in job.scanned_paths:
            return
        job.scanned_paths.add(path)
        self._add_input(job, path, state := self._imported_sources[path])
        if path in self._plugin_files:
            for name in self._plugin_files.keys() - self._imported_sources.keys():
                self._add_input(job, name, self._plugin_files[name])
        self._add_mentioned(job, self._scan_source(path, state), Path(path).parent)

    def _add_mentioned(self, job: _TrackedJob, scan: SourceScan, directory: Path) -> None:
        """Observe the modules of `scan` that are imported already, and its native files."""
        siblings = [file_set.top_level_names for file_set in job.context.code.modules.values()]
        for name in scan.module_names.difference(*siblings) & sys.modules.keys():
            roots = _find_package_roots(name)
            for path in [path for path in list(self._imported_sources) if path.startswith(roots)]:
                self._add_source(job, path)
        for path in scan.find_native_files([Path.cwd(), directory, directory.parent]):
            self._add_input(job, path, is_tentative=True)

    def _add_input(
        self, job: _TrackedJob, name: str, state: str | None = None, is_tentative: bool = False
    ) -> None:
        if name in self._observed and not is_tentative:
            return
        if not is_library(name):
            if job.is_covered(name):
                return
            self._set_state(job, ENVIRONMENT, self._states.get_state(ENVIRONMENT))
        state = self._observed.get(name) or state or self._states.get_state(name)
        if is_tentative or state == MISSING:
            job.tentative_names.add(name)
        self._set_state(job, name, state)

    def _set_state(self, job: _TrackedJob, name: str, state: str | None) -> None:
        """Observe the input `name`, or discard it if `state` is None."""
        if self._observed.get(name) == state:
            return
        if state is None:
            del self._observed[name]
        else:
            self._observed[name] = state
        if job.context.checkpoint:
            append_to_journal(job.context.checkpoint, {name: state})


def _list_system_directories() -> list[str]:
    """Return the directories of the operating system and of Python, whose version is in the key."""
    return [
        *_SYSTEM_DIRECTORIES,
        *map(sysconfig.get_path, ("stdlib", "platstdlib", "scripts")),
        str(Path(sys.base_prefix, "DLLs")),  # the standard library's extension modules on Windows
        *(path for path in sys.path if path.endswith(".zip") and not Path(path).exists()),
    ]


def _make_absolute(file: Any) -> str:
    return os.path.abspath(os.fsdecode(file))  # noqa: PTH100 (a link may get another target)


def _is_bytecode_cache(path: str) -> bool:
    prefix = sys.pycache_prefix  # from PYTHONPYCACHEPREFIX
    return "__pycache__" in path or bool(prefix and Path(path).is_relative_to(prefix))


def _holds_results(directory: str) -> bool:
    """Whether acoubench writes in `directory`, which a walk of the project then passes through."""
    paths = Path(directory), *Path(directory).parents
    return any((path / MARKER_FILE_NAME).is_file() for path in paths)


def _find_package_roots(name: str) -> tuple[str, ...]:
    """Return the prefixes of the paths of a top-level module's files."""
    try:
        spec = importlib.util.find_spec(name)
    except ValueError:  # an imported module without a spec
        return ()
    if spec and spec.submodule_search_locations:
        return tuple(_make_absolute(path) + os.sep for path in spec.submodule_search_locations)
    return (_make_absolute(spec.origin),) if spec and spec.has_location else ()


def _get_calling_modules() -> list[str]:
    """Return the names of the modules on the stack, innermost first, without this one."""
    names = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(sys._getframe())]
    return [str(name) for name in names if name != __name__]


def _reject_stale_bytecode(bytecode: Path, source: Path) -> None:
    """Python's own check misses an edit that keeps the size and the second of modification."""
    if bytecode.exists() and bytecode.stat().st_mtime_ns <= source.stat().st_mtime_ns:
        raise _StaleBytecodeError
