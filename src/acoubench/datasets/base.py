"""The fields of a dataset, their validation, and the hashes that identify it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from acoubench.harness.contracts import FREQUENCY, Array, Axis, DesignSpace, Samples, Tolerances
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.harness.files import compute_digest

from .splits import CROSS_VALIDATION, FOLDS, PARTS, TRAIN

DEFAULT_ALLOWANCE_SECONDS = 120.0
ID_LENGTH = 16
# The recipe key that names the model behind predicted spectra.
PREDICTED_BY = "predicted_by"


@dataclass(frozen=True, eq=False, repr=False)
class BaseDataset:
    """The data of a `Dataset`, which documents the fields and adds conversions to other types."""

    name: str
    space: DesignSpace
    frequencies: Array
    designs: Array
    spectra: Array
    splits: Mapping[str, Array] = field(default_factory=dict)
    response: str = "tl"
    unit: str = "dB"
    tolerances: Tolerances = field(default_factory=Tolerances)
    structure: str | None = None
    solver: str | None = None
    recipe: Mapping[str, Any] = field(default_factory=dict)
    version: int | None = None
    label_error: float | None = None
    allowance: float = DEFAULT_ALLOWANCE_SECONDS
    numbers: Array | None = None
    path: Path | None = None
    axis: Axis = FREQUENCY

    def __post_init__(self) -> None:
        design_count, frequency_count = len(self.designs), len(self.frequencies)
        designs, frequencies = f"{design_count} designs", f"{frequency_count} frequencies"
        self._check_shape("frequencies", self.frequencies, (frequency_count,), frequencies)
        shape = design_count, len(self.space)
        self._check_shape("designs", self.designs, shape, f"{designs} and {shape[1]} parameters")
        shape = design_count, frequency_count
        self._check_shape("spectra", self.spectra, shape, f"{designs} and {frequencies}")
        for name, parts in self.splits.items():
            self._check_shape(f"splits[{name!r}]", parts, (design_count,), designs)
        self._check_shape("numbers", self.design_numbers, (design_count,), designs)

    def _check_shape(self, name: str, array: Array, expected: tuple[int, ...], cause: str) -> None:
        if np.shape(array) != expected:
            raise InputError(
                f"Dataset {self.name!r}: {name}.shape is {np.shape(array)}, "
                f"expected {expected} for {cause}."
            )

    def __len__(self) -> int:
        return len(self.designs)

    @property
    def design_numbers(self) -> Array:
        """Each design's number in files and messages: `numbers`, or else 1, 2, 3 …"""
        return np.arange(len(self)) + 1 if self.numbers is None else self.numbers

    @property
    def default_split(self) -> str:
        """`cross-validation` if the dataset has folds, or else `main`."""
        return CROSS_VALIDATION if FOLDS[0] in self.splits else "main"

    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of the arrays, design space, response and tolerances.

        Files store it as their checksum, so its definition never changes.
        """
        header = {
            "parameters": [
                [p.name, p.unit, *map(float, (p.low, p.high, p.step or 0, *p.levels))]
                for p in self.space.parameters
            ],
            "groups": self.space.groups,
            "response": [self.response, self.unit],
            "tolerances": np.hstack(list(asdict(self.tolerances).values())).astype(float).tolist(),
            "shape": self.spectra.shape,
            "splits": sorted(self.splits),
        }
        sha = hashlib.sha256(json.dumps(header).encode())
        arrays = [(self.frequencies, "<f8"), (self.designs, "<f8"), (self.spectra, "<f4")]
        for array, dtype in arrays + [(self.splits[name], "i1") for name in sorted(self.splits)]:
            sha.update(np.ascontiguousarray(array, dtype).data)
        return sha.hexdigest()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of every field that a file stores. Cache keys use it."""
        defaults = [float(value) for value in self.space.default.values()]
        fields = [self.content_hash, self._get_settings(), self.name, self.recipe, defaults]
        return compute_digest(json.dumps([*fields, self.design_numbers.tolist()], sort_keys=True))

    @property
    def identity(self) -> str:
        """Results share a table only if this is equal.

        It is `NAME-vN` for a registered dataset. For any other it is a hash of the content and of
        the structure, solver, axis, allowance and label error.
        """
        if self.version:
            return f"{self.name}-v{self.version}"
        settings = self._get_settings()
        if not settings:
            return self.content_hash[:ID_LENGTH]
        return compute_digest(json.dumps([self.content_hash, settings]))[:ID_LENGTH]

    @property
    def accepted_ids(self) -> set[str]:
        """The values of `dataset_id` under which stored results may refer to this dataset.

        acoubench 0.2.0 identified an unregistered dataset by its `content_hash` alone.
        """
        return {self.identity, self.content_hash[:ID_LENGTH]}

    def _get_settings(self) -> dict[str, object]:
        """Return the fields outside `content_hash` that affect a table, if not at their default."""
        is_default_axis = (self.axis.name, self.axis.unit) == (FREQUENCY.name, FREQUENCY.unit)
        is_default_allowance = self.allowance == DEFAULT_ALLOWANCE_SECONDS
        settings = {
            "structure": self.structure,
            "solver": self.solver,
            "axis": None if is_default_axis else [self.axis.name, self.axis.unit],
            "allowance": None if is_default_allowance else float(self.allowance),
            "label_error": None if self.label_error is None else float(self.label_error),
        }
        return {name: value for name, value in settings.items() if value is not None}

    def require_labels(self) -> None:
        """Raise `InputError` if the spectra are a model's predictions."""
        if model := self.recipe.get(PREDICTED_BY):
            raise InputError(
                f"{self.path or self.name} holds predictions of the model {model!r}, which cannot "
                "serve as labels. Use spectra that were simulated or measured."
            )

    def rows(self, split: str, part: str) -> Array:
        """Return the indices of the designs in the `part` "train", "validation" or "test"."""
        self.require_labels()
        if not self.splits:
            raise InputError(
                f"Dataset {self.name!r} has no splits. `acoubench dataset import` and "
                "`Dataset.from_xarray` add them."
            )
        if split not in self.splits:
            raise make_unknown_name_error(f"split of {self.name}", split, self.splits)
        if part not in PARTS:
            raise InputError(
                f"Unknown part {part!r} of the split {split!r}. "
                f"Choose from: {', '.join(PARTS[TRAIN:])}."
            )
        return np.flatnonzero(self.splits[split] == PARTS.index(part))

    def samples(self, split: str, part: str) -> Samples:
        """Return a copy of one part, through which a model can neither edit nor reach the rest."""
        indices = self.rows(split, part)
        return Samples(self.designs[indices], self.spectra[indices])

    def count_parts(self, split: str) -> dict[str, int]:
        """Return the number of designs in the train, validation and test parts of `split`."""
        counts = np.bincount(self.splits[split], minlength=len(PARTS)).tolist()
        return dict(zip(PARTS[TRAIN:], counts[TRAIN:], strict=False))
