"""Pickling a class or instance for workers, with a digest that is the same in every process."""

import hashlib
import io
import secrets
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from acoubench.harness.execution.code import PickledObject

# These vary with the position of a cell, or with what else the process has imported or pickled.
_VOLATILE_KEYS = ("__file__", "__firstlineno__", "__slotnames__", "_cloudpickle_submodules")
_CODE_ATTRIBUTES = (
    "co_argcount",
    "co_cellvars",
    "co_code",
    "co_consts",
    "co_exceptiontable",
    "co_flags",
    "co_freevars",
    "co_kwonlyargcount",
    "co_name",
    "co_names",
    "co_posonlyargcount",
    "co_varnames",
)


def pickle_object(value: object, name: str) -> PickledObject:
    """Pickle `value` with the classes, functions and global variables that it refers to."""
    try:
        content = cloudpickle.dumps(value)
        pickler = _DigestPickler()
        digest = pickler.compute_digest(value)
    except Exception as error:
        message = (
            f"Cannot send {name} to a worker process: {error}. Create that value inside a method, "
            "and not in a global variable or an attribute."
        )
        return PickledObject(b"", secrets.token_hex(32), error=message)
    paths = {path for module in pickler.module_names if (path := _find_local_module(module))}
    return PickledObject(content, digest, tuple(sorted(map(str, paths))))


def get_import_root(module_path: Path) -> Path:
    """Return the directory from which a top-level module or package is imported."""
    return module_path.parents[1] if module_path.name == "__init__.py" else module_path.parent


class _DigestPickler(cloudpickle.Pickler):
    """Omits what cloudpickle writes differently in each process. Its output cannot be loaded."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        super().__init__(self._buffer)
        self.module_names: set[str] = set()

    def compute_digest(self, value: object) -> str:
        self.dump(value)
        return hashlib.sha256(self._buffer.getbuffer()).hexdigest()

    def persistent_id(self, value: Any) -> object:
        """Return a replacement for `value`, or None to pickle it as it is."""
        if type(value) is str:  # the memo would record which equal strings are one object
            return bytearray(value.encode(errors="surrogatepass"))
        if type(value) in (set, frozenset):  # their order depends on the hash seed
            return [type(value), *sorted(value, key=repr)]
        if type(value) is dict and any(key in value for key in _VOLATILE_KEYS):
            return {key: item for key, item in value.items() if key not in _VOLATILE_KEYS}
        if isinstance(value, CodeType):  # without its file name and line numbers
            return [getattr(value, attribute) for attribute in _CODE_ATTRIBUTES]
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.Tensor) and value.layout == torch.strided:
            # Its own pickle contains its memory address.
            content = value.detach().cpu().contiguous().reshape(-1).view(torch.uint8).numpy()
            return [type(value), str(value.dtype), value.shape, value.requires_grad, content]
        if isinstance(value, TypeVar):
            return [value.__name__]
        if isinstance(value, ModuleType):
            self.module_names.add(value.__name__)
        return None

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        if reduced is NotImplemented and isinstance(value, type | FunctionType):
            self.module_names.add(value.__module__)
        elif isinstance(value, type) and len(reduced) > 2:
            # The last arguments of a class that is pickled by value are a random ID and None.
            constructor, arguments, *state = reduced
            return (constructor, arguments[:-2], *state)
        return reduced


def _find_local_module(name: str) -> Path | None:
    """Return the file of a module in the working or script directory, which a cluster lacks."""
    top_level_name = name.partition(".")[0]
    file = getattr(sys.modules.get(top_level_name), "__file__", None)
    if not file or top_level_name in ("__main__", "acoubench"):
        return None
    path = Path(file).resolve()
    is_local = get_import_root(path) in (Path.cwd().resolve(), Path(sys.path[0]).resolve())
    return path if is_local and path.suffix == ".py" else None
