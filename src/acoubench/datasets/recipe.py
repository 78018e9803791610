"""A recipe specifies how a dataset is made, and draws its designs and splits."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_core import to_json

from acoubench.harness import loading
from acoubench.harness.contracts import (
    FREQUENCY,
    TL,
    Array,
    Design,
    DesignSpace,
    Parameter,
    Structure,
    Tolerances,
)
from acoubench.harness.errors import InputError, format_validation_error, make_unknown_name_error
from acoubench.harness.files import read_toml
from acoubench.harness.spec import Spec
from acoubench.simulation.simulator import get_design_error

from . import splits
from .base import DEFAULT_ALLOWANCE_SECONDS, BaseDataset

Fraction = Annotated[float, Field(gt=0, lt=0.5)]

# Sampling fails if fewer than one candidate in this many is feasible and distinct.
MAX_CANDIDATES_PER_DESIGN = 100

_CONFIG = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ToleranceOverrides(BaseModel):
    """The fields of `Tolerances` that a recipe sets."""

    model_config = _CONFIG

    peak_prominence: float | None = None
    peak_window: float | None = None
    bandwidth_levels: tuple[float, float] | None = None
    band_width: PositiveFloat | None = None

    def apply(self, defaults: Tolerances) -> Tolerances:
        return replace(defaults, **self.model_dump(exclude_none=True))


class Recipe(BaseModel):
    """The keys of a recipe's TOML file. `docs/datasets.md` describes each."""

    model_config = _CONFIG

    structure: str
    solver: str | None = None
    response: str | None = None
    version: PositiveInt = 1
    size: Annotated[int, Field(ge=3, le=10_000_000)] = 1000
    seed: NonNegativeInt = 0
    frequencies: str | None = None
    bounds: dict[str, tuple[float, float]] = {}
    test: Fraction = 0.1
    validation: Fraction = 0.1
    train_sizes: list[PositiveInt] = []
    extrapolation: bool = False
    label_error: PositiveFloat | None = None
    allowance: PositiveFloat = DEFAULT_ALLOWANCE_SECONDS
    tolerances: ToleranceOverrides = ToleranceOverrides()

    @classmethod
    def parse_fields(cls, fields: Mapping[str, object], source: object) -> Self:
        """Validate `fields`. `source` names their origin in the error message."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"Bad recipe for {source}: {format_validation_error(error)}") from None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a user's or plugin's TOML file. A `FILE.py:Class` in it is relative to it."""
        recipe = cls.parse_fields(read_toml(path), path)
        names = {"structure": recipe.structure, "solver": recipe.solver}
        return recipe.model_copy(
            update={
                key: loading.register_entry(key, _resolve_relative_file(name, path.parent))
                for key, name in names.items()
                if name
            }
        )

    def with_overrides(self, overrides: Mapping[str, object], source: object) -> Self:
        """Return a recipe with `overrides`, less the settings that they make obsolete."""
        recipe = self.parse_fields(self.model_dump() | dict(overrides), source)
        update: dict[str, object] = {"bounds": self.bounds | recipe.bounds}
        has_new_response = (recipe.response or TL.name) != (self.response or TL.name)
        if has_new_response:
            update["tolerances"] = ToleranceOverrides()
        if has_new_response or overrides.keys() & {"solver", "bounds", "frequencies"}:
            update["label_error"] = None
        return recipe.model_copy(update=update)

    def get_cache_key(self) -> str:
        """Return the JSON that names a cached build. It equals 0.2.0's, so none is built again."""
        fields = self.model_dump(exclude=None if self.response else {"response"})
        return to_json(
            fields | {"tolerances": asdict(self.tolerances.apply(Tolerances()))}
        ).decode()

    def get_tolerances(self, dataset: BaseDataset) -> Tolerances:
        """Return the metrics' thresholds. Their defaults are scaled unless it is TL over Hz."""
        if (dataset.response, dataset.unit, dataset.axis) == (TL.name, TL.unit, FREQUENCY):
            return self.tolerances.apply(Tolerances())
        defaults = Tolerances.from_spectra(dataset.frequencies, dataset.spectra, dataset.response)
        return self.tolerances.apply(defaults)

    def get_space(self, structure: Structure) -> DesignSpace:
        """Return the space of `structure`, with this recipe's bounds."""
        space = structure.space
        parameters = dict(zip(space.names, space.parameters, strict=True))
        for name, (low, high) in self.bounds.items():
            if name not in parameters:
                raise make_unknown_name_error("parameter", name, parameters)
            parameters[name] = _replace_bounds(parameters[name], low, high)
        return replace(space, parameters=tuple(parameters.values()))

    def draw_designs(self, structure: Structure) -> Array:
        get_error = partial(get_design_error, structure)
        return draw_designs(self.get_space(structure), self.size, self.seed, get_error)

    def make_splits(self, space: DesignSpace, designs: Array, spectra: Array) -> dict[str, Array]:
        result = splits.make_standard_splits(
            designs, self.seed, self.test, self.validation, spectra=spectra
        )
        result |= splits.make_training_subsets(result["main"], self.train_sizes, self.seed)
        if self.extrapolation:
            result["extrapolation"] = splits.make_extrapolation_split(
                space, designs, self.seed, spectra=spectra
            )
        return result


