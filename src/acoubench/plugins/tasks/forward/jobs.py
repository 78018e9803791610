"""The forward task's own jobs. `acoubench.tasks.forward_fit` has the fit, which tasks share."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.splits import FOLDS
from acoubench.harness.contracts import Array, Samples, Training
from acoubench.harness.execution.job import Context, Output
from acoubench.records.fitted_model import FILE_NAME
from acoubench.records.schema import FitReport, SummaryResult
from acoubench.tasks import scoring
from acoubench.tasks.array_files import PREDICTIONS_FILE_NAME, encode_predictions, read_predictions
from acoubench.tasks.forward_fit import create_forward_training, wrap_fitted_model
from acoubench.tasks.settings import FitSettings, ScoreSettings
from acoubench.tasks.training import (
    compute_added_memory_mb,
    compute_mean,
    create_model,
    fit_and_measure,
    format_overrun_notes,
    get_environment,
    load_job_dataset,
)

HEADLINE = ("mae", "rmse", "r2", "relative_l2", "peak_f1", "fit_seconds", "predict_ms")


class ForwardScoreSettings(ScoreSettings):
    stores_predictions: bool


class RefitSettings(FitSettings):
    held_out_mae: float


def run_score(context: Context[ForwardScoreSettings]) -> Output:
    """Score the predictions of one fit, or the pooled predictions of each fold's."""
    settings, dataset = context.settings, load_job_dataset(context)
    splits, records = zip(*context.dependencies.items(), strict=True)
    reports = [FitReport.model_validate(record.result) for record in records]
    rows, predicted = read_predictions(records, dataset.response)
    result = summarize_predictions(dataset, rows, predicted, settings.metrics)
    memory = map(compute_added_memory_mb, records, [report.memory_before_mb for report in reports])
    costs = {
        scoring.FIT_SECONDS: compute_mean(report.fit_seconds for report in reports),
        scoring.PREDICT_MS: compute_mean(report.predict_ms for report in reports),
        scoring.BATCH_PREDICT_MS: compute_mean(report.batch_predict_ms for report in reports),
        scoring.PEAK_MEMORY_MB: compute_mean(memory),
        scoring.PARAMETER_COUNT: compute_mean(report.parameters for report in reports),
    }
    if reports[0].solver_calls is not None:
        costs[scoring.SOLVER_CALLS] = reports[0].solver_calls
    scoring.add_scores(result, costs)
    result.data.training_designs = len(dataset.rows(splits[0], "train"))
    result.notes += format_overrun_notes(reports[0])
    result.fit, result.ran_on = reports[0], get_environment(records[0], settings.device)
    files = {}
    if settings.stores_predictions:
        files[PREDICTIONS_FILE_NAME] = encode_predictions(dataset, rows, predicted)
    return Output(result.to_json_values(), files)


def run_refit(context: Context[RefitSettings]) -> Output:
    """Fit on every design. The validation designs are among them, and only select a checkpoint."""
    dataset, model = load_job_dataset(context), create_model(context.settings)

    def create_full_training() -> Training:
        all_samples = Samples(dataset.designs.copy(), dataset.spectra.copy())
        return replace(create_forward_training(context), train=all_samples)

    training = create_full_training()
    report = fit_and_measure(model, training)
    fold_records = [context.dependencies[fold] for fold in FOLDS]
    rows, predicted = read_predictions(fold_records, dataset.response)
    fitted = wrap_fitted_model(context, model, training).with_held_out_errors(
        np.abs(predicted - dataset.spectra[rows]), context.settings.held_out_mae
    )
    return Output(report.to_json_values(), {FILE_NAME: fitted.to_bytes(create_full_training())})


def summarize_predictions(
    dataset: Dataset, rows: Array, predicted: Array, metrics: Iterable[str]
) -> SummaryResult:
    result = scoring.score_spectra(dataset, rows, predicted, metrics)
    result.headline = list(HEADLINE)
    return result
