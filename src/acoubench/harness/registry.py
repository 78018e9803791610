"""The entries that installed plugins register through entry points, the built-ins included."""

import json
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Final, Literal

import pluggy

from . import hooks, trial_import
from .errors import InputError, UnavailableError, make_unknown_name_error
from .hooks import CONTRACT_VERSION, Entry

FAILED_PLUGIN: Final = "plugin"

_ENTRY_POINT_GROUP = "acoubench"


class PluginKind(StrEnum):
    """A kind of entry. Each has one hook, and `acoubench list` shows them in this order."""

    STRUCTURE = "structure"
    SOLVER = "solver"
    MODEL = "model"
    METRIC = "metric"
    DATASET = "dataset"
    SUITE = "suite"
    TASK = "task"

    @property
    def plural(self) -> str:
        return f"{self}s"

    @property
    def hook_name(self) -> str:
        return f"acoubench_{self.plural}"

    @classmethod
    def parse(cls, text: str) -> "PluginKind":
        """Return the kind whose singular or plural name is `text`, or raise `InputError`."""
        try:
            return cls(text.lower().removesuffix("s"))
        except ValueError:
            raise make_unknown_name_error("kind", text, (kind.plural for kind in cls)) from None


@dataclass(frozen=True)
class Listing:
    """A registered entry, or a plugin that failed to load.

    Attributes:
        kind: `FAILED_PLUGIN` for a plugin that failed to load.
        package: The top-level package of its entry point.
        rejected: The reason why the registry does not use the entry, if it does not.
        entry_point: The entry point that registered it.
    """

    kind: PluginKind | Literal["plugin"]
    entry: Entry
    package: str
    rejected: str | None = None
    entry_point: EntryPoint | None = field(default=None, repr=False)

    @property
    def unavailable(self) -> str | None:
        """The reason why the entry cannot be used on this machine, or None if it can."""
        if self.rejected or not self.entry.unavailable:
            return self.rejected
        if self.entry_point and (reason := _find_availability_timeout(self.entry_point)):
            return reason
        try:
            return self.entry.unavailable()
        except Exception as error:
            return f"its availability check raised {error!r}"


def list_entries(kind: str | None = None) -> list[Listing]:
    """Return the entries of `kind`, or of every kind, followed by plugins that failed to load."""
    kinds = list(PluginKind) if kind is None else [PluginKind.parse(kind)]
    return [listing for each in (*kinds, FAILED_PLUGIN) for listing in _get_listings(each)]


def get_entries(kind: str) -> list[Entry]:
    """Return the accepted entries of `kind`, in the order of registration."""
    return [listing.entry for listing in _get_listings(PluginKind(kind)) if not listing.rejected]


def get_names(kind: str) -> list[str]:
    return [entry.name for entry in get_entries(kind)]


def find_entry(kind: str, name: str, solves: str | None = None) -> Entry:
    """Return the entry `name`; for a solver, the one for the description `solves` if given."""
    listings = _get_listings(PluginKind(kind))
    matches = [
        listing
        for listing in listings
        if listing.entry.name == name and solves in (None, listing.entry.solves)
    ]
    if not matches:
        error = make_unknown_name_error(kind, name, (listing.entry.name for listing in listings))
        failures = "".join(
            f" The plugin {listing.entry.name!r} is not in use: {listing.rejected}."
            for listing in _get_listings(FAILED_PLUGIN)
        )
        raise InputError(f"{error}{failures}")
    match = min(matches, key=lambda listing: bool(listing.rejected))
    if reason := match.unavailable:
        raise UnavailableError(f"The {kind} {name!r} is unavailable: {reason}.")
    return match.entry


def get_worker_environment() -> dict[str, str]:
    """Return the environment variables that stop a worker from repeating the import check."""
    return {trial_import.RESULT_VARIABLE: json.dumps(_find_timed_out_plugins(_get_entry_points()))}


def _get_listings(kind: str) -> list[Listing]:
    return [listing for listing in _discover_listings() if listing.kind == kind]


@cache
def _discover_listings() -> list[Listing]:
    listings = []
    package_by_key: dict[tuple[PluginKind, str, str | None], str] = {}
    installed = _get_entry_points()
    timed_out = _find_timed_out_plugins(installed)
    for entry_point in installed:
        package = _get_package(entry_point)
        if entry_point.value in timed_out:
            listings.append(_make_failure_listing(entry_point, timed_out[entry_point.value]))
            continue
        try:
            entries = _load_entries(entry_point)
        except (Exception, SystemExit) as error:
            listings.append(_make_failure_listing(entry_point, f"it failed to load with {error!r}"))
            continue
        for kind, entry in entries:
            key = (kind, entry.name, entry.solves)
            rejected = None
            if entry.contract > CONTRACT_VERSION:
                rejected = (
                    f"it needs contract {entry.contract}, and this acoubench has "
                    f"{CONTRACT_VERSION}; upgrade acoubench"
                )
            elif key in package_by_key:
                rejected = f"its name is already taken by {package_by_key[key]}"
            else:
                package_by_key[key] = package
            listings.append(Listing(kind, entry, package, rejected, entry_point))
    return listings


def _make_failure_listing(entry_point: EntryPoint, reason: str) -> Listing:
    entry = Entry(entry_point.name, "", entry_point.value)
    return Listing(FAILED_PLUGIN, entry, _get_package(entry_point), reason)


def _get_entry_points() -> tuple[EntryPoint, ...]:
    """The built-ins come first, so that a third party cannot take one of their names."""
    ordered = sorted(
        entry_points(group=_ENTRY_POINT_GROUP),
        key=lambda entry_point: (not _is_built_in(entry_point), _get_package(entry_point)),
    )
    return tuple(ordered)


def _get_package(entry_point: EntryPoint) -> str:
    return entry_point.module.partition(".")[0]


def _is_built_in(entry_point: EntryPoint) -> bool:
    return _get_package(entry_point) == "acoubench"


def _load_entries(entry_point: EntryPoint) -> list[tuple[PluginKind, Entry]]:
    """Call one plugin's hooks on a manager of its own, so that its errors affect no other."""
    manager = pluggy.PluginManager("acoubench")
    manager.add_hookspecs(hooks)
    with redirect_stdout(sys.stderr):  # standard output is reserved for results
        manager.register(entry_point.load())
        manager.check_pending()
        entries = [
            (kind, entry)
            for kind in PluginKind
            for result in getattr(manager.hook, kind.hook_name)()
            for entry in result
        ]
    if not all(isinstance(entry, Entry) for _, entry in entries):
        raise TypeError("its hooks must yield acoubench.Entry objects")
    return entries


def _find_timed_out_plugins(installed: tuple[EntryPoint, ...]) -> dict[str, str]:
    third_party = tuple(entry_point for entry_point in installed if not _is_built_in(entry_point))
    return trial_import.find_timed_out_plugins(third_party, _load_entries, "load")


def _find_availability_timeout(entry_point: EntryPoint) -> str | None:
    """Return a reason if the `Entry.unavailable` functions of a third-party plugin hang."""
    if _is_built_in(entry_point):
        return None
    action = "check its availability"
    reasons = trial_import.find_timed_out_plugins((entry_point,), _check_availability, action)
    return reasons.get(entry_point.value)


def _check_availability(entry_point: EntryPoint) -> None:
    for _, entry in _load_entries(entry_point):
        if entry.unavailable:
            with suppress(Exception):  # `Listing.unavailable` reports it
                entry.unavailable()
