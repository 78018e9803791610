"""`acoubench.evaluate`: score an array of predictions, with no run and no output file."""

import html
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from acoubench.datasets.registered import DatasetReference, load_dataset
from acoubench.datasets.splits import get_folds
from acoubench.harness import registry
from acoubench.harness.errors import InputError
from acoubench.leaderboard.cells import format_number
from acoubench.records.schema import ScoreColumn
from acoubench.tasks.scoring import score_spectra

from .prediction_alignment import align_predictions


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The scores of predictions for one part of a split. `evaluation["mae"]` is one score.

    Attributes:
        scores: The value of each registered metric; None where it does not apply.
        columns: The unit and direction of each score.
        errors: The mean absolute error of each design, indexed by its number in the dataset.
        notes: Why a score is None.
    """

    dataset: str
    split: str
    part: str
    scores: dict[str, float | None]
    columns: dict[str, ScoreColumn]
    errors: pd.Series
    notes: list[str]

    def __getitem__(self, name: str) -> float | None:
        return self.scores[name]

    def to_dataframe(self) -> pd.DataFrame:
        """Return the columns `value`, `unit` and `higher_is_better`, indexed by the metric."""
        rows = {name: {"value": self.scores[name], **dict(c)} for name, c in self.columns.items()}
        frame = pd.DataFrame.from_dict(rows, orient="index").astype({"value": float})
        return frame.rename_axis("metric")

    def __repr__(self) -> str:
        table = self._format_scores().to_string(header=False)
        return "\n".join([self._format_title(), *map(str.rstrip, table.splitlines()), *self.notes])

    def _repr_html_(self) -> str:
        title, *notes = (f"<p>{html.escape(t)}</p>" for t in (self._format_title(), *self.notes))
        return "".join([title, self._format_scores().to_html(border=0), *notes])

    def _format_title(self) -> str:
        return f"{self.dataset}, split {self.split}: {len(self.errors):,} {self.part} designs"

    def _format_scores(self) -> pd.DataFrame:
        rows = {
            name: (format_number(self.scores[name]), c.unit) for name, c in self.columns.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "unit"])


def evaluate(
    dataset: DatasetReference,
    predictions: ArrayLike | xr.DataArray | xr.Dataset,
    *,
    split: str = "main",
    part: str = "test",
) -> Evaluation:
    """Score `predictions` with every registered metric, as `run` scores a forward model.

    Args:
        predictions: An array (design, frequency) for `dataset.samples(split, part).designs`, or
            for all of `dataset.designs`. An xarray object is aligned by its coordinates.
        part: `test`, `validation` or `train`.
    """
    dataset = load_dataset(dataset)
    rows = np.concatenate([dataset.rows(fold, part) for fold in get_folds(split)])
    if not len(rows):
        raise InputError(f"The split {split!r} of {dataset.name} has no {part} designs.")
    spectra = align_predictions(predictions, dataset, rows)
    result = score_spectra(dataset, rows, spectra, registry.get_names("metric"))
    errors = pd.Series(
        np.abs(spectra - dataset.spectra[rows]).mean(axis=1),
        pd.Index(dataset.design_numbers[rows], name="design"),
        name=result.primary.name,
    )
    return Evaluation(
        dataset.name, split, part, result.scores, result.columns, errors, result.notes
    )
