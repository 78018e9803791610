"""The feasible region of the search, in the unit box of the free parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from acoubench.harness.contracts import Array, Design, DesignSpace, Parameter
from acoubench.harness.errors import InputError
from acoubench.io.units import convert_units, round_significant

from .neighborhood import DataNeighborhood

# A parameter without a step gets a power of ten that divides its range into at least this many
# steps, so that the printed design is exactly the solved one.
MIN_DECIMAL_STEPS = 2000


def get_units_per_mm(parameter: Parameter) -> float | None:
    """1 mm in the unit of `parameter`, or None if it is not a length."""
    try:
        return float(convert_units(np.array(1.0), "mm", parameter.unit or "1", parameter.name))
    except InputError:
        return None


@dataclass(frozen=True, eq=False)
class SearchRegion:
    """The designs of `full_space` that have the `fixed` values and are feasible.

    A unit design has a column in [0, 1] for each free parameter. A full design has a column in
    physical units for each parameter.

    Attributes:
        get_design_error: Why a design is infeasible, or None if it is feasible.
        training_designs: If not None, the region is limited to their `neighborhood`.
    """

    full_space: DesignSpace
    fixed: Design
    get_design_error: Callable[[Design], str | None]
    training_designs: Array | None = None

    def __post_init__(self) -> None:
        for parameter in self.full_space.parameters:
            if parameter.name in self.fixed:
                _validate_fixed_value(parameter, self.fixed[parameter.name])

    @cached_property
    def space(self) -> DesignSpace:
        """The free parameters, each with a step or levels."""
        return DesignSpace(tuple(map(_add_decimal_step, self._free_parameters)))

    @cached_property
    def relaxed_space(self) -> DesignSpace:
        """The free parameters with continuous lengths. Counts and levels stay discrete."""
        return DesignSpace(
            tuple(
                replace(parameter, step=None) if get_units_per_mm(parameter) else parameter
                for parameter in self._free_parameters
            )
        )

    @cached_property
    def free_columns(self) -> list[int]:
        """The indices of the free parameters in `full_space`."""
        return [self.full_space.names.index(name) for name in self.space.names]

    @cached_property
    def neighborhood(self) -> DataNeighborhood | None:
        if self.training_designs is None:
            return None
        fixed = {self.full_space.names.index(name): value for name, value in self.fixed.items()}
        return DataNeighborhood(self.full_space, self.training_designs, fixed)

    def to_full(self, unit_designs: Array) -> Array:
        return self._add_fixed_values(round_significant(self.space.from_unit(unit_designs), 12))

    def to_unit(self, full_designs: Array) -> Array:
        """The nearest manufacturable unit designs."""
        return self.snap(self.space.to_unit(full_designs[:, self.free_columns]))

    def snap(self, unit_designs: Array, space: DesignSpace | None = None) -> Array:
        """Round `unit_designs` to the steps of `space`, by default those of `self.space`."""
        space = space or self.space
        return space.to_unit(space.snap(space.from_unit(unit_designs))) if space else unit_designs

    def is_feasible(self, free_designs: Array) -> Array:
        """`contains`, for values of the free parameters in physical units."""
        names, designs = self.full_space.names, self._add_fixed_values(free_designs)
        mappings = (dict(zip(names, row, strict=True)) for row in designs.tolist())
        feasible = np.array([not self.get_design_error(each) for each in mappings], dtype=bool)
        if self.neighborhood and self.space:
            feasible &= self.neighborhood.contains(designs)
        return feasible

    def contains(self, unit_designs: Array) -> Array:
        return self.is_feasible(self.space.from_unit(unit_designs))

    def describe_range_violations(self) -> list[str]:
        """A phrase for each fixed value that lies outside the range of its parameter."""
        space = DesignSpace(tuple(p for p in self.full_space.parameters if p.name in self.fixed))
        return space.describe_range_violations(np.array([self.fixed[n] for n in space.names]))

    @cached_property
    def _free_parameters(self) -> list[Parameter]:
        return [
            p for p in self.full_space.parameters if p.name not in self.fixed and p.low < p.high
        ]

    def _add_fixed_values(self, free_designs: Array) -> Array:
        values = [float(self.fixed.get(p.name, p.low)) for p in self.full_space.parameters]
        designs = np.tile(values, (len(free_designs), 1))
        designs[:, self.free_columns] = free_designs
        return designs


def _validate_fixed_value(parameter: Parameter, value: float) -> None:
    if not math.isfinite(value):
        raise InputError(f"{parameter.name} must be a finite number, not {value}.")
    nearest = float(parameter.snap(np.array(value)))
    if parameter.low <= value <= parameter.high and not math.isclose(nearest, value):
        raise InputError(
            f"{parameter.name} = {value:g} is between its manufacturable values. "
            f"The nearest is {nearest:g}."
        )


def _add_decimal_step(parameter: Parameter) -> Parameter:
    if parameter.step or parameter.levels:
        return parameter
    exponent = math.floor(math.log10((parameter.high - parameter.low) / MIN_DECIMAL_STEPS))
    return replace(parameter, step=10.0**exponent)
