"""What `design` returns. Values are in the units of the response and of the axis."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from acoubench.harness.contracts import Array, Axis, Band, DesignSpace, Response

from .targets import BandTarget, Target


@dataclass(frozen=True)
class BandMargin:
    """The minimum of spectrum − `level` in `band`, and the `frequency` where it occurs."""

    band: Band
    level: float
    margin: float
    frequency: float


@dataclass(frozen=True)
class Verdict:
    """The comparison of one spectrum with the target.

    Attributes:
        met: Whether the target is physically possible, and `error` is within what it allows. For a
            predicted spectrum, the model's own error is added first.
        error: For a curve, the mean absolute error; for bands, minus the worst margin.
        worst_frequency: Where the spectrum is furthest from a curve, or has its worst margin.
        relative_error: For a curve, ‖y − target‖₂ / ‖target‖₂ in %, unless the target is all 0.
    """

    met: bool
    error: float
    worst_frequency: float
    relative_error: float | None = None
    margins: tuple[BandMargin, ...] = ()

    @classmethod
    def from_spectrum(cls, target: Target, spectrum: Array) -> Self:
        """`spectrum` is at `target.frequencies`."""
        errors, frequencies = target.compute_errors(spectrum), target.frequencies
        met, error, residuals = bool(target.is_met(errors)), float(errors), spectrum - target.values
        if not isinstance(target, BandTarget):
            norm = np.linalg.norm(target.values)
            relative_error = float(100 * np.linalg.norm(residuals) / norm) if norm else None
            return cls(met, error, float(frequencies[np.abs(residuals).argmax()]), relative_error)
        margins = []
        for band, level in target.limits:
            index = np.where(band.contains(frequencies), spectrum, np.inf).argmin()
            margin, frequency = float(spectrum[index] - level), float(frequencies[index])
            margins.append(BandMargin(band, level, margin, frequency))
        return cls(met, error, float(frequencies[residuals.argmin()]), margins=tuple(margins))


@dataclass(frozen=True)
class Candidate:
    """A feasible design on the manufacturing steps."""

    parameters: dict[str, float]
    measures: dict[str, float]
    verdict: Verdict


@dataclass(frozen=True)
class SecondOpinion:
    """The best design on the structure's default solver, if another solver found it."""

    solver: str
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class AsBuiltResult:
    """The best design on the as-built structure, if the ideal one was requested."""

    structure: str
    spectrum: Array
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class ToleranceStudy:
    """The best design with its lengths perturbed by ± `size_mm`.

    Attributes:
        errors: For each length, the larger `Verdict.error` of its two perturbations, descending.
        worst: The worst of all variants, which include some with every length perturbed.
        infeasible_count: The variants that could not be solved, which `solved_count` excludes.
        lower, upper: The envelope of the variants' spectra.
    """

    size_mm: float
    errors: dict[str, float]
    worst: Verdict
    solved_count: int
    met_count: int
    infeasible_count: int
    lower: Array
    upper: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class DesignResult:
    """The designs that `design` found, and the checks of the best one.

    Attributes:
        name: The structure that was designed, with its options, or a fitted model's dataset.
        title: `name` without directories or digests.
        added_options: The as-built options in `name` that were added by default.
        minimized: The name of the measure that was minimized.
        candidates: Distinct designs, best first.
        spectrum: Of the best design, at `frequencies`: those of the target, and the source's
            `grid` if it could be solved.
        solver: What solved the spectra. None if they are only predicted by `model`.
        model: The model that guided the search, with its `held_out_mae`.
        solves: The number of solver calls, for the search and all checks.
        notes: Warnings, and what was omitted.
        files: The files that were written.
    """

    name: str
    title: str
    added_options: Mapping[str, str]
    space: DesignSpace
    axis: Axis
    target: Target
    minimized: str | None
    candidates: tuple[Candidate, ...]
    grid: Array
    frequencies: Array
    spectrum: Array
    solver: str | None
    model: str | None
    held_out_mae: float | None
    solves: int
    second_opinion: SecondOpinion | None
    as_built: AsBuiltResult | None
    tolerance: ToleranceStudy | None
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        return f"<DesignResult of {self.title}: met={self.met}, {self.parameters}>"

    @property
    def response(self) -> Response:
        return self.target.response

    @property
    def parameters(self) -> dict[str, float]:
        return self.candidates[0].parameters

    @property
    def measures(self) -> dict[str, float]:
        return self.candidates[0].measures

    @property
    def met(self) -> bool:
        """Whether the best design meets the target, as `met` in `design.json`."""
        return self.verdict.met

    @property
    def verdict(self) -> Verdict:
        return self.candidates[0].verdict
