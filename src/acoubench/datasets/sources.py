"""Resolve the `source` of `build_dataset` and `sample_designs` to a recipe."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from acoubench.harness import loading, registry
from acoubench.harness.errors import InputError, make_unknown_name_error
from acoubench.harness.files import read_toml
from acoubench.harness.spec import Spec
from acoubench.simulation.selection import StructureLike, register_choice

from .dataset import Dataset
from .recipe import Recipe
from .registered import RegisteredDataset, load_dataset

# A dataset's name, file or object; a recipe's TOML file; or a structure in any form.
DatasetSource = str | Path | Dataset | StructureLike


def load_source_dataset(source: DatasetSource) -> Dataset | None:
    """Return the dataset if `source` is a dataset object or file, or else None."""
    if isinstance(source, str | Path) and str(source).lower().endswith(".nc"):
        return load_dataset(Path(source))
    return load_dataset(source) if isinstance(source, Dataset) else None


def get_stored_recipe(dataset: Dataset) -> Recipe:
    """Return the recipe in `dataset`. The names in it may come from a third party."""
    source = dataset.path or dataset.name
    if "structure" not in dataset.recipe:
        raise InputError(f"{source} was not built from a recipe, so it cannot be built again.")
    fields = {key: value for key, value in dataset.recipe.items() if key in Recipe.model_fields}
    return Recipe.parse_fields(fields, source)


def resolve_recipe(source: Path | StructureLike) -> Recipe:
    """Return the recipe of a registered dataset, of a recipe's file, or of a structure."""
    if not isinstance(source, str | Path):
        return Recipe(structure=register_choice("structure", source))
    name = str(source)
    datasets, structures = registry.get_names("dataset"), registry.get_names("structure")
    if name in datasets:
        return RegisteredDataset.find(name).recipe
    if name.lower().endswith(".toml"):
        path = Path(name).expanduser()
        if read_toml(path).keys() & structures:
            return Recipe(structure=loading.resolve_option_paths("structure", name))
        return Recipe.read(path)
    spec = Spec.parse(name)
    if not spec.file and spec.name not in structures:
        raise make_unknown_name_error("dataset or structure", name, datasets + structures)
    return Recipe(structure=register_choice("structure", name))


def iterate_input_files(source: DatasetSource, *entries: str | None) -> Iterator[object]:
    """Yield the possible paths in `source` and `entries`, for `reject_overwriting_inputs`."""
    yield source.path if isinstance(source, Dataset) else source
    if isinstance(source, str) and source in registry.get_names("dataset"):
        registered = RegisteredDataset.find(source)
        yield from (registered.shipped_path, registered.fingerprint_path)
    for spec in map(Spec.parse, filter(None, entries)):
        yield from (spec.file, *map(unquote, spec.options.values()))
