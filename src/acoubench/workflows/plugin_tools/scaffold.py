"""`acoubench plugin new`: write a plugin package that installs and passes its tests."""

import re
from pathlib import Path
from string import Template

from acoubench.harness import registry
from acoubench.harness.errors import InputError, make_unknown_name_error

TEMPLATE_KINDS = ("model", "solver", "structure", "task")
TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
NAME_PATTERN = re.compile(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*")
MAX_NAME_LENGTH = 40


def new_plugin(name: str, kind: str, out: str | Path | None = None) -> Path:
    """Write a package that registers the entry `name`, and return its directory.

    Args:
        kind: `model`, `solver`, `structure` or `task`.
        out: A new or empty directory. The default is `name`.
    """
    if kind not in TEMPLATE_KINDS:
        raise make_unknown_name_error("kind", kind, TEMPLATE_KINDS)
    if not NAME_PATTERN.fullmatch(name) or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"{name!r} is not a valid entry name. Use up to {MAX_NAME_LENGTH} lower-case letters, "
            "digits and hyphens, starting with a letter, as in my-model."
        )
    directory = Path(out or name)
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise InputError(f"{directory} already exists. Set --out to a new or empty directory.")
    package = f"acoubench_{name.replace('-', '_')}"
    entry_names = {name, f"{name}-baseline"} if kind == "task" else {name}
    for listing in registry.list_entries():
        if listing.entry.name in entry_names or package == listing.package:
            raise InputError(f"The name {name} is taken by {listing.package}. Choose another.")

    stem = re.sub("[-_]", "", name.title()).removesuffix(kind.title())
    substitutions = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": package.replace("_", "-"),
        # With the kind as its suffix, the class name is no keyword, and shadows no import.
        "class": (stem or "My") + kind.title(),
    }
    for source in (TEMPLATE_DIRECTORY / "common", TEMPLATE_DIRECTORY / kind):
        for template in source.rglob("*.template"):
            parts = template.relative_to(source).with_suffix("").parts
            path = directory.joinpath(*(f"src/{package}" if p == "package" else p for p in parts))
            path.parent.mkdir(parents=True, exist_ok=True)
            text = Template(template.read_text(encoding="utf-8")).substitute(substitutions)
            path.write_text(text, encoding="utf-8")
    return directory
