"""The checks that structures and solvers share: of the spectra that a pair of them computes."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from acoubench.datasets.recipe import draw_designs
from acoubench.harness.contracts import (
    RESPONSES,
    TL,
    Array,
    Design,
    Response,
    ScatteringSolver,
    Solver,
    Structure,
    compute_response,
)
from acoubench.harness.errors import InputError, NotApplicableError, UnavailableError
from acoubench.simulation.simulator import get_design_error

from .base import (
    Check,
    Checks,
    check_row_independence,
    require,
    require_close,
    require_finite,
    require_shape,
)

DESIGN_COUNT = 3
MAX_REJECTED_DESIGNS = 30
MAX_FREQUENCY_COUNT = 12
# Absolute for dB and for S; otherwise relative to the response's range or largest magnitude.
TOLERANCE = 1e-4
# A solver that takes longer for one design is checked on that design only.
SLOW_SOLVE_SECONDS = 5.0


@dataclass
class Trial:
    """A solver, and the few designs and frequencies of a structure on which it is checked.

    Attributes:
        describe: Builds the solver's input from a design.
        designs: With `spectra` and `solve_seconds`, set by `solve_first_designs`.
    """

    structure: Structure
    solver: Solver[Any]
    describe: Callable[[Design], Any]
    designs: list[Design] = field(default_factory=list)
    spectra: list[Array] = field(default_factory=list)
    solve_seconds: float = 0.0

    @property
    def frequencies(self) -> Array:
        """A new array of evenly spaced points of the structure's grid."""
        grid = np.array(self.structure.frequencies, dtype=float)
        return grid[:: -(-len(grid) // MAX_FREQUENCY_COUNT)]

    @property
    def is_slow(self) -> bool:
        return self.solve_seconds > SLOW_SOLVE_SECONDS

    @cached_property
    def scattering_matrices(self) -> Array:
        """S of a `ScatteringSolver`, in shape (design, frequency, port, port)."""
        assert isinstance(self.solver, ScatteringSolver)
        descriptions = map(self.describe, self.designs)
        return np.array([self.solver.scattering(each, self.frequencies) for each in descriptions])

    def solve_first_designs(self) -> None:
        """Call `solve` on sampled designs, skipping those that it rejects with `InputError`."""
        space, rejected_count = self.structure.space, 0
        rows = draw_feasible_designs(self.structure, DESIGN_COUNT)
        while len(self.designs) < DESIGN_COUNT and not (self.designs and self.is_slow):
            if (index := len(self.designs) + rejected_count) == len(rows):
                rows = np.vstack([rows, draw_feasible_designs(self.structure, 1, rows)])
            design, start_time = space.to_mapping(rows[index]), time.process_time()
            try:
                spectrum = self.solver.solve(self.describe(design), self.frequencies)
            except InputError as error:
                rejected_count += 1
                if isinstance(error, UnavailableError) or rejected_count > MAX_REJECTED_DESIGNS:
                    raise
                continue
            self.solve_seconds = time.process_time() - start_time
            self.designs.append(design)
            self.spectra.append(np.array(spectrum))

    def solve_batch(self, indices: Iterable[int]) -> Array:
        descriptions = [self.describe(self.designs[index]) for index in indices]
        return np.array(self.solver.solve_batch(descriptions, self.frequencies))

    def solve_response(self, response: Response) -> Array:
        """Compute `response` in shape (design, frequency)."""
        if response == self.solver.response and self.spectra:
            return np.array(self.spectra)
        if isinstance(self.solver, ScatteringSolver) and response in RESPONSES.values():
            return compute_response(self.scattering_matrices, response)
        solve = self.solver.solve_response
        return np.array([solve(self.describe(d), self.frequencies, response) for d in self.designs])


def draw_feasible_designs(
    structure: Structure, count: int, excluded: Iterable[Array] = ()
) -> Array:
    get_error = partial(get_design_error, structure)
    return draw_designs(structure.space, count, 0, get_error, list(excluded))


def check_values(trial: Trial) -> Checks:
    """Check the spectra of `trial` against the physical laws of its solver's responses."""
    solver, response = trial.solver, trial.solver.response
    for spectrum in trial.spectra:
        require_shape(spectrum, trial.frequencies.shape, "solve", is_complex=response.is_complex)

    yield Check(
        "finite",
        "Guard divisions and logarithms, and describe no part whose size is 0 or not finite.",
    )
    require_finite(np.array(trial.spectra), "solve")

    if isinstance(solver, ScatteringSolver):
        yield from _check_scattering(trial, solver)
    for each in solver.responses:
        yield Check("range", _format_range_advice(each))
        _require_physical_range(trial, each)


def check_independence(trial: Trial, create_solver: Callable[[], Solver[Any]]) -> Checks:
    """Check that a spectrum depends on nothing but its design."""
    yield Check(
        "repeatable", "Use no unseeded generator, and keep no state between designs or calls."
    )
    if trial.is_slow:
        raise NotApplicableError(
            f"One design takes {trial.solve_seconds:.0f} s. For the remaining checks, give the "
            "solver coarser options in brackets."
        )
    spectra = np.array(trial.spectra)
    tolerance = _compute_tolerance(trial.solver.response, spectra)
    repeated = create_solver().solve(trial.describe(trial.designs[0]), trial.frequencies)
    require_close(spectra[0], np.array(repeated), tolerance, "Solving the same design again")

    yield Check("solve_batch", "From solve_batch, return what solve returns for each design.")
    batch = trial.solve_batch(range(len(spectra)))
    require_shape(batch, spectra.shape, "solve_batch", is_complex=trial.solver.response.is_complex)

    yield from check_row_independence(trial.solve_batch, batch, tolerance, "solve_batch")
    require_close(spectra, batch, tolerance, "Calling solve_batch in place of solve")


def _check_scattering(trial: Trial, solver: ScatteringSolver[Any]) -> Checks:
    yield Check(
        "energy balance",
        "No more power may leave than enters: |r| ≤ 1, and |r|² + |t|² ≤ 1. Scale amplitudes as "
        "p·√(A/ρc) in a port of area A, and check the sign of losses under exp(+iωt).",
    )
    matrices = trial.scattering_matrices
    require_finite(matrices, "scattering")
    # The largest outgoing power, over all incident waves of unit power, is ‖S‖₂².
    gain = np.linalg.norm(matrices, ord=2, axis=(-2, -1)).max(axis=0) ** 2
    require(
        gain.max() <= 1 + TOLERANCE,
        f"The outgoing power is up to {gain.max():.4g} times the incident power at "
        f"{_format_grid_point(trial, gain.argmax())}, expected at most 1.",
    )

    if matrices.shape[-1] == 2 and solver.is_reciprocal:
        yield Check(
            "reciprocity",
            "Return S₀₁ = S₁₀, with amplitudes scaled as p·√(A/ρc) in a port of area A. If the "
            "physics is non-reciprocal, as with flow, set is_reciprocal = False on the class.",
        )
        asymmetry = np.abs(matrices[..., 0, 1] - matrices[..., 1, 0]).max(axis=0)
        require(
            asymmetry.max() <= TOLERANCE,
            f"|S₀₁ − S₁₀| is {asymmetry.max():.3g} at "
            f"{_format_grid_point(trial, asymmetry.argmax())}, expected 0.",
        )


def _require_physical_range(trial: Trial, response: Response) -> None:
    spectra = trial.solve_response(response)
    shape = len(trial.designs), len(trial.frequencies)
    require_shape(spectra, shape, "solve_response", is_complex=response.is_complex)
    require_finite(spectra, response.name)
    values = np.abs(spectra) if response.is_complex else spectra
    excess = np.abs(values - response.clip(values))
    design_index, frequency_index = np.unravel_index(excess.argmax(), excess.shape)
    subject = f"|{response.name}|" if response.is_complex else response.name
    require(
        excess.max() <= _compute_tolerance(response, values),
        f"{subject} is {values[design_index, frequency_index]:.4g} at "
        f"{_format_grid_point(trial, frequency_index)}, outside its physical range of "
        f"{response.low:g} to {response.high:g}.",
    )


def _format_range_advice(response: Response) -> str:
    if response != TL:
        return f"Return {response.name} within its range, or correct the solver's `response`."
    return (
        "TL = −20 log10|t| is at least 0 dB. Check its sign, the sign of losses under exp(+iωt), "
        "and that t is scaled by the areas of the ports. For another quantity, set `response`."
    )


def _format_grid_point(trial: Trial, index: int | np.integer[Any]) -> str:
    return f"{trial.frequencies[index]:g} {trial.structure.axis.unit}"


def _compute_tolerance(response: Response, values: Array) -> float:
    if response.unit == "dB":
        return TOLERANCE
    span = response.high - response.low
    return TOLERANCE * (span if np.isfinite(span) else np.abs(values).max())
