"""A plain Python function as a structure and its solver."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from acoubench.harness.contracts import (
    FREQUENCY,
    TL,
    Array,
    Axis,
    Design,
    DesignSpace,
    Parameter,
    Response,
    Solver,
    Structure,
)
from acoubench.harness.errors import InputError


class FunctionStructure(Structure, Solver[Design]):
    """A simulator made of a function and its design space. Name it as `FILE.py:variable`.

    Args:
        function: `function(design, frequencies)` returns one value of `response` per frequency.
            `design` maps each parameter's name to its value. Raise `InputError` to reject it.
        space: The parameters.
        frequencies: The default grid, in the unit of `axis`.
        violations: Lists the constraints that a design violates, so that samplers and optimizers
            avoid such designs without calling `function`.
    """

    def __init__(
        self,
        function: Callable[[Design, Array], ArrayLike],
        space: DesignSpace | Iterable[Parameter],
        frequencies: ArrayLike,
        *,
        response: Response = TL,
        axis: Axis = FREQUENCY,
        violations: Callable[[Design], list[str] | str | None] | None = None,
    ) -> None:
        self._function, self._violations = function, violations
        parameters = space.parameters if isinstance(space, DesignSpace) else tuple(space)
        self._frequencies = np.asarray(frequencies)
        self.response, self.axis = response, axis
        # Titles and datasets name an object by this attribute.
        self.__name__ = getattr(function, "__name__", type(self).__name__)
        if not callable(function):
            raise InputError(f"function is {function!r}, expected function(design, frequencies).")
        if not isinstance(response, Response):
            raise InputError(
                f"response is {response!r}, expected a Response, such as acoubench.ABSORPTION."
            )
        if not isinstance(axis, Axis):
            raise InputError(f'axis is {axis!r}, expected one such as Axis("wavelength", "nm").')
        if not parameters or not all(isinstance(each, Parameter) for each in parameters):
            raise InputError(
                f"space is {space!r}, expected one or more parameters, as in "
                '[Parameter("length", 100, 400, "mm")].'
            )
        self._space = space if isinstance(space, DesignSpace) else DesignSpace(parameters)
        if self._frequencies.ndim != 1 or self._frequencies.dtype.kind not in "iuf":
            raise InputError(
                f"frequencies is {frequencies!r}, expected a sequence of numbers, such as "
                "range(100, 2001, 10)."
            )

    @property
    def space(self) -> DesignSpace:
        return self._space

    @property
    def frequencies(self) -> Array:
        return self._frequencies.astype(float)

    def violations(self, design: Design) -> list[str]:
        violations = self._violations(design) if self._violations else None
        if isinstance(violations, bool | np.bool_):  # True could mean feasible, or violated
            raise InputError(
                f"violations returned {violations}, expected a list with a sentence for each "
                "violated constraint, which is empty for a feasible design."
            )
        if not violations:
            return []
        return [violations] if isinstance(violations, str) else list(violations)

    def solve(self, description: Design, frequencies: Array) -> Array:
        return np.asarray(self._function(description, frequencies))
