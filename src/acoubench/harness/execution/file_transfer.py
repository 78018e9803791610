"""Moving a job's context to a machine that shares no files, nor perhaps an operating system."""

import io
import os
import pickle
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote, unquote

from .code import FileSet
from .job import Context

# The user's files are copied below it by their absolute paths, so relative paths between them hold.
MIRROR_DIRECTORY = "mirror"


def pack_context(context: Context[Any]) -> tuple[bytes, dict[str, Path]]:
    """Return the pickle of `context` with relative paths, and the local file for each path.

    Jobs that use the same file give it the same path, so it is sent once to each node.
    """
    files: dict[str, Path] = {}

    def add_files(file_set: FileSet, directory: Path) -> FileSet:
        relocated = replace(file_set, directory=directory)
        files.update(zip(map(Path.as_posix, relocated.paths), file_set.paths, strict=True))
        return relocated

    def add_versioned(file_set: FileSet) -> FileSet:
        return add_files(file_set, Path(file_set.get_stat_signature()[:24]))

    def add_mirrored(file_set: FileSet) -> FileSet:
        anchor, *parts = Path(os.path.normpath(file_set.directory)).parts
        return add_files(file_set, Path(MIRROR_DIRECTORY, quote(anchor, safe=""), *parts))

    packed = _relocate_files(context, add_versioned, add_mirrored)
    packed = replace(
        packed,
        settings=_LazyPickle(_dump_portably(context.settings)),
        checkpoint=context.checkpoint and Path(context.checkpoint.name),
    )
    return _dump_portably(packed), files


def unpack_context(content: bytes, directory: Path, checkpoint_directory: Path) -> Context[Any]:
    """Return the context of `pack_context`, for files that were copied to `directory`."""

    def prepend_directory(file_set: FileSet) -> FileSet:
        return replace(file_set, directory=directory / file_set.directory)

    packed = pickle.loads(content)
    return replace(
        _relocate_files(packed, prepend_directory, prepend_directory),
        settings=packed.settings.defer_loading(),
        checkpoint=packed.checkpoint and checkpoint_directory / packed.checkpoint,
    )


def restore_input_names(observed_inputs: Mapping[str, str], directory: Path) -> dict[str, str]:
    """Replace each path of a copy in `directory` by the path of the coordinator's original."""
    mirror = re.compile(re.escape(str(directory / MIRROR_DIRECTORY)) + r"[/\\]([^/\\]+)[/\\]?")
    return {
        mirror.sub(lambda match: unquote(match[1]), name): state
        for name, state in observed_inputs.items()
    }


def _relocate_files(
    context: Context[Any],
    relocate_data: Callable[[FileSet], FileSet],
    relocate_code: Callable[[FileSet], FileSet],
) -> Context[Any]:
    inputs = {
        name: relocate_data(FileSet(path.parent, (path.name,))).main_path
        for name, path in context.inputs.items()
    }
    dependencies = {}
    for name, record in context.dependencies.items():
        directory = relocate_data(FileSet(record.path.parent, tuple(record.files))).directory
        dependencies[name] = replace(record, path=directory / record.path.name)
    code = replace(
        context.code,
        modules={name: relocate_code(item) for name, item in context.code.modules.items()},
        files={name: relocate_code(item) for name, item in context.code.files.items()},
    )
    return replace(context, inputs=inputs, dependencies=dependencies, code=code)


@dataclass(frozen=True)
class _LazyPickle:
    """A value that the dask worker forwards without importing its class."""

    content: bytes
    is_loaded_next: bool = False

    def defer_loading(self) -> "_LazyPickle":
        """Return a copy that becomes the value itself when it is next unpickled."""
        return replace(self, is_loaded_next=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return (pickle.loads if self.is_loaded_next else _LazyPickle), (self.content,)


class _PortablePickler(pickle.Pickler):
    """Pickles paths as the receiver's kind: a `WindowsPath` cannot be created on POSIX."""

    def reducer_override(self, value: Any) -> Any:
        return (Path, (value.as_posix(),)) if isinstance(value, PurePath) else NotImplemented


def _dump_portably(value: object) -> bytes:
    _PortablePickler(buffer := io.BytesIO()).dump(value)
    return buffer.getvalue()
