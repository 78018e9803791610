"""Load a dataset by name, path or object, and assign the version of a registered one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from acoubench.harness import registry
from acoubench.harness.errors import InputError
from acoubench.harness.execution.executor import Resources
from acoubench.harness.files import atomic, compute_digest, get_cache_directory, slugify
from acoubench.harness.loading import CodeDigests
from acoubench.harness.logs import logger
from acoubench.harness.terminal import format_command
from acoubench.simulation.simulator import Simulator

from .dataset import Dataset
from .fingerprint import Definition, Fingerprint
from .generation import generate_dataset
from .label_check import LabelMismatchError, check_random_labels
from .recipe import Recipe
from .splits import make_standard_splits
from .storage import read_dataset, write_dataset

# A registered name, the path of a file, or a dataset in memory.
DatasetReference = str | Path | Dataset


@dataclass(frozen=True)
class RegisteredDataset:
    """A registered recipe. Its package may also ship the dataset's file, or its fingerprint."""

    name: str
    recipe_path: Path

    @classmethod
    def find(cls, name: str) -> Self:
        return cls(name, Path(registry.find_entry("dataset", name).target))

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe.read(self.recipe_path)

    @property
    def shipped_path(self) -> Path:
        return self.recipe_path.with_suffix(".nc")

    @property
    def fingerprint_path(self) -> Path:
        return self.recipe_path.with_suffix(".fingerprint.npz")

    @property
    def path(self) -> Path:
        """The dataset's file, which may not be built yet."""
        if self.shipped_path.exists():
            return self.shipped_path
        digest = compute_digest(self.recipe.get_cache_key() + self._code_digest)[:8]
        file_name = f"{slugify(self.name)}-v{self.recipe.version}-{digest}.nc"
        return get_cache_directory() / "datasets" / file_name

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.recipe.structure, self.recipe.solver, self.recipe.response)

    @cached_property
    def fingerprint(self) -> Fingerprint | None:
        """What a copy must match. That of a shipped file holds every spectrum whole."""
        if self._shipped:
            return Fingerprint.from_dataset(self._shipped, len(self._shipped))
        return Fingerprint.read(self.fingerprint_path) if self.fingerprint_path.exists() else None

    @cached_property
    def _shipped(self) -> Dataset | None:
        return read_dataset(self.shipped_path) if self.shipped_path.exists() else None

    @cached_property
    def _code_digest(self) -> str:
        """Until a fingerprint pins the labels, an edit to their code makes a new build."""
        if self.fingerprint_path.exists():
            return ""
        uses = [("structure", self.recipe.structure), ("solver", self.recipe.solver)]
        return CodeDigests()(*((kind, name) for kind, name in uses if name)).digest

    def load(self, resources: Resources, before_building: Callable[[], None]) -> Dataset:
        """Read the dataset, after building it if it is neither shipped nor cached."""
        if self._shipped:
            return self._assign_version(self._shipped)
        if not self.path.exists():
            before_building()
            self.build(resources)
        try:
            return self._read_cached()
        except InputError as error:
            command = format_command("acoubench", "dataset", "build", self.name)
            raise InputError(f"{error} To replace the cached file, run: {command}") from None

    def build(self, resources: Resources) -> None:
        """Build into the cache, unless a valid file is there once any other build has finished."""
        if self.shipped_path.exists():
            return
        from acoubench.simulation.batch import hold_lock  # 0.2 s, which no worker needs

        with hold_lock(self.path.with_suffix(".lock"), f"Building {self.name}"):
            with suppress(InputError):
                self._read_cached()
                return
            logger.info(
                f"Building {self.name} once, into {self.path}. Stop it at any time; it resumes."
            )
            with self.generate(resources) as dataset, atomic(self.path) as temporary:
                write_dataset(dataset, temporary)

    @contextmanager
    def generate(self, resources: Resources) -> Iterator[Dataset]:
        """Solve the recipe, as `generate_dataset` does, and check it against the fingerprint."""
        arguments = self.name, self.recipe, self.simulator, resources, self.fingerprint
        with generate_dataset(*arguments) as dataset:
            self._write_receipt(dataset)
            yield dataset

    def assign_version_if_matching(self, dataset: Dataset) -> Dataset:
        """Return `dataset` with this dataset's version if it matches, or else unchanged."""
        is_shipped = dataset.path == self.shipped_path.absolute()
        if is_shipped or not self.find_mismatch(dataset):
            return self._assign_version(dataset)
        return dataset

    def find_mismatch(self, dataset: Dataset) -> str | None:
        """Return why `dataset` is not this dataset, or None if it is."""
        if not self.fingerprint:
            return "its package ships neither a file nor a fingerprint to compare with"
        return (
            self._find_definition_mismatch(dataset)
            or self.fingerprint.find_mismatch(dataset)
            or self._find_setting_mismatch(dataset)
            or (
                self._find_label_mismatch(dataset) if self.fingerprint.projections is None else None
            )
        )

    def _find_definition_mismatch(self, dataset: Dataset) -> str | None:
        if self._shipped:
            return Definition.from_dataset(self._shipped).find_mismatch(dataset)
        try:
            expected = Definition.from_recipe(self.recipe, self.simulator)
        except InputError as error:
            return f"its recipe cannot be loaded ({error})"
        return expected.find_mismatch(dataset)

    def _find_setting_mismatch(self, dataset: Dataset) -> str | None:
        """The recipe overrides a shipped file's settings, so a copy may have those of either."""
        expected = self._assign_version(dataset)
        sources = (expected, self._shipped or expected)
        if all(dataset.allowance != source.allowance for source in sources):
            return f"its allowance is {dataset.allowance:g} s, expected {expected.allowance:g} s"
        if all(dataset.tolerances != source.tolerances for source in sources):
            return "its tolerances differ"
        return None

    def _find_label_mismatch(self, dataset: Dataset) -> str | None:
        """A fingerprint without projections pins only the spectra's means, so solve them again."""
        if self._get_receipt_path(dataset).exists():
            return None
        if self.simulator.solver.external:
            if dataset.path == self.path.absolute():
                return None
            return "its fingerprint has no projections, and its solver runs another program"
        try:
            check_random_labels(dataset, self.simulator)
        except LabelMismatchError as error:
            return f"its solver gives other spectra ({error})"
        self._write_receipt(dataset)
        return None

    def _get_receipt_path(self, dataset: Dataset) -> Path:
        """Return the path of the empty file which records that the solver gave these labels."""
        digest = compute_digest(self.recipe.get_cache_key() + dataset.content_hash)
        return get_cache_directory() / "datasets" / "receipts" / digest[:32]

    def _write_receipt(self, dataset: Dataset) -> None:
        path = self._get_receipt_path(dataset)
        with suppress(OSError):  # with a read-only cache, the labels are checked at every load
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    def _read_cached(self) -> Dataset:
        dataset = read_dataset(self.path)
        if not self.fingerprint:
            return dataset
        if mismatch := self.find_mismatch(dataset):
            raise InputError(f"{self.path} is not {self.name}: {mismatch}.")
        return self._assign_version(dataset)

    def _assign_version(self, dataset: Dataset) -> Dataset:
        return replace(
            dataset,
            version=self.recipe.version,
            tolerances=self.recipe.get_tolerances(dataset),
            allowance=self.recipe.allowance,
            label_error=self.recipe.label_error,
        )


