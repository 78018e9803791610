"""Fitting a model in a worker: its inputs, its measured cost and the learning-rate search."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from statistics import fmean
from typing import Any

from acoubench.datasets.dataset import Dataset
from acoubench.datasets.registered import load_dataset
from acoubench.harness import loading
from acoubench.harness.contracts import Aids, Problem, Training
from acoubench.harness.errors import InputError
from acoubench.harness.execution.clock import get_time_excluding_runqueue_wait
from acoubench.harness.execution.job import Context, Output
from acoubench.harness.execution.machine import measure_rss_after_gc_mb
from acoubench.harness.execution.record import Record
from acoubench.harness.seeding import reset_process
from acoubench.records.schema import Environment, FitReport

from .planner import get_dataset_key
from .settings import FitSettings, Settings

LEARNING_RATE_SCALES = (1.0, 1 / 3, 3.0)
SEARCH_ALLOWANCE_FRACTION = 0.25


class SearchResult(Settings):
    """The selected factor on a model's learning rate, and the (factor, error) of each trial."""

    scale: float = 1.0
    validation_errors: tuple[tuple[float, float], ...] = ()


def load_job_dataset(context: Context) -> Dataset:
    return _load_dataset_once(context.inputs["dataset"], context.settings.dataset)


@lru_cache(maxsize=1)
def _load_dataset_once(path: Path, expected_key: str) -> Dataset:
    dataset = load_dataset(path)
    if get_dataset_key(dataset) != expected_key:
        raise InputError(f"{path} changed during the run. Run it again.")
    return dataset


def create_model(settings: FitSettings) -> Any:
    """Create `settings.model` in a process whose seeds and thread counts have been reset."""
    # Imported first, so that the libraries that it imports are seeded.
    loading.load_entry("model", settings.model)
    reset_process(settings.seed, settings.threads, settings.device)
    return loading.create_entry("model", settings.model)


def create_training(context: Context[Any]) -> Training:
    """Return the inputs of the job's fit. They hold copies of the data, and no test design."""
    settings: FitSettings = context.settings
    dataset = load_job_dataset(context)
    problem = Problem(
        dataset.space,
        dataset.frequencies.copy(),
        dataset.tolerances,
        settings.protocol,
        settings.seed,
        settings.device,
    )
    search = context.dependencies.get("search")
    return Training(
        problem,
        dataset.samples(settings.split, "train"),
        dataset.samples(settings.split, "validation"),
        settings.allowance,
        SearchResult.model_validate(search.result).scale if search else 1.0,
        context.checkpoint,
        context.progress,
    )


def fit_and_measure(model: Any, training: Training, *aids: Aids) -> FitReport:
    """Fit `model`, and return its report with the measured time and memory."""
    memory_before_mb = measure_rss_after_gc_mb()
    wall_start, cpu_start = get_time_excluding_runqueue_wait(), time.process_time()
    model.fit(training, *aids)
    wall = get_time_excluding_runqueue_wait() - wall_start
    cpu = time.process_time() - cpu_start
    report = FitReport.model_validate(dict(model.report()))
    # A fit that resumed from a checkpoint has spent more time than this process measured.
    resumed = max(0.0, report.history[-1][1] - max(wall, cpu)) if report.history else 0.0
    report.fit_seconds, report.cpu_seconds = wall + resumed, cpu + resumed
    report.memory_before_mb = memory_before_mb
    report.learning_rate_scale = training.learning_rate_scale
    if training.problem.protocol != "paper":
        report.allowance = training.allowance
        if report.steps and report.cpu_seconds:
            steps_per_second = report.steps / report.cpu_seconds
            report.steps_within_allowance = int(steps_per_second * training.allowance)
    return report


def search_learning_rate(
    settings: FitSettings,
    create_inputs: Callable[[], Training],
    compute_validation_error: Callable[[Any, Training], float],
) -> Output:
    """Select the best of `LEARNING_RATE_SCALES` by a short fit of a new model with each."""
    if not create_model(settings).has_learning_rate:
        return Output(SearchResult())
    errors, failure = {}, None
    for index, scale in enumerate(LEARNING_RATE_SCALES):
        training = create_inputs()

        def report_progress(fraction: float, index: int = index, full: Training = training) -> None:
            full.progress((index + fraction) / len(LEARNING_RATE_SCALES))

        training = replace(
            training,
            allowance=settings.allowance * SEARCH_ALLOWANCE_FRACTION,
            learning_rate_scale=scale,
            checkpoint=None,
            progress=report_progress,
        )
        try:
            errors[scale] = compute_validation_error(create_model(settings), training)
        except (ValueError, ArithmeticError) as error:  # too high a rate may diverge
            failure = error
    if failure and not errors:
        raise failure
    best = min(errors, key=errors.__getitem__)
    return Output(SearchResult(scale=best, validation_errors=tuple(errors.items())))


def get_environment(record: Record, device: str) -> Environment:
    return Environment.model_validate({**record.provenance, "device": device})


def compute_added_memory_mb(record: Record, memory_before_mb: float) -> float:
    """Return the job's peak memory, less what its reused worker held before."""
    return max(0.0, record.provenance["peak_memory_mb"] - memory_before_mb)


def compute_mean(values: Iterable[float | None]) -> float | None:
    """Return the mean of the `values` that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def format_overrun_notes(report: FitReport) -> list[str]:
    if report.allowance is None or report.cpu_seconds <= report.allowance:
        return []
    steps = report.steps_within_allowance
    return [
        f"Took {report.cpu_seconds:.0f} s of CPU, over the {report.allowance:g} s allowance."
        + (f" About {steps:,} steps would fit, and not {report.steps:,}." if steps else "")
    ]
