"""Detection of COMSOL without importing MPh, which replaces `sys.exit` and the exit handlers."""

import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from acoubench.harness.terminal import format_command

# The directories that MPh searches on Linux and macOS, in addition to PATH.
INSTALLATION_DIRECTORIES = ("/usr/local", "~/.local", "/Applications", "~/Applications")


def get_unavailable_reason() -> str | None:
    if find_spec("mph") is None:
        command = format_command("pip", "install", ".[comsol]")
        return f"MPh is not installed; in the checkout, run: {command}"
    if not (shutil.which("comsol") or _is_in_default_location()):
        return "COMSOL was not found; install it, or put its `comsol` program on the PATH"
    return None


def _is_in_default_location() -> bool:
    if sys.platform == "win32":
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Comsol"):
            return True
    return any(
        path.name.lower().startswith("comsol")
        for directory in INSTALLATION_DIRECTORIES
        for path in Path(directory).expanduser().glob("*/")
    )
