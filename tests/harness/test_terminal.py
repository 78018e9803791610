import io
import logging
import os
import subprocess
import sys

import pytest

from acoubench.harness.errors import InputError
from acoubench.harness.logs import logger
from acoubench.harness.terminal import (
    escape_control_characters,
    escape_unencodable_output,
    format_command,
    quote_windows_argument,
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[2J\x1b]0;title\x07", r"\x1b[2J\x1b]0;title\x07"),
        ("\x9b31m\x00\x7f", r"\x9b31m\x00\x7f"),
        ("failed\rpassed\x08", r"failed\rpassed\x08"),
        ("a\u202ecod.exe", r"a\u202ecod.exe"),
        ("Müller\t频率 ±\r\nC:\\new\n", "Müller\t频率 ±\r\nC:\\new\n"),
    ],
)
def test_only_control_characters_are_escaped(text, expected):
    assert escape_control_characters(text) == expected


def test_errors_and_log_records_are_escaped(capsys):
    logger.log(logging.WARNING, "column \x1b[31m")
    assert capsys.readouterr().err == "column \\x1b[31m\n"
    assert str(InputError("column \x1b[31m")) == "column \\x1b[31m"


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("cp1252", r"-1 dB² <= \u9891 ü \udcff"),
        ("cp932", r"−1 dB^2 <= \u9891 \xfc \udcff"),
        ("cp936", r"-1 dB^2 ≤ 频 ü \udcff"),
        ("utf-8", r"−1 dB² ≤ 频 ü \udcff"),
    ],
)
def test_unencodable_characters_are_substituted_or_escaped(encoding, expected):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    escape_unencodable_output(stream)
    stream.write("−1 dB² ≤ 频 ü \udcff")
    assert stream.buffer.getvalue() == expected.encode(encoding)


def test_formatted_command_passes_arguments_through_the_shell_unchanged():
    arguments = ["mlp[width=3,depth=2]", "a b", "thickness<=30", "R&D (1)", "it's", "", "Müller\\"]
    if os.name != "nt":
        arguments += ["$HOME", "`date`", '"', "*"]
    script = "import sys; print(ascii(sys.argv[1:]))"
    command = format_command(sys.executable, "-c", script, *arguments)
    assert subprocess.check_output(command, shell=True, text=True).strip() == ascii(arguments)


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (r"C:\Users\Müller\a.nc", r"C:\Users\Müller\a.nc"),
        ("mlp[width=3,depth=2]", '"mlp[width=3,depth=2]"'),
        ("thickness<=30", '"thickness<=30"'),
        ("R&D\\", '"R&D\\\\"'),
        (r"\\host\c$\a", r'"\\host\c$\a"'),
        ("it's $x", "'it''s $x'"),
        ("", '""'),
    ],
)
def test_windows_quoting_protects_shell_metacharacters(argument, expected):
    assert quote_windows_argument(argument) == expected
