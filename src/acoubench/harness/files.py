"""Atomic writes, digests, and the checks that protect users' files from being overwritten."""

import errno
import hashlib
import os
import re
import secrets
import socket
import time
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from .errors import InputError, WriteError

MARKER_FILE_NAME = ".acoubench"
REPLACE_RETRY_DELAYS_SECONDS = (0.05, 0.2, 0.75)

_WINDOWS_DEVICE_NAME = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_LOCKED_FILE_CAUSE = "it is open in another program, such as Excel, or it is read-only"


def get_cache_directory() -> Path:
    """Return `ACOUBENCH_HOME` if it is set, and otherwise the user's cache directory."""
    return Path(os.environ.get("ACOUBENCH_HOME") or platformdirs.user_cache_path("acoubench"))


def compute_digest(content: bytes | str) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None


def slugify(text: str, max_stem_length: int = 60) -> str:
    """Return a file name that is valid on every system, and unique to `text`.

    Unless `text` is such a name already, the stem is followed by a hyphen and 8 digits of a digest.
    """
    stem = re.sub(r"[^a-z0-9]+", "-", text.lower())[:max_stem_length].strip("-")
    if stem == text and not _WINDOWS_DEVICE_NAME.fullmatch(stem):
        return stem
    return f"{stem}-{compute_digest(text)[:8]}".lstrip("-")


def escape_spreadsheet_formula(text: str) -> str:
    """Return `text` as a CSV cell that a spreadsheet does not evaluate as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds.

    Raises:
        WriteError: If the file cannot be written or replaced. `path` keeps its content.
    """
    with _create_temporary_path(path) as temporary:
        yield temporary
        if not _try_replace(temporary, path):
            raise WriteError(
                f"Cannot replace {path}: {_LOCKED_FILE_CAUSE}. Close it, and repeat the command."
            )


@contextmanager
def write_output_file(path: Path) -> Iterator[Path]:
    """Like `atomic`, for a file that the user named: it replaces only acoubench's own output.

    If another program locks `path` during the block, the content is kept under another name.
    """
    check_output_path(path)
    with _create_temporary_path(path) as temporary:
        yield temporary
        digest = compute_file_digest(temporary)
        if not _try_replace(temporary, path):
            fallback_path = temporary.replace(path.with_stem(f"{path.stem}-{digest[:8]}"))
            raise WriteError(
                f"Cannot replace {path}: {_LOCKED_FILE_CAUSE}. "
                f"The new content is in {fallback_path}."
            )
    _record_output_digest(path, digest)


