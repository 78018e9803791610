"""A fitted forward model: prediction, saving and loading."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from acoubench.harness import loading, registry
from acoubench.harness.contracts import (
    TL,
    Array,
    Axis,
    Designs,
    ForwardModel,
    Problem,
    Response,
    Samples,
    Stateful,
    Training,
    get_response,
)
from acoubench.harness.errors import InputError
from acoubench.harness.seeding import seed_everything
from acoubench.harness.spec import Spec
from acoubench.harness.terminal import format_command
from acoubench.simulation.low_fidelity import LowFidelitySolver
from acoubench.simulation.unit_errors import reject_wrong_unit

from .model_file import ModelHeader, ModelMetadata, decode_model_file, encode_model_file

FILE_NAME = "model.safetensors"
RECORD_NAME = "fit.json"
MAX_STORED_ERROR_ROWS = 100
# A solver's round-off around 0 dB does not count as a negative label.
ROUND_OFF_DB = 1e-6

ModelLike = str | ForwardModel | type[ForwardModel]


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    """A fitted forward model, with the problem and the data that it was fitted to.

    Attributes:
        entry: The model's name, with its options.
        training_designs: (design, parameter).
        held_out_errors: |prediction − label| on held-out designs, (design, frequency). None in
            files of format version 1.
    """

    model: ForwardModel
    entry: str
    problem: Problem
    training_designs: Array
    metadata: ModelMetadata
    held_out_errors: Array | None = None

    def __repr__(self) -> str:
        return (
            f"<FittedModel {self.entry} of {self.metadata.dataset!r}: {self.response.column} at "
            f"{len(self.problem.frequencies):,} points from {len(self.problem.space):,} parameters>"
        )

    @property
    def axis(self) -> Axis:
        return self.metadata.axis

    @property
    def response(self) -> Response:
        """The predicted response. Its `low` and `high` are the limits that `predict` applies.

        Measured TL, or TL of the opposite sign convention, can be negative, so the limit of 0 dB
        applies only if the training labels are known not to be.
        """
        metadata = self.metadata
        response = get_response(metadata.response, metadata.unit)
        if response == TL and (metadata.min_label is None or metadata.min_label < -ROUND_OFF_DB):
            response = replace(response, low=-math.inf)
        return replace(
            response,
            label=metadata.response_label or response.label,
            low=response.low if metadata.response_low is None else metadata.response_low,
            high=response.high if metadata.response_high is None else metadata.response_high,
        )

    def predict(self, designs: Designs) -> Array:
        """Return spectra (design, frequency), clipped to the range of `response`.

        Args:
            designs: Anything that `DesignSpace.as_array` accepts.

        Raises:
            InputError: If most of a column is about 100 or more times too small or too large.
        """
        space = self.problem.space
        array = space.as_array(designs)
        for index in np.flatnonzero(((array < space.low) | (array > space.high)).any(axis=0)):
            reject_wrong_unit(space.parameters[index], array[:, index], "designs")
        return self.response.clip(self.predict_unclipped(array))

    def predict_unclipped(self, designs: Designs) -> Array:
        """Return the model's own output, which scores are computed from."""
        spectra = self._call_model(designs)
        if not np.isfinite(spectra).all():
            raise ValueError("predict returned NaN or infinite values")
        return spectra

    def predict_or_nan(self, designs: Designs) -> Array:
        """Like `predict`, but return a row of NaN for a design whose output is not finite."""
        spectra = self._call_model(designs)
        is_finite = np.isfinite(spectra).all(axis=1, keepdims=True)
        return np.where(is_finite, self.response.clip(spectra), np.nan)

    def _call_model(self, designs: Designs) -> Array:
        array = self.problem.space.as_array(designs)
        spectra = np.asarray(self.model.predict(array))
        expected = (len(array), len(self.problem.frequencies))
        if spectra.shape != expected:
            raise ValueError(f"predict returned the shape {spectra.shape}, and not {expected}")
        return spectra

    def with_held_out_errors(self, errors: Array, mae: float | None = None) -> "FittedModel":
        """Return a copy with the absolute `errors` (design, frequency), and `mae` or their mean."""
        held_out_mae = float(errors.mean() if mae is None else mae)
        metadata = self.metadata.model_copy(update={"held_out_mae": held_out_mae})
        return replace(self, metadata=metadata, held_out_errors=errors)

    def to_bytes(self, training: Training) -> bytes:
        """Serialize the model. One that is not `Stateful` is stored as its `training` data."""
        arrays = {"frequencies": self.problem.frequencies, "train/designs": self.training_designs}
        if isinstance(self.model, Stateful):
            arrays |= {f"state/{name}": array for name, array in self.model.state().items()}
        else:
            arrays |= {
                "train/spectra": training.train.spectra,
                "validation/designs": training.validation.designs,
                "validation/spectra": training.validation.spectra,
            }
        if (errors := self.held_out_errors) is not None:
            row_count = min(len(errors), MAX_STORED_ERROR_ROWS)
            rows = np.linspace(0, len(errors) - 1, row_count).round().astype(int)
            arrays["held_out/errors"] = errors[rows].astype(np.float32)
        min_label = float(training.train.spectra.min())
        header = ModelHeader(
            entry=self.entry,
            seed=self.problem.seed,
            protocol=self.problem.protocol,
            space=self.problem.space,
            tolerances=self.problem.tolerances,
            allowance=training.allowance,
            learning_rate_scale=training.learning_rate_scale,
            facts=self.metadata.model_copy(update={"min_label": min_label}),
        )
        return encode_model_file(header, arrays)


