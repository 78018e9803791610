"""The compact task's jobs, which run in workers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from pydantic import JsonValue

from acoubench.datasets.dataset import Dataset
from acoubench.harness.contracts import Array, DesignSpace, Goal, Structure
from acoubench.harness.errors import InputError, NotApplicableError
from acoubench.harness.execution.job import Context, Output
from acoubench.io.netcdf import Variable, read_arrays
from acoubench.records.schema import Example, ExampleGoal, FitReport
from acoubench.simulation.batch import compute_spectra
from acoubench.simulation.evaluator import snap_designs
from acoubench.simulation.simulator import Simulator
from acoubench.tasks.array_files import PROPOSAL_DIMENSIONS, encode_solved_spectra, encode_variables
from acoubench.tasks.evaluation import create_evaluator, fill_infeasible_spectra, load_job_simulator
from acoubench.tasks.scoring import (
    DESIGN_MS,
    MAE,
    OWN_KINDS,
    Score,
    add_scores,
    create_example,
    create_result,
    select_min_median_max_indices,
)
from acoubench.tasks.surrogates import create_aids, load_surrogate
from acoubench.tasks.training import (
    create_model,
    create_training,
    fit_and_measure,
    format_overrun_notes,
    get_environment,
    load_job_dataset,
)

from .goals import compute_fractions_above, create_goals, has_peak_in_bands
from .settings import CompactScoreSettings, ShrinkSettings

AREA_MEASURE = "area_mm2"
SHARED_EXAMPLE_COUNT = 3
ORDER_NOTE = "mae is the distance from the target curve. Area trades against it, so read both."

AREA = Score("area", "mm²")
AREA_REDUCTION = Score("area_reduction", "%", higher_is_better=True)
BANDS_MET = Score("bands_met", "%", higher_is_better=True)
BAND_PERCENT = Score("band_share", "%", higher_is_better=True)
HEADLINE = (MAE, BANDS_MET, BAND_PERCENT, AREA, AREA_REDUCTION, DESIGN_MS)


def run_shrink(context: Context[ShrinkSettings]) -> Output:
    """Fit the entry, then collect and solve its initial and compact design for each goal."""
    settings, dataset = context.settings, load_job_dataset(context)
    simulator, goals = load_job_simulator(settings), create_goals(dataset, settings.goals)
    structure, evaluator = simulator.structure, create_evaluator(dataset, simulator)
    if AREA_MEASURE not in structure.measures(structure.space.default):
        raise NotApplicableError(f"{dataset.structure} does not measure {AREA_MEASURE}.")
    surrogate = load_surrogate(context)
    model, training = create_model(settings), create_training(context)
    aids = create_aids(surrogate, evaluator)
    report = fit_and_measure(model, training, aids)

    start_time = time.process_time()
    designs = np.array(model.shrink(goals, partial(compute_areas, structure, dataset.space)), float)
    report.design_ms = 1e3 * (time.process_time() - start_time) / len(goals)
    if designs.shape != (expected := (len(goals), 2, len(dataset.space))):
        raise InputError(f"shrink returned the shape {designs.shape}, expected {expected}.")
    designs = snap_designs(dataset.space, designs)
    files = {
        "proposals.nc": encode_variables(dataset, x=Variable(PROPOSAL_DIMENSIONS, designs)),
        "solved.nc": encode_solved_spectra(dataset, evaluator.evaluate(designs)),
    }
    return Output(report.to_json_values(), files)


def run_score(context: Context[CompactScoreSettings]) -> Output:
    settings, dataset = context.settings, load_job_dataset(context)
    goals, simulator = create_goals(dataset, settings.goals), load_job_simulator(settings)
    record = context.dependencies["shrink"]
    (designs,) = read_arrays([record.read("proposals.nc")], "x")
    (solved,) = read_arrays([record.read("solved.nc")], dataset.response)
    compact_designs, compact_spectra = designs[:, 1], solved[:, 1]
    is_feasible = np.isfinite(solved.sum(axis=2))
    # An infeasible design meets no band, has the largest area in the dataset, and saves none.
    get_areas = partial(compute_areas, simulator.structure, dataset.space)
    largest = dataset.designs[get_areas(dataset.designs).argmax()]
    before, after = get_areas(np.where(is_feasible[..., None], designs, largest)).T
    before = np.where(is_feasible.all(axis=1), before, after)
    scored = fill_infeasible_spectra(dataset, settings.goals.split, compact_spectra)
    errors = np.abs(scored - [goal.spectrum for goal in goals]).mean(axis=1)
    met, fractions = (
        np.concatenate(list(map(partial(measure, dataset), goals, compact_spectra)))
        for measure in (has_peak_in_bands, compute_fractions_above)
    )

    result = create_result(dataset, MAE, errors)
    result.fit = FitReport.model_validate(record.result)
    add_scores(
        result,
        {
            AREA: after.mean(),
            BANDS_MET: 100 * met.mean(),
            BAND_PERCENT: 100 * fractions.mean(),
            AREA_REDUCTION: 100 * (1 - after / before).mean(),
            DESIGN_MS: result.fit.design_ms,
        },
    )
    names = ["compact" if feasible else "infeasible" for feasible in is_feasible[:, 1]]
    columns = goals, names, compact_designs, compact_spectra, before, after
    stated_goals = goals[: len(settings.goals.cases)]
    result.details = [
        *map(partial(_describe_case, dataset), *columns),
        *_describe_references(dataset, simulator, stated_goals, settings.references),
    ]
    result.examples = list(_select_examples(dataset, goals, compact_designs, scored, errors))
    result.headline = [score.name for score in HEADLINE]
    result.notes += [ORDER_NOTE, *format_overrun_notes(result.fit)]
    result.ran_on = get_environment(record, settings.device)
    return Output(result.to_json_values())


def compute_areas(structure: Structure, space: DesignSpace, designs: Array) -> Array:
    """Return the area in mm² of each of `designs` (..., parameter)."""
    return np.apply_along_axis(
        lambda design: structure.measures(space.to_mapping(design))[AREA_MEASURE], -1, designs
    )


def _select_examples(
    dataset: Dataset, goals: Sequence[Goal], designs: Array, spectra: Array, errors: Array
) -> Iterator[Example]:
    shared = [("case", index) for index in range(len(goals))[:SHARED_EXAMPLE_COUNT]]
    for kind, index in shared + select_min_median_max_indices(OWN_KINDS, errors):
        goal = goals[index]
        example = create_example(dataset, kind, index, goal.spectrum, spectra[index])
        example.proposed = np.nan_to_num(designs[index]).tolist()
        example.goal = ExampleGoal(name=goal.name, bands=[*goal.bands], threshold=goal.threshold)
        yield example


def _describe_references(
    dataset: Dataset,
    simulator: Simulator,
    goals: Sequence[Goal],
    references: Mapping[str, Mapping[str, float]],
) -> Iterator[dict[str, JsonValue]]:
    for name, values in references.items():
        designs = np.array([[values[parameter] for parameter in simulator.structure.space.names]])
        solved = compute_spectra(simulator, designs, dataset.frequencies)
        if solved.errors:
            raise InputError(f"The reference {name} is infeasible. {solved.errors[0]}")
        design = np.array([values[parameter] for parameter in dataset.space.names])
        area = simulator.structure.measures(dict(values))[AREA_MEASURE]
        for goal in goals:
            yield _describe_case(dataset, goal, name, design, solved.spectra[0], area, area)


def _describe_case(
    dataset: Dataset,
    goal: Goal,
    name: str,
    design: Array,
    spectrum: Array,
    area_before: float,
    area_after: float,
) -> dict[str, JsonValue]:
    """Return one row of the leaderboard's table of cases."""
    has_peak = has_peak_in_bands(dataset, goal, spectrum)
    fractions = compute_fractions_above(dataset, goal, spectrum)
    if has_peak.all():
        verdict = "met throughout" if (fractions == 1).all() else "met"
    elif any(has_peak_in_bands(dataset, goal, label).all() for label in dataset.spectra):
        verdict = "missed"
    else:
        verdict = f"out of reach of all {len(dataset):,} designs in the dataset"
    parameters = dataset.space.to_mapping(design)
    return {
        "case": goal.name,
        "design": name,
        "bands_hz": "; ".join(f"{low:g}–{high:g}" for low, high in goal.bands),
        "verdict": verdict,
        "peak_in_band": "; ".join("yes" if peak else "no" for peak in has_peak),
        "share_above_threshold": "; ".join(f"{fraction:.0%}" for fraction in fractions),
        "area_before_mm2": round(float(area_before), 1),
        "area_after_mm2": round(float(area_after), 1),
        "parameters": ", ".join(f"{key}={value:.4g}" for key, value in parameters.items()),
    }