@contextmanager
def _create_temporary_path(path: Path) -> Iterator[Path]:
    """Yield a sibling of `path` that is deleted on failure, and whose errors name `path`."""
    name = f"{_get_temporary_prefix()}{os.getpid()}-{secrets.token_hex(4)}{path.suffix}"
    temporary = path.with_name(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        remove_orphaned_files(path.parent)
    except OSError as error:
        raise _make_write_error(path, error) from error
    try:
        yield temporary
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if (
            isinstance(error, OSError)
            and not isinstance(error, WriteError)
            and (error.filename is None or name in str(error.filename))
        ):
            raise _make_write_error(path, error) from error
        raise


def _make_write_error(path: Path, cause: OSError) -> WriteError:
    is_full = cause.errno in (errno.ENOSPC, errno.EDQUOT)
    fix = "Free some space" if is_full else "Fix that"
    error = WriteError(
        f"Cannot write {path}: {cause.strerror or cause}. {fix}, and repeat the command."
    )
    error.errno = cause.errno
    return error


def _try_replace(source: Path, destination: Path) -> bool:
    """Return False if `destination` stays locked. On Windows, any reader locks a file."""
    for delay in (*REPLACE_RETRY_DELAYS_SECONDS, 0):
        with suppress(PermissionError):
            source.replace(destination)
            return True
        time.sleep(delay)
    return False


def remove_orphaned_files(directory: Path) -> None:
    """Delete the temporary files that killed processes of this host left in `directory`."""
    prefix = _get_temporary_prefix()
    for name in os.listdir(directory):  # noqa: PTH208 (several times faster than glob)
        if name.startswith(prefix) and (pid := name.split("-")[2]).isdecimal():
            import psutil  # slow to import, and rarely needed

            if not psutil.pid_exists(int(pid)):
                with suppress(OSError):  # it may belong to another user
                    (directory / name).unlink()


@cache
def _get_temporary_prefix() -> str:
    return f".partial-{compute_digest(socket.gethostname())[:8]}-"


def prepare_output_directory(directory: Path) -> Path:
    """Create `directory` and mark it as acoubench's, unless it contains other files."""
    _check_directory_is_writable(directory)
    directory.mkdir(parents=True, exist_ok=True)
    # List first: a concurrent run creates the marker before any other file.
    if any(directory.iterdir()) and not (directory / MARKER_FILE_NAME).exists():
        raise InputError(
            f"{directory} contains files that acoubench did not write. Choose another --out."
        )
    (directory / MARKER_FILE_NAME).touch()
    return directory


def _check_directory_is_writable(directory: Path) -> None:
    existing = next(path for path in (directory, *directory.parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{existing} is a file, not a directory. Choose another --out.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"You may not write in {existing.absolute()}. Choose another --out.")


def check_output_path(path: Path) -> None:
    """Raise `InputError` if `path` is not writable, or has content that acoubench did not write."""
    _check_directory_is_writable(path.parent)
    if path.is_dir():
        raise InputError(f"{path} is a directory. Name a file in it.")
    if not path.is_file():
        return
    try:
        path.open("r+b").close()
    except PermissionError:
        raise InputError(
            f"Cannot replace {path}: {_LOCKED_FILE_CAUSE}. Close it, or choose another name."
        ) from None
    if path.stat().st_size and not _is_recorded_output(path):
        raise InputError(
            f"{path} exists, and is not as acoubench wrote it. Remove it, or choose another name."
        )


def validate_output_path(out: str | Path, suffixes: Sequence[str]) -> Path:
    """Check the suffix of `out` and apply `check_output_path`. Call it before the work starts."""
    out = Path(out)
    if out.suffix.lower() not in suffixes:
        raise InputError(f"Cannot write {out}. End its name in {' or '.join(suffixes)}.")
    check_output_path(out)
    return out


def _record_output_digest(path: Path, digest: str) -> None:
    """A CSV file or an image cannot be marked as acoubench's, so its digest is stored elsewhere."""
    try:
        cache_entry = _get_digest_cache_path(digest)
        cache_entry.parent.mkdir(parents=True, exist_ok=True)
        cache_entry.touch()
    except OSError:  # the cache is read-only
        with suppress(OSError), atomic(_get_digest_sidecar_path(path)) as temporary:
            temporary.write_bytes(digest.encode())


def _is_recorded_output(path: Path) -> bool:
    digest = compute_file_digest(path)
    with suppress(OSError):
        if _get_digest_cache_path(digest).exists():
            return True
    with suppress(OSError):
        return _get_digest_sidecar_path(path).read_bytes() == digest.encode()
    return False


def _get_digest_cache_path(digest: str) -> Path:
    return get_cache_directory() / "written" / digest


def _get_digest_sidecar_path(path: Path) -> Path:
    return path.with_name(f".{path.name}{MARKER_FILE_NAME}")


def reject_overwriting_inputs(
    outputs: Iterable[str | Path | None], inputs: Iterable[object]
) -> None:
    """Raise `InputError` if writing `outputs` could overwrite one of `inputs`.

    A directory stands for every existing file below it, so pass one only if the caller may write,
    or read, any file in it. Links and alternative spellings of a path are detected.

    Args:
        outputs: Files and directories. None is ignored.
        inputs: Files and directories. Other objects are ignored, and so is a `str` that names a
            directory, because it may be the name of a registered entry.
    """
    input_paths = [
        path
        for item in inputs
        if (path := _get_existing_path(item)) and (isinstance(item, Path) or path.is_file())
    ]
    for output in filter(None, map(_get_existing_path, outputs)):
        for input_path in input_paths:
            if _contains_path(output, input_path) or (
                output.is_file() and _contains_path(input_path, output)
            ):
                raise InputError(
                    f"The output {output} would overwrite the input {input_path}. "
                    "Choose another output path."
                )


def _get_existing_path(item: object) -> Path | None:
    if isinstance(item, str | Path) and item:
        with suppress(OSError, RuntimeError):  # too long for a path, or an unknown ~user
            if (path := Path(item)).exists() or (path := path.expanduser()).exists():
                return path
    return None


def _contains_path(container: Path, path: Path) -> bool:
    """Return whether `container` is `path`, or a directory above it."""
    path = path.resolve()
    return any(map(container.samefile, (path, *path.parents)))