def is_file_name(reference: str | Path) -> bool:
    """Return whether `reference` is the path of a dataset, rather than its registered name."""
    return isinstance(reference, Path) or (
        bool(Path(reference).suffix or Path(reference).parent.parts)
        and reference not in registry.get_names("dataset")
    )


def load_dataset(
    reference: DatasetReference,
    resources: Resources | None = None,
    before_building: Callable[[], None] = lambda: None,
) -> Dataset:
    """Load a dataset by name or path. A registered one that is not shipped is built on first use.

    For a `Dataset`, return a copy whose `version` and `path` are set only if they still hold.
    """
    if isinstance(reference, Dataset):
        dataset = _assign_version_if_registered(replace(reference, version=None, path=None))
        if reference.path and _is_stored_at(dataset, reference.path):
            return replace(dataset, path=reference.path)
        return dataset
    if not isinstance(reference, str | Path):
        raise InputError(
            f"The dataset is a {type(reference).__module__}.{type(reference).__name__}, expected a "
            "name, a path or an acoubench.Dataset. Convert it with Dataset.from_xarray or "
            "Dataset.from_dataframe."
        )
    if is_file_name(reference):
        return _assign_version_if_registered(read_dataset(Path(reference).expanduser()))
    return RegisteredDataset.find(str(reference)).load(resources or Resources(), before_building)


def store_dataset(dataset: Dataset) -> Path:
    """Return a file from which workers load `dataset`: its own if unchanged, or one in the cache.

    A dataset without splits gets the standard ones.
    """
    dataset.require_labels()
    for name, values in [("designs", dataset.designs), ("spectra", dataset.spectra)]:
        if not np.isfinite(values).all():
            raise InputError(f"Dataset {dataset.name!r}: {name} has NaN or infinite values.")
    splits = dataset.splits or make_standard_splits(dataset.designs, spectra=dataset.spectra)
    dataset = load_dataset(replace(dataset, splits=splits))
    if dataset.path:
        return dataset.path
    path = get_cache_directory() / "datasets" / "objects" / f"{dataset.digest[:32]}.nc"
    if not _is_stored_at(dataset, path):
        with atomic(path) as temporary:
            write_dataset(dataset, temporary)
    return path


def _assign_version_if_registered(dataset: Dataset) -> Dataset:
    if dataset.name not in registry.get_names("dataset"):
        return dataset
    return RegisteredDataset.find(dataset.name).assign_version_if_matching(dataset)


def _is_stored_at(dataset: Dataset, path: Path) -> bool:
    try:
        return load_dataset(Path(path)).digest == dataset.digest
    except InputError:
        return False
