"""The journal of a checkpoint: the inputs that its job had observed when it was killed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def delete_checkpoint(checkpoint: Path) -> None:
    checkpoint.unlink(missing_ok=True)
    get_journal_path(checkpoint).unlink(missing_ok=True)


def get_journal_path(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.name}-inputs")


def append_to_journal(checkpoint: Path, states: Mapping[str, str | None]) -> None:
    """Record `states` by input name. None removes an input."""
    with get_journal_path(checkpoint).open("a", encoding="ascii") as file:
        file.write(json.dumps(states) + "\n")


def read_journal(checkpoint: Path) -> dict[str, str] | None:
    """Return the states by input name, or None if the journal is missing or damaged."""
    states: dict[str, str | None] = {}
    with suppress(OSError, ValueError, TypeError):
        for line in get_journal_path(checkpoint).read_text(encoding="ascii").splitlines():
            states |= json.loads(line)
        return {name: state for name, state in states.items() if state}
    return None
