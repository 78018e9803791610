"""The contracts of solvers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from .response import ABSORPTION, REFLECTION, RESPONSES, TL, Response
from .scattering import compute_response
from .space import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Description = TypeVar("Description")


class Solver(ABC, Generic[Description]):
    """Computes a spectrum from a structure's description of a design.

    The keyword arguments of its constructor are its options. A result never depends on earlier
    calls, or on the other designs in a batch.

    Attributes:
        version: Stored with labels, and part of cache keys. Increase it when results change.
        external: Whether it drives another program. It then runs only in a worker process, with
            one design per job, and on one worker unless the user requests more.
        solves: The name of the structure method whose description it takes. Only a solver that
            has no `Entry` needs it. If it is also its own structure, None passes it the design.
        response: The quantity that `solve` returns.
    """

    version: ClassVar[int] = 1
    external: ClassVar[bool] = False
    solves: ClassVar[str | None] = None
    response: Response = TL

    @property
    def responses(self) -> tuple[Response, ...]:
        """Every response that `solve_response` computes."""
        return (self.response,)

    @property
    def files(self) -> tuple[Path, ...]:
        """The files that its results depend on. They are part of cache keys.

        They are copied to a cluster's nodes, where `acoubench.locate_file` finds a copy.
        """
        return ()

    @property
    def timeout(self) -> float | None:
        """The default time limit of an external solver for one design, in seconds."""
        return None

    @abstractmethod
    def solve(self, description: Description, frequencies: Array) -> Array:
        """Compute `response` at each frequency in Hz, with time dependence exp(+iωt).

        The default response is TL = −20 log10|t| in dB. Raise `InputError` to reject a design.
        """

    def solve_batch(self, descriptions: Sequence[Description], frequencies: Array) -> Array:
        """Compute `response` in shape (design, frequency). Override it to vectorize."""
        return np.array([self.solve(description, frequencies) for description in descriptions])

    def solve_response(
        self, description: Description, frequencies: Array, response: Response
    ) -> Array:
        """Compute one of `responses` at each frequency. Override both to offer several."""
        if response != self.response:
            raise NotImplementedError(f"{type(self).__name__} does not compute {response.name}.")
        return self.solve(description, frequencies)


class ScatteringSolver(Solver[Description]):
    """A solver that computes the scattering matrix, from which every built-in response derives.

    Attributes:
        is_reciprocal: Whether S is symmetric, which `plugin check` then tests.
    """

    is_reciprocal: ClassVar[bool] = True

    @property
    def responses(self) -> tuple[Response, ...]:
        return tuple(RESPONSES.values())

    @abstractmethod
    def scattering(self, description: Description, frequencies: Array) -> Array:
        """Compute S in shape (frequency, 2, 2), as `contracts.scattering` defines it.

        S[:, i, j] is the wave that leaves port i for a unit wave into port j. Port 0 is the inlet.
        """

    def solve(self, description: Description, frequencies: Array) -> Array:
        return self.solve_response(description, frequencies, self.response)

    def solve_response(
        self, description: Description, frequencies: Array, response: Response
    ) -> Array:
        return compute_response(self.scattering(description, frequencies), response)


class ReflectionSolver(ScatteringSolver[Description]):
    """A solver of one-ports, such as absorbers on a rigid wall. `solve` returns the absorption."""

    response: Response = ABSORPTION

    @property
    def responses(self) -> tuple[Response, ...]:
        return ABSORPTION, REFLECTION

    @abstractmethod
    def compute_reflection(self, description: Description, frequencies: Array) -> Array:
        """Compute the complex pressure reflection coefficient at each frequency in Hz."""

    def scattering(self, description: Description, frequencies: Array) -> Array:
        """Return the reflection coefficient in shape (frequency, 1, 1)."""
        return np.asarray(self.compute_reflection(description, frequencies))[..., None, None]


@runtime_checkable
class ModeSolver(Protocol):
    """A solver that computes eigenmodes, for `simulate --modes`."""

    def eigenfrequencies(self, description: Any) -> list[Array]:
        """Compute the lowest eigenfrequencies in Hz, as one array for each vibrating part."""

    def draw_modes(self, description: Any, figure: "Figure") -> None:
        """Plot the shapes of those modes in `figure`, which it may resize."""
