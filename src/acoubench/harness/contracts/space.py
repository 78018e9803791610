"""Design parameters and the box that they span."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acoubench.harness.errors import InputError

from .design_tables import Columns, get_named_columns, get_stated_units, to_real_array

Array = NDArray[Any]
Design = Mapping[str, float]
# What `DesignSpace.as_array` accepts. pandas and xarray objects are instances of these types.
Designs = ArrayLike | Mapping[Any, Any] | Sequence[Design]

# A value that went through float32 or a 7-digit export still counts as being on its bound.
RANGE_RELATIVE_TOLERANCE = 1e-6
MAX_LISTED_COLUMNS = 20


@dataclass(frozen=True)
class Parameter:
    """One design variable.

    Attributes:
        low: With `high`, the range that datasets sample. A design outside it may still be valid.
        default: The value in the default design; the midpoint of the range if None.
        step: The manufacturing step, if values are multiples of one.
        levels: The allowed values, if the parameter is discrete.
    """

    name: str
    low: float
    high: float
    unit: str = "mm"
    default: float | None = None
    step: float | None = None
    levels: tuple[float, ...] = ()

    def snap(self, values: Array) -> Array:
        """Round `values` to the nearest level, or multiple of `step`, within the bounds."""
        if self.levels:
            levels = np.array(self.levels)
            return levels[np.abs(values[..., None] - levels).argmin(axis=-1)]
        if not self.step:
            return np.clip(values, self.low, self.high)
        first, last = np.round([self.low / self.step, self.high / self.step], 9)
        multiples = np.clip(np.round(values / self.step), np.ceil(first), np.floor(last))
        return np.round(multiples * self.step, 12)

    def contains(self, values: Array) -> Array:
        """Whether each of `values` is one of `levels` or, without levels, within the bounds."""
        if self.levels:
            distances = np.abs(values[..., None] - self.levels)
            matches = distances <= RANGE_RELATIVE_TOLERANCE * np.abs(self.levels)
            return np.asarray(matches.any(axis=-1))
        low = self.low - RANGE_RELATIVE_TOLERANCE * abs(self.low)
        high = self.high + RANGE_RELATIVE_TOLERANCE * abs(self.high)
        return (low <= values) & (values <= high)


@dataclass(frozen=True)
class DesignSpace:
    """Ordered parameters. Arrays of designs have one column for each.

    Attributes:
        groups: A hint for models: the parameter names of each repeated part, such as a layer,
            in the same order. Parameters in no group are shared by all parts.
    """

    parameters: tuple[Parameter, ...]
    groups: tuple[tuple[str, ...], ...] = ()

    def __len__(self) -> int:
        return len(self.parameters)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def low(self) -> Array:
        return np.array([parameter.low for parameter in self.parameters], dtype=float)

    @property
    def high(self) -> Array:
        return np.array([parameter.high for parameter in self.parameters], dtype=float)

    @property
    def span(self) -> Array:
        """The width of each range, or 1 for a constant parameter, so that it divides safely."""
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    @property
    def default(self) -> dict[str, float]:
        return {
            p.name: (p.low + p.high) / 2 if p.default is None else p.default
            for p in self.parameters
        }

    def as_array(self, designs: Designs, defaults: Design | None = None) -> Array:
        """Return `designs` as a new float64 array (design, parameter), in the order of `names`.

        Labelled data is aligned by name, and its other columns are ignored: a DataFrame, Series,
        mapping, structured array or xarray object, or a sequence of labelled designs. Data without
        labels must already have one column per parameter. A single design gives one row.

        Args:
            defaults: Values for the parameters that labelled `designs` lack.
        """
        if isinstance(designs, Iterator):
            designs = list(designs)
        if stated_units := get_stated_units(designs, self.names):
            self._validate_units(stated_units)
        if (columns := get_named_columns(designs, self.names)) is not None:
            array = self._align_columns(columns, defaults or {})
        elif isinstance(designs, list | tuple) and any(
            get_named_columns(design, self.names) is not None for design in designs[:1]
        ):
            array = np.concatenate([self.as_array(design, defaults) for design in designs])
        else:
            array = np.atleast_2d(to_real_array(designs, "designs"))
        if array.ndim != 2 or array.shape[1] != len(self):
            raise InputError(
                f"designs has the shape {array.shape}, expected (N, {len(self)}): a row per "
                f"design, and the columns {_format_labels(self.names)}."
            )
        return array

    def _validate_units(self, stated_units: Mapping[str, str]) -> None:
        for parameter in self.parameters:
            unit = stated_units.get(parameter.name)
            if unit and parameter.unit not in ("", "1", unit):
                raise InputError(
                    f"designs has {parameter.name} in {unit!r}, expected {parameter.unit!r}. "
                    "Convert the values, and change or remove the unit that it states."
                )

    def _align_columns(self, columns: Columns, defaults: Design) -> Array:
        labels = [label for label, _ in columns]
        values_by_label: dict[Any, Any] = dict(columns)
        if len(values_by_label) < len(columns) and (
            repeated := [name for name in self.names if labels.count(name) > 1]
        ):
            raise InputError(f"designs has several columns named {repeated[0]}. Keep one.")
        if values_by_label.keys() & set(self.names):
            values_by_label = {**defaults, **values_by_label}
        if missing := [name for name in self.names if name not in values_by_label]:
            raise InputError(
                f"designs has no column for {_format_labels(missing)}. "
                f"Its columns are: {_format_labels(labels)}."
            )
        arrays = {
            name: to_real_array(values_by_label[name], f"The column {name} of designs")
            for name in self.names
        }
        shapes = {name: array.shape for name, array in arrays.items() if array.ndim}
        if len(set(shapes.values())) > 1 or any(len(shape) > 1 for shape in shapes.values()):
            listed = _format_labels([f"{name} {shape}" for name, shape in shapes.items()])
            raise InputError(
                f"The columns of designs have the shapes {listed}. Each must be a scalar, or a "
                "vector of the same length as the others."
            )
        return np.column_stack(np.broadcast_arrays(*arrays.values()))

    def to_mapping(self, row: Array) -> dict[str, float]:
        """Return one design as a mapping from parameter name to value."""
        return dict(zip(self.names, map(float, row), strict=True))

    def to_unit(self, designs: Array) -> Array:
        """Scale `designs` so that the sampling box becomes the unit hypercube."""
        return (self._align_labelled(designs) - self.low) / self.span

    def from_unit(self, unit_designs: Array) -> Array:
        """Invert `to_unit`."""
        return self.low + self._align_labelled(unit_designs) * (self.high - self.low)

    def snap(self, designs: Array) -> Array:
        """Round `designs` to the nearest manufacturing steps and levels inside the box."""
        designs = self._align_labelled(designs)
        return np.stack([p.snap(designs[..., i]) for i, p in enumerate(self.parameters)], axis=-1)

    def contains(self, designs: Array) -> Array:
        """Whether each design lies inside the box, and on the levels of its discrete parameters."""
        designs = self._align_labelled(designs)
        return np.all([p.contains(designs[..., i]) for i, p in enumerate(self.parameters)], axis=0)

    def describe_range_violations(self, design: Array) -> list[str]:
        """Return a phrase for each value of one `design` that its parameter does not contain."""
        phrases = []
        for parameter, value in zip(self.parameters, design, strict=True):
            if parameter.contains(np.asarray(value)):
                continue
            if parameter.low <= value <= parameter.high:
                levels = ", ".join(f"{level:g}" for level in parameter.levels)
                phrases.append(f"{parameter.name} = {value:g} is none of {levels}")
            else:
                bounds = f"{parameter.low:g} to {parameter.high:g}"
                phrases.append(f"{parameter.name} = {value:g} is outside {bounds}")
        return phrases

    def _align_labelled(self, designs: Array) -> Array:
        """Apply `as_array` to labelled data only, so that plain arrays keep their leading axes."""
        if isinstance(designs, np.ndarray) and not designs.dtype.names:
            return designs
        is_labelled = get_named_columns(designs, self.names) is not None
        return self.as_array(designs) if is_labelled else designs


def _format_labels(labels: Sequence[object]) -> str:
    listed = ", ".join(map(str, labels[:MAX_LISTED_COLUMNS])) or "none"
    return f"{listed}, …" if len(labels) > MAX_LISTED_COLUMNS else listed
