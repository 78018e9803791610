"""The safetensors file of a fitted model: its header, arrays and checksum."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import (
    FREQUENCY,
    TL,
    Array,
    Axis,
    DesignSpace,
    ProtocolName,
    Tolerances,
)
from acoubench.harness.errors import InputError, format_validation_error
from acoubench.harness.execution.record import Record
from acoubench.harness.files import compute_digest
from acoubench.harness.logs import logger
from acoubench.harness.spec import Spec

FORMAT_VERSION = 2
METADATA_KEY = "acoubench"
# The structures of format version 1 whose labels are known to be passive, so that TL >= 0.
VERSION_1_PASSIVE_STRUCTURES = ("plate-stack", "ring-maze")


class ModelMetadata(BaseModel):
    """What a model was fitted to.

    Attributes:
        dataset: The name of the training dataset.
        response_label: With `response_low` and `response_high`, what the solver declared of a
            response of its own.
        structure: With `solver`, what computed the labels. None for imported data.
        as_built: The as-built options that `structure` lacks.
        assistant: The low-fidelity solver of a physics-assisted model.
        held_out_mae: The mean absolute error on designs outside the training set, in `unit`.
        min_label: The smallest training label, if it is known. `FittedModel.to_bytes` sets it.
    """

    model_config = ConfigDict(frozen=True)

    dataset: str = ""
    response: str = TL.name
    unit: str = TL.unit
    response_label: str | None = None
    response_low: float | None = None
    response_high: float | None = None
    axis: Axis = FREQUENCY
    structure: str | None = None
    as_built: dict[str, str] = {}
    solver: str | None = None
    assistant: str | None = None
    held_out_mae: float | None = None
    min_label: float | None = None

    @classmethod
    def from_dataset(
        cls, dataset: Dataset, assistant: str | None = None, held_out_mae: float | None = None
    ) -> "ModelMetadata":
        return cls(
            dataset=dataset.name,
            response=dataset.response,
            unit=dataset.unit,
            response_label=dataset.recipe.get("response_label"),
            response_low=dataset.recipe.get("response_low"),
            response_high=dataset.recipe.get("response_high"),
            axis=dataset.axis,
            structure=dataset.structure,
            as_built=dataset.recipe.get("as_built", {}),
            solver=dataset.solver,
            assistant=assistant,
            held_out_mae=held_out_mae,
        )


class ModelHeader(BaseModel):
    """The JSON header of a model file: the arguments that recreate the model's `Training`."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, ser_json_inf_nan="constants")

    entry: str
    seed: int
    protocol: ProtocolName
    space: DesignSpace
    tolerances: Tolerances
    allowance: float
    learning_rate_scale: float
    metadata: ModelMetadata = Field(alias="facts")


def encode_model_file(header: ModelHeader, arrays: Mapping[str, Array]) -> bytes:
    """Serialize `header` and `arrays` as safetensors, with a checksum over both."""
    # safetensors writes an array's buffer regardless of its strides.
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header_json = header.model_dump_json(by_alias=True, warnings=False)
    fields = {"format_version": FORMAT_VERSION} | json.loads(header_json)
    fields["checksum"] = _compute_checksum(fields, contiguous)
    return safetensors.numpy.save(contiguous, {METADATA_KEY: json.dumps(fields)})


def decode_model_file(
    content: bytes, source: str | Path, record_path: Path | None = None
) -> tuple[ModelHeader, dict[str, Array]]:
    """Parse and verify the `content` of a model file.

    Args:
        source: Names the file in errors.
        record_path: The record of the job that wrote the file. Format version 1 has no checksum,
            and is verified against this record if it exists.
    """
    try:
        arrays = safetensors.numpy.load(content)
        # safetensors returns metadata only for a path. Its JSON header follows an 8-byte length.
        table = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        fields = json.loads(table["__metadata__"][METADATA_KEY])
        is_newer = fields["format_version"] > FORMAT_VERSION
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{source} is damaged, or is not a fitted model ({error}).") from None
    if is_newer:
        raise InputError(f"{source} was written by a newer acoubench. Upgrade to read it.")

    checksum = fields.pop("checksum", None)
    is_version_1 = fields["format_version"] == 1 and checksum is None
    if not is_version_1 and checksum != _compute_checksum(fields, arrays):
        raise InputError(
            f"{source} is damaged: its content does not match its checksum. "
            "Copy it again, or fit the model again."
        )
    if is_version_1 and record_path:
        _verify_against_record(content, Path(source), record_path)
    try:
        header = ModelHeader.model_validate(fields)
    except ValidationError as error:
        raise InputError(
            f"{source} has a damaged header: {format_validation_error(error)}"
        ) from None
    required = {"frequencies", "train/designs"}
    if "train/spectra" in arrays:
        required |= {"validation/designs", "validation/spectra"}
    if missing := sorted(required - arrays.keys()):
        raise InputError(f"{source} is damaged: it has no array {missing[0]!r}.")
    return _upgrade_version_1_header(header, arrays) if is_version_1 else header, arrays


def _compute_checksum(fields: Mapping[str, Any], arrays: Mapping[str, Array]) -> str:
    """SHA-256 of the header `fields`, and of each array's name, dtype, shape and data."""
    names = sorted(arrays)
    layout = [(name, arrays[name].dtype.name, arrays[name].shape) for name in names]
    digest = hashlib.sha256(json.dumps([fields, layout], sort_keys=True).encode())
    for name in names:
        digest.update(arrays[name].astype(arrays[name].dtype.newbyteorder("<"), copy=False).data)
    return digest.hexdigest()


def _verify_against_record(content: bytes, path: Path, record_path: Path) -> None:
    if not record_path.is_file():
        return
    try:
        expected = Record.load(record_path).files.get(path.name)
    except InputError:
        logger.warning(f"{path} has no checksum and {record_path} is unreadable: not verified.")
        return
    if expected and compute_digest(content) != expected:
        raise InputError(
            f"{path} is damaged or was replaced: its SHA-256 differs from that in {record_path}. "
            "Copy it again, or fit the model again."
        )


def _upgrade_version_1_header(header: ModelHeader, arrays: Mapping[str, Array]) -> ModelHeader:
    """Set `min_label` from the stored labels, or to 0 dB for the TL of a passive structure."""
    metadata = header.metadata
    # A scikit-learn model stores the labels as `targets`, unless it projects them on a `basis`.
    targets = None if "state/basis" in arrays else arrays.get("state/targets")
    labels = arrays.get("train/spectra", targets)
    if labels is not None and labels.shape == (
        len(arrays["train/designs"]),
        len(arrays["frequencies"]),
    ):
        min_label = float(labels.min())
    elif metadata.structure and Spec.parse(metadata.structure).name in VERSION_1_PASSIVE_STRUCTURES:
        min_label = 0.0
    else:
        return header
    return header.model_copy(
        update={"metadata": metadata.model_copy(update={"min_label": min_label})}
    )
