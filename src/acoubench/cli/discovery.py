"""Discovery of commands: adding a module to a package adds its command."""

import importlib
import pkgutil

import typer


def add_commands(app: typer.Typer, package: str) -> None:
    """Add the `app` of each module in `package` that has one."""
    for module_info in pkgutil.iter_modules(importlib.import_module(package).__path__):
        module = importlib.import_module(f"{package}.{module_info.name}")
        if hasattr(module, "app"):
            app.add_typer(module.app)
