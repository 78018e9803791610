"""The solvers task's jobs, which run in workers."""

from statistics import median

import numpy as np

from acoubench.harness.contracts import Array
from acoubench.harness.errors import NotApplicableError
from acoubench.harness.execution.clock import get_time_excluding_runqueue_wait
from acoubench.harness.execution.job import Context, Output
from acoubench.harness.execution.machine import measure_rss_after_gc_mb
from acoubench.records.schema import StoredModel
from acoubench.simulation.batch import compute_spectra
from acoubench.tasks.array_files import PREDICTIONS_FILE_NAME, encode_predictions, read_predictions
from acoubench.tasks.evaluation import load_job_simulator
from acoubench.tasks.scoring import (
    BATCH_PREDICT_MS,
    PEAK_MEMORY_MB,
    PREDICT_MS,
    add_scores,
    score_spectra,
)
from acoubench.tasks.settings import JobSettings, ScoreSettings
from acoubench.tasks.training import compute_added_memory_mb, get_environment, load_job_dataset

HEADLINE = ("mae", "predict_ms", "batch_predict_ms", "rmse", "relative_l2", "peak_f1")
# A solver that takes longer for one design gains too little from a batch to time it separately.
MAX_BATCH_TIMING_SECONDS = 0.1


class SolveSettings(JobSettings):
    design_count: int
    threads: int


class SolveCosts(StoredModel):
    """The time for one spectrum, alone and in a batch, and the worker's memory before the job."""

    predict_ms: float
    batch_predict_ms: float
    memory_before_mb: float


def run_solve(context: Context[SolveSettings]) -> Output:
    dataset, simulator = load_job_dataset(context), load_job_simulator(context.settings)
    rows, memory_before_mb = np.arange(context.settings.design_count), measure_rss_after_gc_mb()
    columns = [dataset.space.names.index(name) for name in simulator.structure.space.names]

    def solve_and_time(batch: Array) -> tuple[Array, float]:
        designs, start_time = dataset.designs[batch][:, columns], get_time_excluding_runqueue_wait()
        solved = compute_spectra(simulator, designs, dataset.frequencies)
        for index, error in solved.errors.items():
            raise NotApplicableError(f"It rejects design {batch[index] + 1}: {error}")
        context.progress(batch[-1] / len(rows))
        return solved.spectra, (get_time_excluding_runqueue_wait() - start_time) / len(batch)

    spectra, seconds = zip(*(solve_and_time(rows[[row]]) for row in rows), strict=True)
    single = median(seconds)  # the median excludes the setup time of the first design
    batched = solve_and_time(rows)[1] if single < MAX_BATCH_TIMING_SECONDS else single
    costs = SolveCosts(
        predict_ms=1e3 * single, batch_predict_ms=1e3 * batched, memory_before_mb=memory_before_mb
    )
    predictions = encode_predictions(dataset, rows, np.concatenate(spectra))
    return Output(costs.to_json_values(), {PREDICTIONS_FILE_NAME: predictions})


def run_score(context: Context[ScoreSettings]) -> Output:
    dataset, record = load_job_dataset(context), context.dependencies["solve"]
    rows, spectra = read_predictions([record], dataset.response)
    result = score_spectra(dataset, rows, spectra, context.settings.metrics)
    costs = SolveCosts.model_validate(record.result)
    add_scores(
        result,
        {
            PREDICT_MS: costs.predict_ms,
            BATCH_PREDICT_MS: costs.batch_predict_ms,
            PEAK_MEMORY_MB: compute_added_memory_mb(record, costs.memory_before_mb),
        },
    )
    result.headline, result.ran_on = list(HEADLINE), get_environment(record, "cpu")
    return Output(result.to_json_values())
