"""`acoubench design`."""

from collections.abc import Sequence
from pathlib import Path

from threadpoolctl import threadpool_limits

from acoubench.harness.contracts import Design, Response
from acoubench.harness.errors import InputError
from acoubench.harness.execution.display import Display
from acoubench.records.fitted_model import FittedModel, ModelLike
from acoubench.simulation.selection import SolverLike, StructureLike
from acoubench.workflows.design_inputs import parse_parameter_values

from .budget import SolverBudget
from .checks import DesignChecker, can_model_guide
from .curves import CurveLike
from .region import SearchRegion
from .report.writer import validate_output_directory, write_report
from .request import (
    BandLike,
    adapt_target_to_model,
    describe_unit_suspicions,
    read_band_target,
    read_curve_target,
    resolve_measure_name,
)
from .results import Candidate, DesignResult, Verdict
from .search import Search
from .source import DesignSource
from .source_loading import open_source
from .targets import Target

MAX_SOLVES = 100_000


def design(
    source: StructureLike | Path | FittedModel,
    target: CurveLike | None = None,
    *,
    bands: Sequence[BandLike] = (),
    fix: Design | None = None,
    minimize: str | None = None,
    solver: SolverLike | None = None,
    response: str | Response | None = None,
    model: ModelLike | None = None,
    column: str | None = None,
    within: float | None = None,
    solves: int | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> DesignResult:
    """Find the design that meets a target, or comes closest. The result's `met` says which.

    Args:
        source: A structure, or a fitted model or its file. The structure is designed as built,
            unless its name sets those options, as `ring-maze[losses=false]` does. An instance,
            such as `RingMaze(losses=False)`, is designed as it is.
        target: A curve or a few key points: a file, a pandas or xarray object,
            `(frequencies, values)` or `{frequency: value}`.
        bands: Lower limits, each `"690-760:20"` or `(690, 760, 20)`, in place of `target`.
        fix: The values of the parameters that are not optimized.
        minimize: A measure, such as `area` or `mass`, to minimize while the target stays met.
        solver: The solver that evaluates the designs; by default the structure's.
        response: The real response that the target refers to, such as `tl` or `absorption`.
        model: For a fitted model that is not installed, its `FILE.py:Class` or its class.
        column: The column or variable of `target`, if it holds several curves.
        within: The mean error that meets a curve; by default 2% of its mean magnitude.
        solves: The maximum number of solver calls, for the search and all checks together.
        out: A directory for the parameters, spectrum, plots and CAD files.
    """
    bands = [bands] if isinstance(bands, str) else bands
    if (target is None) == (not len(bands)):
        raise InputError("Give either --target FILE, or one or more of --band LOW-HIGH:LEVEL.")
    if target is None and (column or within is not None):
        raise InputError("--column and --within apply to --target. With --band, omit them.")
    if solves is not None and not 1 <= solves <= MAX_SOLVES:
        raise InputError(f"--solves must be from 1 to {MAX_SOLVES:,}, not {solves:,}.")
    if seed < 0:
        raise InputError(f"--seed must be 0 or more, not {seed}.")

    opened = open_source(source, solver, response, model)
    if solves and not opened.simulator:
        message = "--solves limits a solver's calls. Add --solver, or omit --solves."
        raise InputError(" ".join([message, *opened.notes]))
    if out:
        validate_output_directory(Path(out), [source, target, *opened.list_input_paths()])
    if target is None:
        parsed_target = read_band_target(opened, bands)
    else:
        parsed_target = read_curve_target(opened, target, column, within)
    measure = resolve_measure_name(opened, minimize) if minimize else None
    fixed = parse_parameter_values(opened.space, fix, "fix")

    with threadpool_limits(1):
        result = _find_design(opened, parsed_target, fixed, measure, SolverBudget(solves), seed)
    return write_report(result, opened.structure, Path(out)) if out else result


def _find_design(
    source: DesignSource,
    target: Target,
    fixed: Design,
    measure: str | None,
    budget: SolverBudget,
    seed: int,
) -> DesignResult:
    notes = [*source.notes, *describe_unit_suspicions(source, target)]
    if source.fitted and not source.simulator:
        training_designs = source.fitted.training_designs
        region = SearchRegion(source.space, fixed, source.get_design_error, training_designs)
        target, reasons = adapt_target_to_model(source, region, target)
        notes += reasons
    else:
        region = SearchRegion(source.space, fixed, source.get_design_error)
        if source.fitted and (violations := region.describe_range_violations()):
            notes.append(f"The design is outside the training range: {'; '.join(violations)}.")

    with Display("Designing", 1) as display:
        guide = source.fitted if can_model_guide(source, region, target, budget) else None
        checker = DesignChecker(source, target, budget)
        search = Search(source, region, target, guide, measure, seed)
        max_calls = checker.get_search_limit() or search.default_call_count
        designs, spectra = search.run(
            budget.create_evaluator(source, target.frequencies, max_calls),
            lambda fraction: display.progress("", "Exploring", fraction),
        )
        frequencies, spectrum = checker.complete_spectrum(designs[0], spectra[0])
        as_built = checker.check_as_built(designs[0], frequencies)
        second_opinion = checker.check_default_solver(designs[0])
        tolerance = checker.check_tolerance(designs[0], frequencies)

    candidates = (
        Candidate(design, source.compute_measures(design), Verdict.from_spectrum(target, values))
        for design, values in zip(map(source.space.to_mapping, designs), spectra, strict=True)
    )
    return DesignResult(
        name=source.name,
        title=source.title,
        added_options=source.added_options,
        space=source.space,
        axis=source.axis,
        target=target,
        minimized=measure,
        candidates=tuple(candidates),
        grid=source.grid,
        frequencies=frequencies,
        spectrum=spectrum,
        solver=source.simulator.solver_name if source.simulator else None,
        model=guide.entry if guide else None,
        held_out_mae=guide.metadata.held_out_mae if guide else None,
        solves=budget.call_count,
        second_opinion=second_opinion,
        as_built=as_built,
        tolerance=tolerance,
        notes=(*notes, *checker.notes),
    )
