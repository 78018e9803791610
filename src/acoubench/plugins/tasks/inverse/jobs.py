"""The inverse task's jobs, which run in workers."""

import time
from dataclasses import asdict
from functools import partial

import numpy as np

from acoubench.harness.contracts import Array, HasGridPosition, InverseModel, Training
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.execution.job import Context, Output
from acoubench.harness.seeding import seed_everything
from acoubench.io.netcdf import read_arrays
from acoubench.records.fitted_model import FittedModel
from acoubench.records.schema import FitReport, GridCell, StoredModel
from acoubench.simulation.evaluator import BudgetedEvaluator, snap_designs
from acoubench.tasks.array_files import (
    PREDICTIONS_FILE_NAME,
    encode_predictions,
    encode_solved_spectra,
)
from acoubench.tasks.evaluation import (
    TargetSolver,
    create_evaluator,
    fill_infeasible_spectra,
    load_job_simulator,
    validate_proposal_shape,
)
from acoubench.tasks.scoring import DESIGN_MS, FIT_SECONDS, PARAMETER_COUNT, add_scores
from acoubench.tasks.settings import FitSettings, ScoreSettings
from acoubench.tasks.surrogates import create_aids, load_dependency_model, load_surrogate
from acoubench.tasks.training import (
    compute_mean,
    create_model,
    create_training,
    fit_and_measure,
    format_overrun_notes,
    get_environment,
    load_job_dataset,
    search_learning_rate,
)

from .proposals import PROPOSALS_FILE_NAME, Proposals
from .summary import summarize_proposals
from .tracks import TRACKS, Track, select_evenly_spaced

SEARCH_TARGET_COUNT = 100


class ProposalSettings(FitSettings):
    targets: int
    tracks: list[str]
    judge: str | None


class TrackScoreSettings(ScoreSettings):
    track: str


class TrackOutcome(StoredModel):
    """The CPU time for each target in one track, or why the entry cannot enter that track."""

    design_ms: float | None = None
    not_applicable: str | None = None


class ProposalResult(StoredModel):
    """The result of `run_proposals`."""

    fit: FitReport
    tracks: dict[str, TrackOutcome]
    grid: GridCell | None = None


def run_search(context: Context[ProposalSettings]) -> Output:
    """Select the learning rate by the solved error of one proposal for each validation target."""
    dataset, split = load_job_dataset(context), context.settings.split
    evaluator, surrogate = _create_job_evaluator(context), load_surrogate(context)
    rows = select_evenly_spaced(dataset.rows(split, "validation"), SEARCH_TARGET_COUNT)
    targets = dataset.spectra[rows]

    def compute_validation_error(model: InverseModel, training: Training) -> float:
        model.fit(training, create_aids(surrogate, evaluator))
        designs, _ = propose_designs(model, targets, TRACKS["one"], evaluator)
        solved = fill_infeasible_spectra(dataset, split, evaluator.evaluate(designs[:, 0]))
        return float(np.abs(solved - targets).mean())

    create_inputs = partial(create_training, context)
    return search_learning_rate(context.settings, create_inputs, compute_validation_error)


def run_proposals(context: Context[ProposalSettings]) -> Output:
    """Fit the entry once, then collect and solve its proposals in each track."""
    settings, dataset = context.settings, load_job_dataset(context)
    evaluator, surrogate = _create_job_evaluator(context), load_surrogate(context)
    model, training = create_model(settings), create_training(context)
    aids = create_aids(surrogate, evaluator)
    result = ProposalResult(fit=fit_and_measure(model, training, aids), tracks={})
    result.fit.surrogate, result.fit.surrogate_seconds = settings.surrogate, 0.0
    if surrogate:
        surrogate_report = FitReport.model_validate(context.dependencies["surrogate"].result)
        result.fit.surrogate_seconds = surrogate_report.fit_seconds
    if isinstance(model, HasGridPosition):
        result.grid = GridCell(**asdict(model.get_grid_position()))

    rows = select_evenly_spaced(dataset.rows(settings.split, "test"), settings.targets)
    targets, files = dataset.spectra[rows], {}
    # The adaptive track runs last, so that no other track gains from the spectra that it saw.
    for name in sorted(settings.tracks, key=lambda name: (TRACKS[name].is_adaptive, name)):
        seed_everything(settings.seed)
        try:
            designs, seconds = propose_designs(model, targets, TRACKS[name], evaluator)
        except NotApplicableError as error:
            result.tracks[name] = TrackOutcome(not_applicable=str(error))
            continue
        result.tracks[name] = TrackOutcome(design_ms=1e3 * seconds / len(rows))
        proposals = Proposals(rows, designs, _compute_claims(surrogate, designs, targets))
        files[f"{name}-proposals.nc"] = proposals.to_bytes(dataset)
        files[f"{name}-solved.nc"] = encode_solved_spectra(dataset, evaluator.evaluate(designs))
    return Output(result.to_json_values(), files)


