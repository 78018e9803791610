"""The contract of a forward model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, runtime_checkable

from .metric import Tolerances
from .space import Array, DesignSpace

if TYPE_CHECKING:
    from torch import Tensor

ProtocolName = Literal["quick", "standard", "paper"]


@dataclass(frozen=True)
class Samples:
    """Designs (design, parameter) and their spectra (design, frequency), in physical units."""

    designs: Array
    spectra: Array

    def __len__(self) -> int:
        return len(self.designs)


@dataclass(frozen=True)
class Problem:
    """The settings that determine a model, apart from its options and its data.

    Attributes:
        frequencies: In Hz, increasing, and not always evenly spaced.
        protocol: `paper` selects a paper's published sizes, optimiser, learning rate and epochs.
        assistant: In a physics-assisted table, a low-fidelity solver from designs to spectra.
            Its calls are counted.
    """

    space: DesignSpace
    frequencies: Array
    tolerances: Tolerances = Tolerances()  # noqa: RUF009 (frozen)
    protocol: ProtocolName = "standard"
    seed: int = 0
    device: str = "cpu"
    assistant: Callable[[Array], Array] | None = None


@dataclass(frozen=True)
class Training:
    """The data and the CPU budget of one fit. It never holds test labels.

    Attributes:
        allowance: CPU seconds for this fit. Derive a fixed number of steps from it, and never
            read a clock, so that scores are reproducible.
        learning_rate_scale: The factor on the model's own rate that the search chose.
        checkpoint: A file that persists when the fit is killed. Resume from it if it exists.
        progress: Takes the completed fraction of the fit, from 0 to 1.
    """

    problem: Problem
    train: Samples
    validation: Samples
    allowance: float = 120.0
    learning_rate_scale: float = 1.0
    checkpoint: Path | None = None
    progress: Callable[[float], None] = lambda fraction: None


class Model(ABC):  # noqa: B024 (each task adds its abstract methods)
    """The base class of all models. The keyword arguments of its constructor are its options.

    Attributes:
        task: The task that it enters.
        has_learning_rate: Whether it takes part in the search over `learning_rate_scale`.
        attribute_options: Further options, by name and type, that the constructor need not
            declare. Their values are set as attributes of the new instance.
    """

    task: ClassVar[str] = "forward"
    has_learning_rate: ClassVar[bool] = False
    attribute_options: ClassVar[Mapping[str, Any]] = {}

    def report(self) -> dict[str, Any]:
        """Return statistics of the fit, as JSON values, for the summary.

        The leaderboard reads `parameters` (a count), `steps`, and `history` (rows of step,
        seconds, and validation error in the response's unit).
        """
        return {}


class ForwardModel(Model):
    """Predicts spectra from designs."""

    @abstractmethod
    def fit(self, training: Training) -> None: ...

    @abstractmethod
    def predict(self, designs: Array) -> Array:
        """Spectra (design, frequency) of designs (design, parameter), in physical units."""


@runtime_checkable
class Stateful(Protocol):
    """A model that can be stored as arrays. Any other is stored as its data, and refitted."""

    def state(self) -> dict[str, Array]: ...

    def restore(self, problem: Problem, state: Mapping[str, Array]) -> None: ...


@runtime_checkable
class Differentiable(Protocol):
    """A forward model that passes gradients back to the designs, and none to its weights."""

    def predict_tensor(self, designs: "Tensor", columns: "Tensor | None" = None) -> "Tensor":
        """`predict` on tensors; with `columns`, only at those indices into the frequency grid."""
        ...


@runtime_checkable
class FrequencySampled(Protocol):
    """A `Differentiable` model whose cost is proportional to the number of `columns`.

    Attributes:
        frequency_samples: How many columns to request for one gradient step; None for all.
    """

    frequency_samples: int | None


@runtime_checkable
class HasSensitivity(Protocol):
    """A forward model that reports the influence of each parameter, for the leaderboard."""

    def sensitivity(self, designs: Array) -> Array:
        """Return the mean over `designs` of |∂y/∂x̂|, of shape (parameter, frequency).

        x̂ is a parameter scaled to the unit range, so the result has the unit of the response.
        """
        ...


@dataclass(frozen=True)
class GridPosition:
    """The labels of a cell in the leaderboard's grid of component pairs."""

    row: str
    column: str


@runtime_checkable
class HasGridPosition(Protocol):
    """A model made of two interchangeable components, such as an encoder and a decoder."""

    def get_grid_position(self) -> GridPosition: ...
