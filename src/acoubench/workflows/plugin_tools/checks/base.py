"""The types and assertions that all checks share."""

import copy
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from acoubench.harness import loading
from acoubench.harness.contracts import Array, Model, Solver, Structure
from acoubench.harness.errors import NotApplicableError
from acoubench.harness.seeding import seed_everything
from acoubench.harness.spec import Spec

SINGLE_DESIGN_COUNT = 3


@dataclass(frozen=True)
class Check:
    """The name of a check, and the advice to show if it fails."""

    name: str
    advice: str


Checks = Iterator[Check]


class ContractViolationError(Exception):
    """An entry ran without an exception, but its result violates its contract."""


def create_instance(kind: str, name: str, solves: str | None = None) -> Any:
    """Return a new instance of the entry `name`, or a copy if the entry is an instance.

    Raises:
        NotApplicableError: If `name` omits an option that has no default.
    """
    spec, target = Spec.parse(name), loading.load_entry(kind, name, solves)
    if isinstance(target, Structure | Solver | Model) or not callable(target):
        instance = loading.create_entry(kind, name, solves)
        # A check fits models, which must not modify the caller's object.
        return copy.deepcopy(instance) if kind == "model" else instance
    for option in inspect.signature(target).parameters.values():
        is_variadic = option.kind in (option.VAR_POSITIONAL, option.VAR_KEYWORD)
        if option.default is option.empty and not is_variadic and option.name not in spec.options:
            raise make_missing_option_error(spec.name, option.name)
    return loading.create_entry(kind, name, solves)


def create_seeded_model(name: str, seed: int) -> Any:
    loading.load_entry("model", name)  # first, so that the libraries it imports are seeded
    seed_everything(seed)
    return create_instance("model", name)


def make_missing_option_error(name: str, option: str) -> NotApplicableError:
    return NotApplicableError(f"The option {option} has no default. Check {name}[{option}=...].")


def require(condition: object, message: str) -> None:
    if not condition:
        raise ContractViolationError(message)


def require_shape(
    values: Array, shape: tuple[int, ...], source: str, *, is_complex: bool = False
) -> None:
    require(values.shape == shape, f"{source} returned the shape {values.shape}, expected {shape}.")
    kinds, expected = ("fiuc", "numbers") if is_complex else ("fiu", "real numbers")
    require(values.dtype.kind in kinds, f"{source} returned {values.dtype}, expected {expected}.")


def require_finite(values: Array, source: str) -> None:
    count = np.count_nonzero(~np.isfinite(values))
    require(not count, f"{count} of the {values.size} values of {source} are NaN or infinite.")


def require_close(first: Array, second: Array, tolerance: float, cause: str) -> None:
    """Require equal shapes, and values within `tolerance`. NaN equals only NaN."""
    require(
        first.shape == second.shape,
        f"{cause} changed the result's shape from {first.shape} to {second.shape}.",
    )
    differs = ~np.isclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
    if differs.any():
        difference = np.abs(first[differs] - 1.0 * second[differs]).max()
        raise ContractViolationError(f"{cause} changed the result by {difference:.3g}.")


def check_row_independence(
    compute_rows: Callable[[Array], Array], spectra: Array, tolerance: float, method: str
) -> Checks:
    """Check that `compute_rows(indices)` is `spectra[indices]` in any order and batch size."""
    indices = np.arange(len(spectra))

    yield Check(
        "order",
        f"Keep no state between designs, or between calls of {method}. Return the rows in the "
        "order of the designs.",
    )
    require_close(spectra[::-1], compute_rows(indices[::-1]), tolerance, "Reversing the designs")

    yield Check(
        "batch",
        f"Compute each row of {method} from its own design only, with no batch statistics. For "
        "one design, return one row, not a flat array.",
    )
    for index in indices[:SINGLE_DESIGN_COUNT]:
        single = compute_rows(indices[[index]])
        require_close(spectra[[index]], single, tolerance, "Passing one design at a time")