def load_model(
    path: str | Path, model: ModelLike | None = None, device: str = "cpu"
) -> FittedModel:
    """Read a fitted model from its file, or from the directory that contains it.

    Args:
        model: The `file.py:Class`, class or instance of a model that is not installed. A stored
            file never selects such code.
    """
    path = resolve_model_path(path)
    if not path.is_file():
        raise InputError(f"There is no fitted model at {path}. A run stores them under OUT/jobs.")
    content = path.read_bytes()
    header, arrays = decode_model_file(content, path, record_path=path.with_name(RECORD_NAME))
    # An instance is copied, because restoring its state must not modify the caller's object.
    model_name = None if model is None else loading.register_entry("model", copy.deepcopy(model))
    return _restore_model(header, arrays, path, model_name, device)


def load_model_from_bytes(
    content: bytes, source: str | Path, model: str | None = None, device: str = "cpu"
) -> FittedModel:
    """Like `load_model`, for the `content` of a model file.

    Args:
        source: Names the file in errors.
        model: A name that `loading.register_entry` has returned.
    """
    return _restore_model(*decode_model_file(content, source), source, model, device)


def resolve_model_path(path: str | Path) -> Path:
    """Return the model file that `path` refers to: itself, or `FILE_NAME` if it is a directory."""
    path = Path(path).expanduser()
    return path / FILE_NAME if path.is_dir() else path


def _restore_model(
    header: ModelHeader,
    arrays: Mapping[str, Array],
    source: str | Path,
    model: str | None,
    device: str,
) -> FittedModel:
    entry = _resolve_entry(header.entry, model, source)
    metadata, frequencies = header.metadata, arrays["frequencies"]
    problem = Problem(
        header.space,
        frequencies,
        header.tolerances,
        header.protocol,
        header.seed,
        device,
        _create_assistant(metadata, frequencies),
    )
    restored = loading.create_entry("model", entry)
    if "train/spectra" in arrays:
        train, validation = (
            Samples(arrays[f"{part}/designs"].copy(), arrays[f"{part}/spectra"])
            for part in ("train", "validation")
        )
        seed_everything(problem.seed)
        restored.fit(
            Training(problem, train, validation, header.allowance, header.learning_rate_scale)
        )
    else:
        state = {
            name.removeprefix("state/"): array
            for name, array in arrays.items()
            if name.startswith("state/")
        }
        try:
            restored.restore(problem, state)
        except (AttributeError, KeyError, RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(
                f"The state in {source} does not match the current code of {entry} ({cause}). "
                "Use the code that fitted it, or fit it again."
            ) from error
    return FittedModel(
        restored, entry, problem, arrays["train/designs"], metadata, arrays.get("held_out/errors")
    )


def _resolve_entry(stored_entry: str, model: str | None, source: str | Path) -> str:
    """Return the entry to instantiate. Code that is not installed is taken from `model` alone."""
    stored = Spec.parse(stored_entry)
    if model and stored.name not in registry.get_names("model"):
        return str(Spec(Spec.parse(model).name, stored.options))
    if stored.file:
        raise InputError(
            f"{source} was fitted with the code in {stored.file}. To run that code, name it "
            f"again: {format_command('--model', stored.name)}"
        )
    try:
        loading.check_name("model", stored_entry)
    except InputError:
        raise InputError(
            f"{source} was fitted with the model {stored.name}, which is not installed. Install "
            "its plugin, or give its class as --model FILE.py:Class (in Python, model=)."
        ) from None
    return stored_entry


def _create_assistant(metadata: ModelMetadata, frequencies: Array) -> LowFidelitySolver | None:
    if not (metadata.structure and metadata.assistant):
        return None
    return LowFidelitySolver(metadata.structure, metadata.assistant, frequencies, metadata.response)
