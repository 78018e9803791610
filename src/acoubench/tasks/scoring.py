"""Building the `SummaryResult` of a job from its scores."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.harness import loading
from acoubench.harness.contracts import Array, Metric
from acoubench.harness.errors import NotApplicableError
from acoubench.records.schema import (
    BandErrors,
    DatasetMetadata,
    Example,
    PrimaryScore,
    ScoreColumn,
    SummaryResult,
)

SHARED_KINDS = ("smoothest", "typical", "most jagged")
OWN_KINDS = ("best", "median", "worst")
MAX_BANDS = 400
MAX_EXAMPLE_POINTS = 2000
CASE_SCORE_DIGITS = 5


@dataclass(frozen=True)
class Score:
    """The declaration of a leaderboard column.

    Attributes:
        unit: None for the unit of the dataset's response.
    """

    name: str
    unit: str | None = None
    higher_is_better: bool = False


# The primary score of `score_spectra`.
MAE = Score("mae")

FIT_SECONDS = Score("fit_seconds", "s")
PREDICT_MS = Score("predict_ms", "ms")
BATCH_PREDICT_MS = Score("batch_predict_ms", "ms")
DESIGN_MS = Score("design_ms", "ms")
PEAK_MEMORY_MB = Score("peak_memory_mb", "MB")
PARAMETER_COUNT = Score("parameters", "")
RUN_SECONDS = Score("run_seconds", "s")
SOLVER_CALLS = Score("solver_calls", "")
# The scores that cannot be recomputed from an entry's answers.
COSTS = {
    score.name: score
    for score in (
        FIT_SECONDS,
        PREDICT_MS,
        BATCH_PREDICT_MS,
        DESIGN_MS,
        PEAK_MEMORY_MB,
        PARAMETER_COUNT,
        RUN_SECONDS,
    )
}


def create_result(dataset: Dataset, primary: Score, case_scores: Array) -> SummaryResult:
    """Create a result whose only score is `primary`, the mean of `case_scores`."""
    result = SummaryResult(
        scores={},
        columns={},
        notes=[],
        case_scores=np.array(round_values(case_scores, CASE_SCORE_DIGITS)),
        data=_get_dataset_metadata(dataset),
    )
    add_scores(result, {primary: case_scores.mean(dtype=float)})
    result.primary = PrimaryScore(name=primary.name, **dict(result.columns[primary.name]))
    return result


def add_scores(result: SummaryResult, values: Mapping[Score, float | None]) -> None:
    """Add a column for each score. A value that is None or not finite is stored as missing."""
    for score, value in values.items():
        result.scores[score.name] = (
            float(value) if value is not None and math.isfinite(value) else None
        )
        unit = result.data.unit if score.unit is None else score.unit
        result.columns[score.name] = ScoreColumn(unit=unit, higher_is_better=score.higher_is_better)


def score_spectra(
    dataset: Dataset, rows: Array, predicted: Array, metrics: Iterable[str]
) -> SummaryResult:
    """Score `predicted` (row, frequency) against `dataset.spectra[rows]`, with `MAE` primary."""
    truth, predicted = dataset.spectra[rows].astype(float), predicted.astype(float)
    errors = np.abs(predicted - truth).mean(axis=1)
    result = create_result(dataset, MAE, errors)
    for name in metrics:
        result.scores.setdefault(name, None)
        try:
            metric: Metric = loading.load_entry("metric", name)
            score = Score(
                name, metric.get_unit(dataset.unit, dataset.axis.unit), metric.higher_is_better
            )
            add_scores(result, {score: None})  # the column exists even if the metric raises
            value = metric.score(truth, predicted, dataset.frequencies, dataset.tolerances)
            add_scores(result, {score: float(value)})
        except NotApplicableError as error:
            result.notes.append(f"{name} does not apply: {error}")
        except Exception as error:  # one plugin's metric must not fail every row
            result.notes.append(f"{name} failed with {error!r}")
    result.bands = _compute_band_errors(dataset, truth, predicted)
    result.examples = _select_examples(dataset, rows, truth, predicted, errors)
    return result


def create_example(
    dataset: Dataset, kind: str, row: int, truth: Array, predicted: Array
) -> Example:
    """Create an example with both spectra rounded, on the grid of `DatasetMetadata`."""
    columns = _get_example_columns(dataset)
    truth, predicted = (np.array(round_values(values[columns])) for values in (truth, predicted))
    return Example(kind=kind, row=row, truth=truth, predicted=predicted)


def select_min_median_max_indices(kinds: Iterable[str], values: Array) -> list[tuple[str, int]]:
    """Pair three `kinds` with the indices of the minimum, median and maximum of `values`."""
    indices = np.argsort(values, kind="stable")[[0, len(values) // 2, -1]]
    return list(zip(kinds, indices.tolist(), strict=True))


def round_values(values: Array, digits: int = 4) -> list[float]:
    """Round to `digits` significant digits, which keeps a summary small enough to commit."""
    return [float(f"{value:.{digits}g}") for value in values.tolist()]


def _get_dataset_metadata(dataset: Dataset) -> DatasetMetadata:
    return DatasetMetadata(
        response=dataset.response,
        unit=dataset.unit,
        axis_name=dataset.axis.name,
        axis_unit=dataset.axis.unit,
        structure=dataset.structure,
        solver=dataset.solver,
        label_error=dataset.label_error,
        parameters=list(dataset.space.names),
        tolerances=dataset.tolerances,
        frequencies=dataset.frequencies[_get_example_columns(dataset)],
    )


def _get_example_columns(dataset: Dataset) -> slice:
    return slice(None, None, math.ceil(len(dataset.frequencies) / MAX_EXAMPLE_POINTS))


def _compute_band_errors(dataset: Dataset, truth: Array, predicted: Array) -> BandErrors:
    """Compute the errors in each of the bands (0, w], (w, 2w], ... that holds a frequency."""
    frequencies = dataset.frequencies
    width = dataset.tolerances.band_width
    width *= math.ceil((frequencies[-1] - frequencies[0]) / width / MAX_BANDS) or 1
    bands, starts, sizes = np.unique(
        np.ceil(frequencies / width), return_index=True, return_counts=True
    )
    difference = predicted - truth
    error, norm = (np.sqrt(np.add.reduceat(a**2, starts, axis=1)) for a in (difference, truth))
    relative = np.ma.masked_invalid(error / np.where(norm > 0, norm, np.nan)).mean(axis=0)
    return BandErrors(
        width=width,
        upper=(bands * width).tolist(),
        mae=round_values(np.add.reduceat(np.abs(difference).mean(axis=0), starts) / sizes),
        relative_l2=round_values(100 * relative.filled(0)),
    )


def _select_examples(
    dataset: Dataset, rows: Array, truth: Array, predicted: Array, errors: Array
) -> list[Example]:
    """Select three designs by the total variation of `truth`, and three by `errors`.

    The first three do not depend on the entry, so all entries of a table share them.
    """
    variation = np.abs(np.diff(truth)).sum(axis=1)
    shared = select_min_median_max_indices(SHARED_KINDS, variation)
    examples = []
    for kind, index in shared + select_min_median_max_indices(OWN_KINDS, errors):
        example = create_example(dataset, kind, int(rows[index]), truth[index], predicted[index])
        example.design = dataset.designs[rows[index]].tolist()
        examples.append(example)
    return examples
