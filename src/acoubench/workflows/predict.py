"""`acoubench predict`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

import numpy as np

from acoubench.datasets.base import PREDICTED_BY
from acoubench.datasets.dataset import Dataset, check_size
from acoubench.datasets.export import write_columns
from acoubench.datasets.layout import EXTRAPOLATED
from acoubench.harness.contracts import Array, Design, Designs, DesignSpace
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.files import reject_overwriting_inputs, validate_output_path
from acoubench.io.plots import FIGURE_SUFFIXES
from acoubench.records.fitted_model import FittedModel, ModelLike, load_model, resolve_model_path
from acoubench.simulation.unit_errors import detect_unit_errors, format_range

from .design_inputs import get_table_file, resolve_designs
from .plots import plot_spectra
from .spectra import SPECTRA_SUFFIXES, DesignSpectra


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(DesignSpectra):
    """Spectra from a fitted model, whose training range is `space`.

    Attributes:
        entry: The model's name, with its options.
        trained_on: The name of its training dataset.
        held_out_mae: Its mean absolute error on designs outside the training set, if it is known.
    """

    entry: str
    trained_on: str
    held_out_mae: float | None

    @property
    def origin(self) -> str:
        return f"by {self.entry}"

    @property
    def extrapolated(self) -> Array:
        """Whether each of `designs` is outside the training range."""
        return ~self.space.contains(self.designs)

    @property
    def outside(self) -> dict[int, str]:
        """The range violations of each extrapolated design, by its row number."""
        mask = self.extrapolated
        return {
            int(number): "; ".join(self.space.describe_range_violations(design))
            for number, design in zip(self.row_numbers[mask], self.designs[mask], strict=True)
        }

    def write_csv(self, file: TextIO) -> None:
        """Write the columns of `simulate`, and then a column of ones per extrapolated design."""
        names = [
            EXTRAPOLATED if self.is_single_design else f"{EXTRAPOLATED}_{number}"
            for number in self.row_numbers[self.extrapolated]
        ]
        columns = self._get_columns() | dict.fromkeys(names, np.ones_like(self.frequencies))
        write_columns(file, self.axis, self.frequencies, columns, is_predicted=True)

    def _add_provenance(self, dataset: Dataset) -> Dataset:
        recipe = {PREDICTED_BY: self.entry, "trained_on": self.trained_on}
        return replace(dataset, name=self.entry, recipe=recipe)


def predict(
    fitted_model: str | Path | FittedModel,
    design: Design | None = None,
    *,
    designs: str | Path | Designs | None = None,
    model: ModelLike | None = None,
    out: str | Path | None = None,
    plot: str | Path | None = None,
) -> Prediction:
    """Predict the spectra of one design, or of a table of designs.

    Args:
        fitted_model: A model from `load_model`, or the file or directory that a run stored.
        design: Values by name. Omitted parameters take the values of the default design.
        designs: A table's path, or anything that `DesignSpace.as_array` accepts. `design` supplies
            the columns that it lacks.
        model: For a stored model that is not installed, as in `load_model`.
        out: A `.csv` or `.nc` file for the spectra.
        plot: A `.png`, `.pdf` or `.svg` file for a plot of the spectra.
    """
    model_path = None if isinstance(fitted_model, FittedModel) else resolve_model_path(fitted_model)
    reject_overwriting_inputs([out, plot], [model_path, get_table_file(designs)])
    out_path = validate_output_path(out, SPECTRA_SUFFIXES) if out else None
    plot_path = validate_output_path(plot, FIGURE_SUFFIXES) if plot else None
    fitted = (
        fitted_model if isinstance(fitted_model, FittedModel) else load_model(fitted_model, model)
    )
    space, frequencies = fitted.problem.space, fitted.problem.frequencies
    requested = resolve_designs(space, design, designs)
    check_size(len(requested), len(frequencies), "This prediction")

    spectra = np.full((len(requested), len(frequencies)), np.nan)
    is_valid = np.isfinite(requested).all(axis=1) & ~_find_unit_errors(space, requested).any(axis=1)
    rejections = _fill_spectra(fitted, requested, np.flatnonzero(is_valid), spectra)
    is_predicted = np.isfinite(spectra).all(axis=1)
    errors = {
        index + 1: rejections.get(index) or _describe_failure(space, requested[index])
        for index in np.flatnonzero(~is_predicted).tolist()
    }
    if not is_predicted.any():
        subject = "this design" if designs is None else "any of these designs. Row 1"
        raise InputError(f"Cannot predict {subject}: {errors[1]}")

    prediction = Prediction(
        space,
        requested[is_predicted],
        frequencies,
        spectra[is_predicted],
        fitted.response,
        fitted.axis,
        errors,
        entry=fitted.entry,
        trained_on=fitted.metadata.dataset,
        held_out_mae=fitted.metadata.held_out_mae,
    )
    if out_path:
        prediction.write(out_path)
    if plot_path:
        title = f"Predicted by {fitted.entry}"
        plot_spectra(prediction, title, plot_path, extrapolated=prediction.extrapolated)
    return prediction


def _fill_spectra(
    fitted: FittedModel, designs: Array, indices: Array, spectra: Array
) -> dict[int, str]:
    """Set `spectra[indices]`, and return the message of each design that the model rejects.

    A physics-assisted model raises if its solver rejects any design, so the batch is bisected.
    """
    try:
        if len(indices):
            spectra[indices] = fitted.predict_or_nan(designs[indices])
    except NotApplicableError as error:
        if len(indices) == 1:
            return {int(indices[0]): str(error)}
        first, second = (
            _fill_spectra(fitted, designs, half, spectra) for half in np.array_split(indices, 2)
        )
        return first | second
    return {}


def _find_unit_errors(space: DesignSpace, designs: Array) -> Array:
    """Apply `detect_unit_errors` to each column of `designs`."""
    masks = [detect_unit_errors(p, designs[..., i]) for i, p in enumerate(space.parameters)]
    return np.stack(masks, axis=-1)


def _describe_failure(space: DesignSpace, design: Array) -> str:
    if names := ", ".join(np.array(space.names)[~np.isfinite(design)]):
        return f"{names} must be a finite number."
    for index in np.flatnonzero(_find_unit_errors(space, design)):
        parameter = space.parameters[index]
        return (
            f"{parameter.name} = {design[index]:g} is outside {format_range(parameter)} by orders "
            "of magnitude. Check its unit."
        )
    violations = "; ".join(space.describe_range_violations(design))
    return f"The model's spectrum is not finite{f', and {violations}' if violations else ''}."