def run_score(context: Context[TrackScoreSettings]) -> Output:
    """Score one track's proposals of one fit, or the pooled proposals of each fold's."""
    settings, dataset = context.settings, load_job_dataset(context)
    track = settings.track
    splits, records = zip(*context.dependencies.items(), strict=True)
    folds = [ProposalResult.model_validate(record.result) for record in records]
    for fold in folds:
        if (reason := fold.tracks[track].not_applicable) is not None:
            raise NotApplicableError(reason)
    proposals = Proposals.from_bytes(*(record.read(f"{track}-proposals.nc") for record in records))
    solved_files = (record.read(f"{track}-solved.nc") for record in records)
    (solved,) = read_arrays(solved_files, dataset.response)
    result, best_spectra = summarize_proposals(
        dataset, splits[0], track, proposals, solved, settings.metrics
    )
    reports = [fold.fit for fold in folds]
    add_scores(
        result,
        {
            DESIGN_MS: compute_mean(fold.tracks[track].design_ms for fold in folds),
            FIT_SECONDS: compute_mean(fit.fit_seconds + fit.surrogate_seconds for fit in reports),
            PARAMETER_COUNT: reports[0].parameters,
        },
    )
    result.notes += format_overrun_notes(reports[0])
    result.fit, result.ran_on = reports[0], get_environment(records[0], settings.device)
    if folds[0].grid:
        result.grid = folds[0].grid
    files = {
        PROPOSALS_FILE_NAME: proposals.to_bytes(dataset),
        PREDICTIONS_FILE_NAME: encode_predictions(dataset, proposals.rows, best_spectra),
    }
    return Output(result.to_json_values(), files)


def propose_designs(
    model: InverseModel, targets: Array, track: Track, evaluator: BudgetedEvaluator
) -> tuple[Array, float]:
    """Return the snapped designs of `model` in `track`, and its CPU seconds less the solver's."""
    start_time = time.process_time() - evaluator.cpu_seconds
    if track.is_adaptive:
        solver = TargetSolver(evaluator, len(targets), track.max_proposals)
        model.search(targets.copy(), solver)
        if not solver.proposals:
            raise InputError("The search never called the solver, so it has no answer.")
        designs = np.concatenate(solver.proposals, axis=1)
    else:
        designs = model.propose(targets.copy(), track.max_proposals)
    seconds = time.process_time() - evaluator.cpu_seconds - start_time
    designs = validate_proposal_shape(designs, len(targets), track.max_proposals, evaluator.space)
    return snap_designs(evaluator.space, designs), seconds


def _create_job_evaluator(context: Context[ProposalSettings]) -> BudgetedEvaluator:
    settings, dataset = context.settings, load_job_dataset(context)
    if not settings.judge:
        return create_evaluator(dataset, load_job_simulator(settings))
    judge = load_dependency_model(context, "judge", settings.judge)
    return BudgetedEvaluator(dataset.space, dataset.frequencies, judge.predict_unclipped)


def _compute_claims(surrogate: FittedModel | None, designs: Array, targets: Array) -> Array:
    """Return the mean error (target, proposal) that `surrogate` predicts; NaN without one."""
    claims = np.full(designs.shape[:2], np.nan)
    for proposals, target, claim in zip(designs, targets, claims, strict=True):
        if surrogate and (is_finite := np.isfinite(proposals).all(axis=1)).any():
            predicted = surrogate.predict_unclipped(proposals[is_finite])
            claim[is_finite] = np.abs(predicted - target).mean(axis=1)
    return claims
