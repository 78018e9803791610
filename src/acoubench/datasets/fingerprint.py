"""Recognize a copy of a registered dataset, by its `Definition` and its `Fingerprint`."""

import hashlib
import zipfile
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Self

import numpy as np

from acoubench.harness.contracts import Array, DesignSpace
from acoubench.harness.errors import InputError
from acoubench.simulation.simulator import Simulator

from .base import BaseDataset
from .display import format_quantity
from .label_check import compute_label_tolerance
from .recipe import Recipe

WHOLE_SPECTRUM_COUNT = 16
PROJECTION_COUNT = 4
# In label tolerances. It is above 1, as a projection weights an isolated difference more than a
# mean does. A spectrum whose RMS difference is 100 tolerances passes with probability 3e-6.
PROJECTION_TOLERANCE = 5


@dataclass(frozen=True)
class Definition:
    """What a dataset's spectra are, and what computes them.

    Attributes:
        response: The name and unit of the spectra; `axis` has those of the frequencies.
        space: Without the default design, on which no score depends.
    """

    structure: str | None
    solver: str | None
    response: tuple[str, str]
    axis: tuple[str, str]
    space: DesignSpace

    @classmethod
    def from_dataset(cls, dataset: BaseDataset) -> Self:
        return cls(
            dataset.structure,
            dataset.solver,
            (dataset.response, dataset.unit),
            (dataset.axis.name, dataset.axis.unit),
            _normalize_space(dataset.space),
        )

    @classmethod
    def from_recipe(cls, recipe: Recipe, simulator: Simulator) -> Self:
        return cls(
            simulator.structure_name,
            simulator.solver_name,
            (simulator.response.name, simulator.response.unit),
            (simulator.axis.name, simulator.axis.unit),
            _normalize_space(recipe.get_space(simulator.structure)),
        )

    def find_mismatch(self, dataset: BaseDataset) -> str | None:
        """Return the first difference of `dataset` from this definition, or None."""
        other = self.from_dataset(dataset)
        for name in (field.name for field in fields(self)):
            expected, actual = getattr(self, name), getattr(other, name)
            if actual == expected:
                continue
            if name == "space":
                return "its design space differs"
            return f"its {name} is {actual!r}, expected {expected!r}"
        return None


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """All designs and splits of a dataset, and a few numbers for each spectrum.

    It identifies a copy despite rounding between machines.

    Attributes:
        split_parts: Shape (split, design), in the order of `split_names`.
        means: The mean of each spectrum.
        spectra: The first spectra, whole.
        projections: Shape (design, projection): `project_spectra`, rounded to whole label
            tolerances so that the file compresses. None in a file from acoubench 0.2.0.
    """

    frequencies: Array
    designs: Array
    split_names: Array
    split_parts: Array
    means: Array
    spectra: Array
    projections: Array | None = None

    @classmethod
    def from_dataset(
        cls, dataset: BaseDataset, whole_spectrum_count: int = WHOLE_SPECTRUM_COUNT
    ) -> Self:
        split_names, split_parts = _stack_splits(dataset)
        spectra = dataset.spectra[:whole_spectrum_count]
        tolerance = compute_label_tolerance(spectra, dataset.unit)
        return cls(
            dataset.frequencies,
            dataset.designs,
            split_names,
            split_parts,
            dataset.spectra.mean(axis=1),
            spectra,
            np.round(project_spectra(dataset.spectra) / tolerance).astype(np.int32),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with np.load(path) as arrays:
                return cls(**arrays)
        except (ValueError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path} is damaged, or is not a fingerprint ({error}). Install its package again."
            ) from None

    def write(self, path: Path) -> None:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        with path.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @property
    def splits(self) -> dict[str, Array]:
        return dict(zip(self.split_names.tolist(), self.split_parts, strict=True))

    def find_mismatch(self, dataset: BaseDataset) -> str | None:
        """Return how `dataset` differs, or None if it matches."""
        split_names, split_parts = _stack_splits(dataset)
        for label, expected, actual in [
            ("frequencies", self.frequencies, dataset.frequencies),
            ("designs", self.designs, dataset.designs),
            ("split names", self.split_names, split_names),
            ("splits", self.split_parts, split_parts),
        ]:
            if not np.array_equal(expected, actual):
                return f"its {label} differ"

        spectra, tolerance = dataset.spectra, compute_label_tolerance(self.spectra, dataset.unit)
        checks = [
            (np.abs(spectra[: len(self.spectra)] - self.spectra).mean(axis=1), tolerance),
            (np.abs(spectra.mean(axis=1) - self.means), tolerance),
        ]
        if self.projections is not None:
            differences = np.abs(project_spectra(spectra) - self.projections * tolerance)
            checks.append((differences.max(axis=1), PROJECTION_TOLERANCE * tolerance))
        for differences, limit in checks:
            if not differences.max() <= limit:
                return (
                    f"the spectrum of design {dataset.design_numbers[differences.argmax()]} "
                    f"differs by {format_quantity(differences.max(), dataset.unit)}, "
                    f"past the tolerance of {limit:g}"
                )
        return None


def project_spectra(spectra: Array) -> Array:
    """Return p = (y − mean(y)) · s / √n for each spectrum y of n values, and each sign vector s.

    The signs are pseudorandom, so the change in p is of the order of the RMS change in the shape
    of y. They come from SHAKE-128, whose output no library version changes.
    """
    frequency_count = spectra.shape[1]
    stream = hashlib.shake_128(b"acoubench").digest(frequency_count * PROJECTION_COUNT)
    signs = np.where(np.frombuffer(stream, np.uint8) & 1, 1.0, -1.0).reshape(frequency_count, -1)
    weights = (signs - signs.mean(axis=0)) / np.sqrt(frequency_count)
    # In blocks, since the product converts its float32 operand to float64.
    blocks = np.array_split(spectra, spectra.size // 1_000_000 + 1)
    return np.concatenate([block @ weights for block in blocks])


def _normalize_space(space: DesignSpace) -> DesignSpace:
    parameters = (replace(p, default=None, levels=tuple(p.levels)) for p in space.parameters)
    return DesignSpace(tuple(parameters), tuple(map(tuple, space.groups)))


def _stack_splits(dataset: BaseDataset) -> tuple[Array, Array]:
    names = sorted(dataset.splits)
    return np.array(names), np.array([dataset.splits[name] for name in names])
