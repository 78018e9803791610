"""Errors whose message is written for the user, and shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import TYPE_CHECKING

from .terminal import escape_control_characters

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Invalid input. The message names the cause and the fix; the command line exits with 2."""

    def __str__(self) -> str:
        # Messages quote users' files, and a traceback prints them without passing our output code.
        return escape_control_characters(super().__str__())


class UnavailableError(InputError):
    """A requirement, such as a package or a licence, is missing on this machine."""


class SourceImportError(InputError):
    """A user's Python file raised while it was imported. For a model, that is a failed row."""


class NotApplicableError(Exception):
    """A model or metric is undefined on this dataset. The message gives the reason."""


class WriteError(OSError):
    """A file could not be written. The message names the file, the cause and the fix."""


def make_unknown_name_error(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Return the error for a `name` that is not in `known`, with its closest matches."""
    names = {candidate.lower(): candidate for candidate in known}
    if matches := get_close_matches(name.lower(), names, cutoff=0.5):
        hint = f"Did you mean {' or '.join(names[match] for match in matches)}?"
    else:
        hint = f"Choose from: {', '.join(names.values())}." if names else "There are none."
    return InputError(f"Unknown {kind} {name!r}. {hint}")


def format_validation_error(error: "ValidationError") -> str:
    """Format each violation as `field: message, not value`, all on one line."""
    violations = []
    for violation in error.errors():
        field_path = ".".join(map(str, violation["loc"]))
        value = violation["input"]
        suffix = "" if isinstance(value, dict) else f", not {value!r}"
        violations.append(f"{field_path}: {violation['msg']}{suffix}".removeprefix(": "))
    return "; ".join(violations) + "."
