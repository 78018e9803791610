"""The solver calls outside the search: a check of the guiding model, and checks of the design."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from acoubench.harness.contracts import Array

from .budget import SolverBudget
from .prediction import predict_spectra
from .region import SearchRegion
from .results import AsBuiltResult, SecondOpinion, ToleranceStudy, Verdict
from .source import DesignSource, format_options
from .targets import Target, is_within_grid
from .tolerance import count_tolerance_calls, study_tolerance

# A check of several calls is planned only if it takes at most this fraction of `solves`.
MAX_CHECK_FRACTION = 0.25
MIN_COVERED_FRACTION = 0.8  # of the target's frequencies
MAX_EXTRAPOLATION = 0.25  # of a fixed value, as a fraction of its range
PROBE_COUNT = 3
PROBE_MAE_FACTOR, PROBE_RELATIVE_ERROR = 3, 0.05


def can_model_guide(
    source: DesignSource, region: SearchRegion, target: Target, budget: SolverBudget
) -> bool:
    """Whether the model covers `target` and the fixed values, and agrees with the solver."""
    if not (source.fitted and source.simulator):
        return source.fitted is not None
    if is_within_grid(target.frequencies, source.grid).mean() < MIN_COVERED_FRACTION:
        return False
    if source.is_external:  # with so few calls, any guide is better than none
        return True
    values = source.space.as_array(source.space.default | dict(region.fixed))
    if np.abs(source.space.to_unit(values) - 0.5).max() > 0.5 + MAX_EXTRAPOLATION:
        return False
    if not (source.has_other_physics and budget.can_afford(PROBE_COUNT, MAX_CHECK_FRACTION)):
        return True
    probes = source.fitted.training_designs[:PROBE_COUNT]
    solved = budget.create_evaluator(source, source.grid, PROBE_COUNT).evaluate(probes)
    error = np.abs(predict_spectra(source.fitted, probes, source.grid) - solved).mean()
    mae = source.fitted.metadata.held_out_mae or 0
    return bool(error <= max(PROBE_MAE_FACTOR * mae, PROBE_RELATIVE_ERROR * np.abs(solved).mean()))


@dataclass(eq=False)
class DesignChecker:
    """Checks the best design with the calls that the search leaves.

    Attributes:
        notes: Why each check that has no result was skipped or failed.
    """

    source: DesignSource
    target: Target
    budget: SolverBudget
    notes: list[str] = field(default_factory=list, init=False)

    def get_search_limit(self) -> int | None:
        """The calls that remain once those of the checks are reserved. None without a limit."""
        if self.budget.limit is None:
            return None
        remaining = int(self.budget.remaining)
        single_calls = [self._other_frequencies.size, self._default_solver_source, self._as_built]
        reserved = min(sum(map(bool, single_calls)), remaining // 2)
        if self.budget.can_afford(self._tolerance_calls, MAX_CHECK_FRACTION):
            reserved += self._tolerance_calls
        return remaining - reserved

    def complete_spectrum(self, design: Array, spectrum: Array) -> tuple[Array, Array]:
        """Add the rest of the grid to `spectrum`. Returns the frequencies and the values."""
        frequencies, others = self.target.frequencies, self._other_frequencies
        check = "the spectrum outside the target"
        if not others.size or (rest := self._solve(check, self.source, design, others)) is None:
            return frequencies, spectrum
        frequencies, order = np.unique(np.r_[frequencies, others], return_index=True)
        return frequencies, np.r_[spectrum, rest][order]

    def check_as_built(self, design: Array, frequencies: Array) -> AsBuiltResult | None:
        if not (source := self._as_built):
            if options := self.source.as_built_options:
                self.notes.append(
                    f"{self.source.title} is an instance of the ideal structure, so it was not "
                    f"checked with {format_options(options)}. For that, give its class."
                )
            return None
        spectrum = self._solve(f"the verdict for {source.name}", source, design, frequencies)
        if spectrum is None:
            return None
        indices = self.target.find_indices(frequencies)
        verdict = Verdict.from_spectrum(self.target, spectrum[indices])
        return AsBuiltResult(source.name, spectrum, verdict)

    def check_default_solver(self, design: Array) -> SecondOpinion | None:
        """A search on a low-fidelity solver exploits its errors, as it would a model's."""
        if not ((source := self._default_solver_source) and source.simulator):
            return None
        name = source.simulator.solver_name
        spectrum = self._solve(f"the verdict of {name}", source, design, self.target.frequencies)
        if spectrum is None:
            return None
        return SecondOpinion(name, Verdict.from_spectrum(self.target, spectrum))

    def check_tolerance(self, design: Array, frequencies: Array) -> ToleranceStudy | None:
        calls = self._tolerance_calls
        if not (calls and self._has_calls("the tolerance study", calls)):
            return None
        evaluator = self.budget.create_evaluator(self.source, frequencies, calls)
        return study_tolerance(evaluator, self.target, design)

    @cached_property
    def _other_frequencies(self) -> Array:
        return np.setdiff1d(self.source.grid, self.target.frequencies)

    @cached_property
    def _as_built(self) -> DesignSource | None:
        return self.source.with_as_built_options()

    @cached_property
    def _default_solver_source(self) -> DesignSource | None:
        return self.source.with_default_solver()

    @cached_property
    def _tolerance_calls(self) -> int:
        return 0 if self.source.is_external else count_tolerance_calls(self.source.space)

    def _has_calls(self, check: str, call_count: int) -> bool:
        if call_count > self.budget.remaining:
            self.notes.append(f"--solves {self.budget.limit} leaves too few calls for {check}.")
        return call_count <= self.budget.remaining

    def _solve(
        self, check: str, source: DesignSource, design: Array, frequencies: Array
    ) -> Array | None:
        if not self._has_calls(check, 1):
            return None
        evaluator = self.budget.create_evaluator(source, frequencies, 1)
        if np.isnan(spectrum := evaluator.evaluate(design)).any():
            errors = [
                *evaluator.solver_errors,
                source.get_design_error(source.space.to_mapping(design)),
            ]
            self.notes.append(f"Cannot compute {check}. {errors[0] or 'It is not finite.'}")
            return None
        return spectrum
