"""The cached, budgeted evaluator through which tasks and searches solve designs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from acoubench.harness.contracts import Array, Design, DesignSpace
from acoubench.harness.errors import InputError

from .batch import compute_spectra
from .simulator import Simulator, SolveResult


class BudgetExceededError(InputError):
    """More designs were submitted to a `BudgetedEvaluator` than its budget has left."""


@dataclass(eq=False)
class BudgetedEvaluator:
    """Maps designs to spectra, solving each distinct design once and counting every call.

    One call is one design passed to `function`. Cached, infeasible and non-finite designs are not
    passed to it, and so are not counted.

    Attributes:
        function: Spectra (design, frequency) of designs (design, parameter) in physical units,
            with a row of NaN for a design that it cannot solve.
        get_design_error: Why a design is infeasible, or None if it is feasible.
        budget: The maximum `call_count`, or None for no limit.
        snap: Whether designs are first moved to the nearest manufacturable values in `space`.
        dtype: The type of the cached and returned spectra. Datasets store float32.
        call_count: The number of designs passed to `function` so far.
        retry_count: The further solver calls for the designs of failed batches. `budget` excludes
            them, so that it does not depend on whether the solver is vectorized.
        cpu_seconds: The CPU time that this process has spent in `evaluate`.
        solver_errors: The simulator's message for each feasible design that it failed to solve.
    """

    space: DesignSpace
    frequencies: Array
    function: Callable[[Array], Array | SolveResult]
    get_design_error: Callable[[Design], str | None] = lambda design: None
    budget: int | None = None
    snap: bool = True
    dtype: DTypeLike = np.float32
    call_count: int = field(default=0, init=False)
    retry_count: int = field(default=0, init=False)
    cpu_seconds: float = field(default=0.0, init=False)
    solver_errors: list[str] = field(default_factory=list, init=False, repr=False)
    _cache: dict[tuple[float, ...], Array] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_simulator(
        cls,
        simulator: Simulator,
        frequencies: Array,
        *,
        space: DesignSpace | None = None,
        budget: int | None = None,
        snap: bool = True,
        dtype: DTypeLike = np.float32,
        batched: bool = True,
    ) -> Self:
        """Evaluate on `simulator`, with the feasibility constraints of its structure.

        Args:
            space: The structure's parameters in any order and with any bounds, such as the space
                of a dataset. The default is the structure's own.
            batched: As in `Simulator.solve`. If False, `retry_count` stays 0.
        """
        space = space or simulator.structure.space
        columns = [space.names.index(name) for name in simulator.structure.space.names]

        def solve(designs: Array) -> SolveResult:
            return compute_spectra(simulator, designs[:, columns], frequencies, batched=batched)

        return cls(space, frequencies, solve, simulator.get_design_error, budget, snap, dtype)

    @property
    def remaining(self) -> float:
        """The number of calls left, which is infinite without a `budget`."""
        return math.inf if self.budget is None else max(self.budget - self.call_count, 0)

    def is_feasible(self, designs: ArrayLike) -> Array:
        """Whether each of `designs` (..., parameter) can exist, without snapping or solving it."""
        designs = self._validate_designs(designs)
        rows = designs.reshape(-1, len(self.space))
        feasible = [not self.get_design_error(self.space.to_mapping(row)) for row in rows]
        return np.array(feasible, dtype=bool).reshape(designs.shape[:-1])

    def evaluate(self, designs: ArrayLike, *, truncate: bool = False) -> Array:
        """Spectra (..., frequency) of `designs` (..., parameter); NaN for an infeasible design.

        Args:
            truncate: If the budget is too small, solve the first designs and return NaN for the
                others. The default is to raise `BudgetExceededError` before solving any.
        """
        start_time = time.process_time()
        designs = self._validate_designs(designs)
        rows = snap_designs(self.space, designs) if self.snap else designs
        keys = list(map(tuple, rows.reshape(-1, len(self.space)).tolist()))
        pending = [key for key in dict.fromkeys(keys) if self._needs_call(key)]
        if len(pending) > self.remaining:
            if not truncate:
                raise BudgetExceededError(
                    f"Evaluating these designs takes {len(pending):,} calls, but only "
                    f"{self.remaining:,} of budget={self.budget:,} remain."
                )
            pending = pending[: int(self.remaining)]
        if pending:
            self._cache.update(zip(pending, self._call_function(np.array(pending)), strict=True))
        unsolved = np.full(len(self.frequencies), np.nan)
        spectra = np.array([self._cache.get(key, unsolved) for key in keys], dtype=self.dtype)
        self.cpu_seconds += time.process_time() - start_time
        return spectra.reshape(*designs.shape[:-1], len(self.frequencies))

    def get_history(self) -> tuple[Array, Array]:
        """The designs (call, parameter) passed to `function`, in order, and their spectra."""
        designs = np.array(list(self._cache)).reshape(-1, len(self.space))
        spectra = np.array(list(self._cache.values()), dtype=self.dtype)
        return designs, spectra.reshape(-1, len(self.frequencies))

    def _needs_call(self, key: tuple[float, ...]) -> bool:
        return (
            key not in self._cache
            and all(map(math.isfinite, key))
            and not self.get_design_error(dict(zip(self.space.names, key, strict=True)))
        )

    def _call_function(self, designs: Array) -> Array:
        self.call_count += len(designs)
        result = self.function(designs)
        if isinstance(result, SolveResult):
            self.solver_errors.extend(result.errors.values())
            self.retry_count += result.retry_count
            result = result.spectra
        spectra = np.array(result, dtype=self.dtype)
        if spectra.shape != (expected := (len(designs), len(self.frequencies))):
            raise ValueError(f"function returned the shape {spectra.shape}, expected {expected}.")
        return spectra

    def _validate_designs(self, designs: ArrayLike) -> Array:
        designs = np.asarray(designs, dtype=float)
        if designs.shape[-1:] != (len(self.space),):
            raise InputError(
                f"designs.shape is {designs.shape}, expected (..., {len(self.space)}) for the "
                f"parameters {', '.join(self.space.names)}."
            )
        return designs


def snap_designs(space: DesignSpace, designs: Array) -> Array:
    """The nearest manufacturable designs (..., parameter). A non-finite value becomes NaN."""
    return np.where(np.isfinite(designs), space.snap(designs), np.nan)
