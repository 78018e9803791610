"""The contracts of models that propose designs."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from .band import Band
from .model import ForwardModel, Model, Training
from .space import Array


@dataclass(frozen=True)
class Aids:
    """The inputs of a fit other than its training data. None of them calls the solver.

    Attributes:
        surrogate: The fitted forward model that its entry names, or None.
        feasible: Whether each of the designs (..., parameter) is feasible.
    """

    surrogate: ForwardModel | None = None
    feasible: Callable[[Array], Array] = lambda designs: np.ones(designs.shape[:-1], dtype=bool)


class CountedSolver(Protocol):
    """The dataset's solver, limited to a fixed number of calls for each target."""

    @property
    def remaining(self) -> int:
        """The number of calls left for each target. Exceeding it fails the job."""
        ...

    def __call__(self, designs: Array) -> Array:
        """Snap and solve `designs` (target, call, parameter), giving (target, call, frequency).

        An infeasible design costs its call, and has a spectrum of NaN.
        """
        ...


class InverseModel(Model):
    """Proposes designs whose spectra should match the targets. It never sees their designs."""

    task: ClassVar[str] = "inverse"

    @abstractmethod
    def fit(self, training: Training, aids: Aids) -> None: ...

    @abstractmethod
    def propose(self, targets: Array, count: int) -> Array:
        """Return designs (target, proposal, parameter) for `targets` (target, frequency).

        Return from 1 to `count` proposals, in physical units. A model that can only search raises
        `NotApplicableError`.
        """

    def search(self, targets: Array, solver: CountedSolver) -> None:
        """Call `solver` on designs. The best solved design of each target is scored."""
        solver(self.propose(targets, solver.remaining))


@dataclass(frozen=True)
class Goal:
    """The bands in which a compact design must exceed a threshold.

    Attributes:
        bands: The lowest and highest frequency of each band, in Hz.
        threshold: The level to exceed in each band, in the response's unit.
        spectrum: A target curve that meets the goal, on the problem's grid.
    """

    name: str
    bands: tuple[Band, ...]
    threshold: float
    spectrum: Array

    def masks(self, frequencies: Array) -> Array:
        """Return whether each of `frequencies` lies in each band: (band, frequency)."""
        return np.array([Band(*band).contains(frequencies) for band in self.bands])


class CompactModel(Model):
    """Proposes small designs that meet bands."""

    task: ClassVar[str] = "compact"

    @abstractmethod
    def fit(self, training: Training, aids: Aids) -> None: ...

    @abstractmethod
    def shrink(self, goals: Sequence[Goal], area: Callable[[Array], Array]) -> Array:
        """Return designs (goal, 2, parameter): one that ignores area, then the compact one.

        Args:
            area: The area in mm² of each of the designs (..., parameter).
        """
