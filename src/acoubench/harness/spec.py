"""The `name[option=value,...]` notation."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from .errors import InputError

_ESCAPED_CHARACTER = re.compile("%(25|2C|5B|5D)")
_ESCAPES = str.maketrans({character: f"%{ord(character):02X}" for character in "%,[]"})
# The path may contain colons, as in C:\models\mine.py:Mine.
_FILE_BASED_NAME = re.compile(r"(?P<path>.+\.py)(?::(?P<attribute>[^:/\\]*))?")


@dataclass(frozen=True)
class Spec:
    """An entry's name and options. Values stay text until the entry's annotations convert them."""

    name: str
    options: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([^\[\]]+)(?:\[(.*)\])?", text.strip())
        if not match:
            raise InputError(f"Cannot read {text!r}. Write name or name[option=value,...].")
        name, items = match[1].strip(), _split_outside_brackets(match[2] or "")
        return cls(name, parse_assignments(items, f"{name}[option=value]"))

    @property
    def file(self) -> Path | None:
        """The path in a file-based name, `path/to/file.py:Class`, or None for any other name."""
        if not (match := _FILE_BASED_NAME.fullmatch(self.name)):
            return None
        path = _ESCAPED_CHARACTER.sub(lambda escape: chr(int(escape[1], 16)), match["path"])
        return Path(path).expanduser()

    @property
    def attribute(self) -> str | None:
        """The `Class` in a file-based name, or None if there is none."""
        match = _FILE_BASED_NAME.fullmatch(self.name)
        return (match and match["attribute"]) or None

    def __str__(self) -> str:
        options = ",".join(f"{name}={value}" for name, value in sorted(self.options.items()))
        return f"{self.name}[{options}]" if options else self.name


def escape_path(path: str | Path) -> str:
    """Percent-encode the characters of `path` that the notation itself uses."""
    return str(path).translate(_ESCAPES)


def parse_assignments(items: Iterable[str], form: str) -> dict[str, str]:
    """Split each `name=value` of `items`. Error messages show `form` as the expected syntax."""
    values = {}
    for item in items:
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise InputError(f"Cannot read {item!r}. Write {form}.")
        if name in values:
            raise InputError(f"{name} is given twice. Give it once.")
        values[name] = value
    return values


def _split_outside_brackets(text: str) -> Iterator[str]:
    depth = start = 0
    for index, character in enumerate(text):
        depth += (character == "[") - (character == "]")
        if character == "," and depth == 0:
            yield text[start:index]
            start = index + 1
    if depth:
        raise InputError(f"The brackets in {text!r} are unbalanced.")
    if text[start:].strip():
        yield text[start:]
