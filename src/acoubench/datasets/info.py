"""Describe a dataset, for `dataset info`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import NotRequired, TypedDict, cast

from acoubench.harness.terminal import format_command

from .display import format_frequency_range
from .registered import DatasetReference, RegisteredDataset, is_file_name, load_dataset


class ParameterInfo(TypedDict):
    """The fields of a `Parameter`."""

    name: str
    low: float
    high: float
    unit: str
    default: float | None
    step: float | None
    levels: tuple[float, ...]


class DatasetInfo(TypedDict):
    """JSON values. A registered dataset that is not built yet has only the required keys."""

    name: str
    identity: NotRequired[str]
    file: str | None
    structure: str | None
    solver: str | None
    designs: int
    frequencies: NotRequired[str]
    response: NotRequired[str]
    label_error: NotRequired[float | None]
    allowance_seconds: NotRequired[float]
    content_hash: NotRequired[str]
    parameters: NotRequired[list[ParameterInfo]]
    splits: NotRequired[dict[str, dict[str, int]]]
    recipe: Mapping[str, object]


def dataset_info(reference: DatasetReference) -> DatasetInfo:
    """Describe a dataset. A registered one that is not built yet gives its recipe, unbuilt."""
    if isinstance(reference, str) and not is_file_name(reference):
        registered = RegisteredDataset.find(reference)
        if not registered.path.exists():
            return _describe_recipe(registered)
    dataset = load_dataset(reference)
    unit = "" if dataset.unit in ("", "1") else f" in {dataset.unit}"
    return {
        "name": dataset.name,
        "identity": dataset.identity,
        "file": str(dataset.path) if dataset.path else None,
        "structure": dataset.structure,
        "solver": dataset.solver,
        "designs": len(dataset),
        "frequencies": format_frequency_range(dataset),
        "response": (
            f"{dataset.response}{unit}, mean {dataset.spectra.mean():.3g}, "
            f"standard deviation {dataset.spectra.std():.3g}"
        ),
        "label_error": dataset.label_error,
        "allowance_seconds": dataset.allowance,
        "content_hash": dataset.content_hash,
        "parameters": [cast(ParameterInfo, asdict(p)) for p in dataset.space.parameters],
        "splits": {split: dataset.count_parts(split) for split in dataset.splits},
        "recipe": dict(dataset.recipe),
    }


def _describe_recipe(registered: RegisteredDataset) -> DatasetInfo:
    recipe = registered.recipe
    command = format_command("acoubench", "dataset", "build", registered.name)
    return {
        "name": registered.name,
        "file": f"not built yet; run: {command}",
        "structure": recipe.structure,
        "solver": recipe.solver,
        "designs": recipe.size,
        "recipe": recipe.model_dump(mode="json"),
    }
