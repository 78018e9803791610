"""Text that is safe to print on a terminal, or to paste into a shell."""

import codecs
import io
import os
import re
import shlex
import sys
from typing import TextIO

# C0 and C1 controls except tab and line ends, and the bidirectional embeddings and isolates.
_CONTROL_CHARACTER = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)"
)
_ASCII_SUBSTITUTES = {
    "−": "-",
    "–": "-",
    "±": "+/-",
    "≤": "<=",
    "≥": ">=",
    "²": "^2",
    "³": "^3",
    "×": "x",
    "·": "*",
    "…": "...",
}


def escape_control_characters(text: str) -> str:
    r"""Replace each character that a terminal would interpret with its escape, such as `\x1b`."""
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def print_text(text: object = "", *, err: bool = False) -> None:
    """Print `text` with control characters escaped, on standard output or, if `err`, error."""
    print(escape_control_characters(str(text)), file=sys.stderr if err else sys.stdout, flush=True)


def escape_unencodable_output(stream: TextIO) -> None:
    """Make `stream` substitute or escape the characters that its encoding lacks, and not raise.

    The encoding stays, because a program that reads a pipe on Windows expects the code page.
    """
    if isinstance(stream, io.TextIOWrapper):
        codecs.register_error("acoubench", _substitute_unencodable_character)
        stream.reconfigure(errors="acoubench")


def _substitute_unencodable_character(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _ASCII_SUBSTITUTES.get(character, ascii(character)[1:-1]), error.start + 1


def format_command(*arguments: object) -> str:
    """Join `arguments` into a command line, quoted for this platform's shell."""
    quote = quote_windows_argument if os.name == "nt" else shlex.quote
    return " ".join(quote(str(argument)) for argument in arguments)


def format_variable_assignment(name: str, value: str) -> str:
    """Return the command that sets an environment variable, in a POSIX shell or in PowerShell."""
    if os.name == "nt":
        return f"$env:{name} = {_quote_powershell_text(value)}"
    return f"export {name}={shlex.quote(value)}"


def quote_windows_argument(argument: str) -> str:
    """Quote `argument` for both cmd and PowerShell.

    No quoting protects a variable in both, so an argument with one is quoted for PowerShell.
    """
    if re.fullmatch(r"[\w\-./\\:=+]+", argument):
        return argument
    if re.search(r"`|\$[\w({?^$:]|%\w+%", argument):
        return _quote_powershell_text(argument)
    # The C runtime halves the backslashes that precede a double quote.
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""') + '"'


def _quote_powershell_text(text: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"
