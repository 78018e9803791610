"""Facts about entries, kept between runs so that a run with no pending job imports none."""

from contextlib import suppress
from pathlib import Path

from acoubench.harness.files import atomic, compute_digest, get_cache_directory


def read_cached_text(name: str, code_digest: str) -> str | None:
    """Return the text that was stored under `name`, unless it was for another `code_digest`."""
    with suppress(OSError):
        stored_digest, _, text = _get_path(name).read_text("utf-8", "replace").partition(" ")
        if stored_digest == code_digest:
            return text
    return None


def write_cached_text(name: str, code_digest: str, text: str) -> None:
    """Store `text`, unless the cache directory is read-only."""
    with suppress(OSError), atomic(_get_path(name)) as temporary:
        temporary.write_text(f"{code_digest} {text}", "utf-8")


def _get_path(name: str) -> Path:
    return get_cache_directory() / "tasks" / compute_digest(name)