def draw_designs(
    space: DesignSpace,
    size: int,
    seed: int,
    get_error: Callable[[Design], str | None],
    excluded: Sequence[Array] = (),
) -> Array:
    """Return the first `size` distinct, feasible designs of a scrambled Sobol sequence.

    Args:
        get_error: Returns why a design is infeasible, or None if it is feasible.
        excluded: Designs to skip.
    """
    from scipy.stats import qmc

    sobol = qmc.Sobol(len(space), rng=seed)
    excluded_rows = set(map(tuple, excluded))
    accepted: dict[tuple[float, ...], None] = {}
    cause = "The bounds hold too few distinct designs."
    for _ in range(MAX_CANDIDATES_PER_DESIGN):
        with warnings.catch_warnings(action="ignore"):  # it warns unless the count is a power of 2
            points = sobol.random(size + len(excluded_rows))
        previous_count = len(accepted)
        for row in np.column_stack(list(map(_map_unit_values, space.parameters, points.T))):
            if error := get_error(space.to_mapping(row)):
                cause = f"For example: {error}"
            elif tuple(row) not in excluded_rows:
                accepted[tuple(row)] = None
            if len(accepted) == size:
                return np.array(list(accepted))
        if len(accepted) == previous_count and len(points) >= MAX_CANDIDATES_PER_DESIGN:
            break
    raise InputError(
        f"Found only {len(accepted):,} of {size:,} feasible designs. {cause} Change the bounds."
    )


def _map_unit_values(parameter: Parameter, unit_values: Array) -> Array:
    """Map uniform values in [0, 1) to `parameter`. Each level or step is equally likely."""
    if parameter.levels:
        levels = np.unique(np.array(parameter.levels, float))
        return levels[(unit_values * len(levels)).astype(int)]
    low, high = parameter.snap(np.array([parameter.low, parameter.high], float))
    # Half a step more at each end gives the end values their full probability.
    margin = (parameter.step or 0) / 2
    return parameter.snap(low - margin + unit_values * (high - low + 2 * margin))


def _replace_bounds(parameter: Parameter, low: float, high: float) -> Parameter:
    name = parameter.name
    if low > high:
        raise InputError(f"The bounds of {name} run from {low:g} down to {high:g}. Swap them.")
    levels = tuple(level for level in parameter.levels if low <= level <= high)
    result = replace(parameter, low=low, high=high, default=None, levels=levels or parameter.levels)
    if not low <= result.snap(np.array(low)) <= high:
        raise InputError(f"No step or level of {name} lies in the bounds {low:g} to {high:g}.")
    return result


def _resolve_relative_file(name: str, directory: Path) -> str:
    spec = Spec.parse(name)
    if spec.file is None or spec.name.startswith("~"):
        return name
    return str(Spec(str(directory.absolute() / spec.name), spec.options))
