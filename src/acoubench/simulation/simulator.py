"""A structure paired with a solver and a response."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import numpy as np

from acoubench.harness import loading
from acoubench.harness.contracts import (
    Array,
    Axis,
    Design,
    Response,
    Solver,
    Structure,
    get_response,
)
from acoubench.harness.errors import InputError, UnavailableError
from acoubench.harness.spec import Spec
from acoubench.harness.terminal import format_command

from .selection import (
    SolverLike,
    StructureLike,
    get_axis,
    get_solver_response,
    register_choice,
    select_response,
    select_solver,
    select_structure,
)

# Bounds the memory of a solver's vectorized batch.
VALUES_PER_BATCH = 100_000
# A smaller relative imaginary part of a real response is rounding error.
IMAGINARY_TOLERANCE = 1e-9


@dataclass(frozen=True)
class SolveResult:
    """The spectra of several designs, and the errors of those that failed.

    Attributes:
        spectra: Shape (design, frequency); complex if the response is. A failed design is all NaN.
        errors: The message of each failed design, by its index.
        retry_count: The number of designs that were solved again because their batch failed.
    """

    spectra: Array
    errors: dict[int, str]
    retry_count: int = 0

    @property
    def solved_indices(self) -> Array:
        """The indices of the designs that have no error."""
        return np.delete(np.arange(len(self.spectra)), list(self.errors))


def get_design_error(structure: Structure, design: Design) -> str | None:
    """Return why `design` is infeasible, or None if it is feasible."""
    if names := [name for name, value in design.items() if not math.isfinite(value)]:
        return f"{', '.join(names)} must be a finite number."
    return " ".join(structure.violations(design)) or None


class Simulator:
    """Computes one response of a structure's designs with one solver.

    Args:
        structure: `name[option=value]`. A `FILE.py:Class` loads only if the user has named it.
        solver: The same form. None selects the structure's default. A solver that has the
            structure's name takes the structure's options, unless it is given its own.
        response: None selects the structure's default, or else the solver's.

    Attributes:
        structure_name: With `solver_name`, the names by which a worker loads the same objects.
    """

    def __init__(
        self, structure: str, solver: str | None = None, response: str | Response | None = None
    ) -> None:
        loading.require_trust(structure, solver)
        self.structure_name, self.structure = select_structure(structure)
        self.solver_name, self.solver, self._description_method = select_solver(
            self.structure_name, self.structure, solver
        )
        self.response = select_response(
            self.solver_name, self.solver, response or self.structure.default_response
        )

    @classmethod
    def from_user(
        cls,
        structure: StructureLike,
        solver: SolverLike | None = None,
        response: str | Response | None = None,
    ) -> Self:
        """Create a simulator from the user's own arguments, never from a stored file's names.

        `structure` and `solver` may also be any `FILE.py:Class`, a class or an instance.
        """
        structure_name = register_choice("structure", structure)
        solver_name = None if solver is None else register_choice("solver", solver)
        simulator = cls(structure_name, solver_name, response)
        # One registered name, such as `tmm`, stands for a different class for each description.
        solver_class = solver if isinstance(solver, type) else type(solver)
        if issubclass(solver_class, Solver) and not isinstance(simulator.solver, solver_class):
            raise InputError(
                f"The solver {solver_class.__name__} does not serve {simulator.structure_name}."
            )
        return simulator

    @classmethod
    def from_stored(
        cls,
        structure: str,
        solver: str | None,
        response: str | None = None,
        *,
        source: str,
        requested_solver: SolverLike | None = None,
        allow_external: bool = False,
        option: str | None = "--solver",
    ) -> Self:
        """Create a simulator from names in a stored file, which may come from a third party.

        A stored `FILE.py:Class` loads only if the user has named it too, as `loading` enforces.

        Args:
            source: The file's description in messages, such as "The dataset runs.nc".
            requested_solver: The user's own `--solver`, which replaces `solver`.
            allow_external: Whether the stored `solver` may run another program.
            option: The option that sets `requested_solver`, for messages. None if there is none.

        Raises:
            InputError: If a stored name would run a Python file or another program that the user
                did not name.
        """
        if requested_solver:
            return cls(structure, register_choice("solver", requested_solver), response)
        simulator = cls(structure, solver, response)
        if simulator.solver.external and not allow_external:
            message = f"{source} names a solver that runs another program."
            if option:
                command = format_command(option, simulator.solver_name)
                message += f" If you trust the files that it names, add: {command}"
            raise InputError(message)
        return simulator

    @property
    def axis(self) -> Axis:
        return get_axis(self.structure)

    @property
    def title(self) -> str:
        """The structure and solver for plots, without directories or digests."""
        structure, solver = map(shorten_entry_name, (self.structure_name, self.solver_name))
        return structure if self.solver is self.structure else f"{structure}, solved by {solver}"

    def get_declarations(self) -> dict[str, object]:
        """The recipe keys that a fitted model needs when it cannot load this simulator's code."""
        response, as_built = self.response, self.structure.as_built
        default = get_response(response.name, response.unit)
        declarations = {
            f"response_{name}": getattr(response, name)
            for name in ("label", "low", "high")
            if getattr(response, name) not in (getattr(default, name), -math.inf, math.inf)
        }
        return declarations | ({"as_built": as_built} if as_built else {})

    def list_input_paths(self) -> list[str | Path]:
        """The solver's `files`, and all option values, any of which may be a path."""
        specs = map(Spec.parse, (self.structure_name, self.solver_name))
        values = [unquote(value) for spec in specs for value in spec.options.values()]
        return [*self.solver.files, *values]

    def with_structure_options(self, options: Mapping[str, str]) -> Self:
        """Return a simulator whose structure also has `options`, such as its `as_built` ones."""
        if not options:
            return self
        spec = Spec.parse(self.structure_name)
        solver = None if self.solver is self.structure else self.solver_name
        return type(self)(str(Spec(spec.name, {**spec.options, **options})), solver, self.response)

    def describe(self, design: Design) -> Any:
        """Build the description of `design` that the solver takes."""
        if self._description_method is None:
            return design
        return getattr(self.structure, self._description_method)(design)

    def get_design_error(self, design: Design) -> str | None:
        return get_design_error(self.structure, design)

    def solve(self, designs: Array, frequencies: Array, *, batched: bool = True) -> SolveResult:
        """Solve each feasible row of `designs` in this process. The solver must not be external.

        Args:
            batched: Whether a vectorized solver gets several designs in one call. A batch that
                fails is retried design by design, so with False no design is solved twice.
        """
        if self.solver.external:
            raise TypeError(f"{self.solver_name} must run in a worker. Call batch.compute_spectra.")
        return self.solve_in_worker(designs, frequencies, lambda fraction: None, batched=batched)

    def solve_in_worker(
        self,
        designs: Array,
        frequencies: Array,
        progress: Callable[[float], None],
        *,
        batched: bool = True,
    ) -> SolveResult:
        """Solve with any solver, in a process that may hang or crash if the solver does."""
        _raise_malloc_trim_threshold()
        mappings = [self.structure.space.to_mapping(row) for row in designs]
        errors = {
            index: error
            for index, design in enumerate(mappings)
            if (error := self.get_design_error(design))
        }
        spectra = self.make_nan_spectra(len(designs), len(frequencies))
        retried: list[int] = []

        def solve_indices(indices: list[int]) -> None:
            try:
                values = self._call_solver([mappings[index] for index in indices], frequencies)
            except UnavailableError:
                raise
            except (InputError, ArithmeticError, np.linalg.LinAlgError) as error:
                if len(indices) == 1:
                    errors[indices[0]] = self._format_solver_error(error)
                else:
                    retried.extend(indices)
                    for index in indices:
                        solve_indices([index])
            else:
                spectra[indices] = self._validate_spectra(values, (len(indices), len(frequencies)))

        feasible = [index for index in range(len(designs)) if index not in errors]
        max_batch_size = max(1, VALUES_PER_BATCH // len(frequencies))
        batch_size = max_batch_size if batched and self._is_vectorized else 1
        for start in range(0, len(feasible), batch_size):
            progress(start / len(feasible))
            solve_indices(feasible[start : start + batch_size])
        for index in np.flatnonzero(~np.isfinite(spectra).all(axis=1)):
            errors.setdefault(
                int(index), f"{self.solver_name} returned values that are not finite."
            )
            spectra[index] = np.nan
        return SolveResult(spectra, dict(sorted(errors.items())), len(retried))

    def make_nan_spectra(self, design_count: int, frequency_count: int) -> Array:
        """Allocate spectra of the response's dtype, filled with NaN."""
        dtype = complex if self.response.is_complex else float
        return np.full((design_count, frequency_count), np.nan, dtype)

    @property
    def _is_vectorized(self) -> bool:
        """Whether batches are faster. If not, retrying a failed one would only repeat calls."""
        overridden = type(self.solver).solve_batch is not Solver.solve_batch
        return overridden and self.response == get_solver_response(self.solver)

    def _call_solver(self, designs: list[Design], frequencies: Array) -> Array:
        descriptions = [self.describe(design) for design in designs]
        # A copy, since a solver that scaled the grid in place would change every later result.
        grid = np.array(frequencies, float)
        if self.response == get_solver_response(self.solver):
            return np.asarray(self.solver.solve_batch(descriptions, grid))
        (description,) = descriptions
        return np.asarray(self.solver.solve_response(description, grid, self.response))[None]

    def _validate_spectra(self, values: Array, expected_shape: tuple[int, int]) -> Array:
        if values.shape != expected_shape:
            raise InputError(
                f"{self.solver_name} returned values of shape {values.shape}, expected "
                f"{expected_shape} for (design, frequency). Return one value per frequency."
            )
        if not np.issubdtype(values.dtype, np.number):
            raise InputError(
                f"{self.solver_name} returned {values.dtype} values, expected numbers."
            )
        if self.response.is_complex or not np.iscomplexobj(values):
            return values
        if np.any(np.abs(values.imag) > IMAGINARY_TOLERANCE * np.maximum(np.abs(values.real), 1)):
            raise InputError(
                f"{self.solver_name} returned complex values, but its response "
                f"{self.response.name!r} is real. Return real values, or declare a complex "
                "response, such as acoubench.TRANSMISSION."
            )
        return values.real

    def _format_solver_error(self, error: Exception) -> str:
        if isinstance(error, InputError):
            return str(error)
        return f"{self.solver_name} raised {error!r}. Check the design's values and their units."


def shorten_entry_name(name: str) -> str:
    """Return an entry's `name` for display, without its directory or digest."""
    spec = Spec.parse(name)
    short_name = f"{spec.file.name}:{spec.attribute}" if spec.file else spec.name.partition("@")[0]
    return str(Spec(short_name, spec.options))


def _raise_malloc_trim_threshold() -> None:
    """Prevent glibc from returning a solver's work arrays to the system after every design.

    It retains freed blocks up to the size of the largest that it has freed, at most 32 MB. The page
    faults of reallocating them cost over a third of a finite-element solve.
    """
    np.empty(30_000_000, np.uint8)
