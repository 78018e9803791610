"""The jobs that fit a forward model, which the forward task scores and other tasks depend on."""

import math
import time
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array, ForwardModel, HasSensitivity, ProtocolName, Training
from acoubench.harness.execution.clock import get_time_excluding_runqueue_wait
from acoubench.harness.execution.job import Context, Job, Output
from acoubench.records.fitted_model import FILE_NAME, FittedModel
from acoubench.records.model_file import ModelMetadata
from acoubench.records.schema import Sensitivity
from acoubench.simulation.low_fidelity import LowFidelitySolver

from .array_files import PREDICTIONS_FILE_NAME, encode_predictions
from .planner import Planner, get_job_directory
from .scoring import round_values
from .settings import FitSettings
from .simulators import SimulatorInfo
from .training import (
    create_model,
    create_training,
    fit_and_measure,
    load_job_dataset,
    search_learning_rate,
)

FIT_FILE_NAME = "fit.json"
SENSITIVITY_DESIGN_COUNT = 100
MAX_SENSITIVITY_POINTS = 350
MAX_TIMED_PREDICTIONS = 20
MAX_TIMING_SECONDS = 0.3


def create_forward_fit_job(
    planner: Planner,
    dataset: Dataset,
    split: str,
    protocol: ProtocolName,
    model: str,
    seed: int,
    assistant: SimulatorInfo | None = None,
) -> Job:
    """Create the job that fits `model`, and stores it with its predictions of the test designs.

    Args:
        assistant: The low-fidelity simulator that the model gets as `problem.assistant`.
    """
    assistant_name = assistant.key.solver if assistant else None
    levels = ("forward", dataset, split, protocol, model)
    dependencies = {}
    if protocol == "standard":
        dependencies["search"] = planner.create_job(
            f"{__name__}:run_search",
            f"{get_job_directory(*levels, assistant_name)}/search.json",
            f"{model} on {dataset.name}, choosing the learning rate",
            dataset,
            planner.create_fit_settings(dataset, split, protocol, model, seed=0),
            simulator=assistant,
        )
    return planner.create_job(
        f"{__name__}:run_fit",
        f"{get_job_directory(*levels, f'seed-{seed}', assistant_name)}/{FIT_FILE_NAME}",
        f"{model} on {dataset.name}, {split}, seed {seed}",
        dataset,
        planner.create_fit_settings(dataset, split, protocol, model, seed),
        simulator=assistant,
        dependencies=dependencies,
    )


def run_search(context: Context[FitSettings]) -> Output:
    """Select the learning rate by the mean absolute error on the validation designs."""

    def compute_validation_error(model: ForwardModel, training: Training) -> float:
        validation = load_job_dataset(context).samples(context.settings.split, "validation")
        model.fit(training)
        predicted = wrap_fitted_model(context, model, training).predict_unclipped(
            validation.designs
        )
        return float(np.abs(predicted - validation.spectra).mean())

    create_inputs = partial(create_forward_training, context)
    return search_learning_rate(context.settings, create_inputs, compute_validation_error)


def run_fit(context: Context[FitSettings]) -> Output:
    dataset, model = load_job_dataset(context), create_model(context.settings)
    training = create_forward_training(context)
    report = fit_and_measure(model, training)
    if isinstance(assistant := training.problem.assistant, LowFidelitySolver):
        report.solver_calls = assistant.calls
    fitted = wrap_fitted_model(context, model, training)
    rows = dataset.rows(context.settings.split, "test")
    designs = dataset.designs[rows]
    fitted.predict_unclipped(designs[:1])  # excludes one-time setup from the timing
    start_time = get_time_excluding_runqueue_wait()
    predicted = fitted.predict_unclipped(designs)
    report.batch_predict_ms = 1e3 * (get_time_excluding_runqueue_wait() - start_time) / len(rows)
    report.predict_ms = _measure_single_prediction_ms(model, designs)
    if isinstance(model, HasSensitivity):
        sample = designs[:SENSITIVITY_DESIGN_COUNT]
        report.sensitivity = _compute_sensitivity(dataset, model, sample)
    fitted = fitted.with_held_out_errors(np.abs(predicted - dataset.spectra[rows]))
    files = {
        PREDICTIONS_FILE_NAME: encode_predictions(dataset, rows, predicted),
        # A new `Training`, because the model may have modified the arrays of its own.
        FILE_NAME: fitted.to_bytes(create_training(context)),
    }
    return Output(report.to_json_values(), files)


def create_forward_training(context: Context[FitSettings]) -> Training:
    """Return `create_training(context)`, with the job's simulator as `problem.assistant`."""
    training, key = create_training(context), context.settings.simulator
    if key is None:
        return training
    frequencies = load_job_dataset(context).frequencies
    assistant = LowFidelitySolver(key.structure, key.solver, frequencies, key.response)
    return replace(training, problem=replace(training.problem, assistant=assistant))


def wrap_fitted_model(
    context: Context[FitSettings], model: ForwardModel, training: Training
) -> FittedModel:
    settings = context.settings
    assistant = settings.simulator.solver if settings.simulator else None
    metadata = ModelMetadata.from_dataset(load_job_dataset(context), assistant)
    return FittedModel(model, settings.model, training.problem, training.train.designs, metadata)


def _measure_single_prediction_ms(model: ForwardModel, designs: Array) -> float:
    seconds: list[float] = []
    while len(seconds) < MAX_TIMED_PREDICTIONS and sum(seconds) < MAX_TIMING_SECONDS:
        design = designs[[len(seconds) % len(designs)]]
        start_time = time.perf_counter()
        model.predict(design)
        seconds.append(time.perf_counter() - start_time)
    return 1e3 * median(seconds)


def _compute_sensitivity(dataset: Dataset, model: HasSensitivity, designs: Array) -> Sensitivity:
    columns = slice(None, None, math.ceil(len(dataset.frequencies) / MAX_SENSITIVITY_POINTS))
    return Sensitivity(
        frequencies=dataset.frequencies[columns].tolist(),
        designs=len(designs),
        values=np.array([round_values(row[columns], 3) for row in model.sensitivity(designs)]),
    )
