"""A `DesignResult` as a table and sentences."""

import math

from acoubench.harness.terminal import format_command
from acoubench.simulation.simulator import shorten_entry_name
from acoubench.workflows.design.results import DesignResult, ToleranceStudy, Verdict
from acoubench.workflows.design.source import format_options
from acoubench.workflows.design.targets import BandTarget

MAX_LISTED_LENGTHS = 3


def format_origin(result: DesignResult) -> str:
    verb = "Solved" if result.solver else "Predicted"
    return f"{verb} by {shorten_entry_name(str(result.solver or result.model))}"


def get_score_name(result: DesignResult) -> str:
    return "worst margin" if isinstance(result.target, BandTarget) else "mean error"


def format_score(result: DesignResult, error: float) -> str:
    """The mean error of a curve, or the signed worst margin of bands, which is −`error`."""
    if isinstance(result.target, BandTarget):
        return _format_value(result, -error, "+")
    return _format_value(result, error)


def format_status(result: DesignResult, verdict: Verdict) -> str:
    """`met`, `NOT met`, or `NOT confirmed` if only the model's error prevents `met`."""
    target = result.target
    if verdict.met:
        return "met"
    is_close_enough = verdict.error <= target.allowed_error and not target.unphysical_indices.size
    return "NOT confirmed" if is_close_enough else "NOT met"


def format_candidate_table(result: DesignResult) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of a table with a column for each candidate."""
    candidates = result.candidates
    rows = [
        [
            f"{p.name} ({p.unit})" if p.unit else p.name,
            *(f"{each.parameters[p.name]:.10g}" for each in candidates),
        ]
        for p in result.space.parameters
    ]
    rows += [[name, *(f"{c.measures[name]:.5g}" for c in candidates)] for name in result.measures]
    verdicts = [candidate.verdict for candidate in candidates]
    rows.append([get_score_name(result), *(format_score(result, each.error) for each in verdicts)])
    rows.append(["target", *(format_status(result, each).lower() for each in verdicts)])
    return ["", "Design", *(f"Alternative {n}" for n in range(1, len(candidates)))], rows


def format_findings(result: DesignResult) -> list[str]:
    """The lines that follow the table of parameters."""
    verdict = result.verdict
    lines = [f"{format_origin(result)}, the target is {_format_verdict(result, verdict)}."]
    lines += _format_margins(result, verdict)
    lines += _format_shortfall(result)
    if result.added_options:
        options = format_options(result.added_options)
        lines.append(f"The design is for the structure as built, with {options}.")
    if not result.solver:
        lines += _format_model_error(result)
    if second := result.second_opinion:
        outcome = _format_verdict(result, second.verdict)
        name = shorten_entry_name(second.solver)
        lines.append(f"Solved by {name}, the default solver, it is {outcome}.")
    if built := result.as_built:
        outcome = _format_verdict(result, built.verdict)
        lines.append(f"As built, {built.structure}, it is {outcome}.")
        lines += _format_margins(result, built.verdict)
        if verdict.met and not built.verdict.met:
            lines.append(f"For a part to build, design for {format_command(built.structure)}.")
    if result.tolerance:
        lines += _format_tolerance(result, result.tolerance)
    if result.solver:
        lines.append(f"Solver calls: {result.solves:,}.")
    return lines


def _format_value(result: DesignResult, value: float, sign: str = "") -> str:
    unit = result.response.unit
    # A narrow miss must not read as 0.00 dB.
    style = ".3g" if unit != "dB" else ".1g" if 0 < abs(value) < 0.005 else ".2f"
    return _append_unit(f"{value:{sign}z{style}}", unit)


def _format_point(result: DesignResult, frequency: float) -> str:
    return _append_unit(f"{frequency:g}", result.axis.unit)


def _append_unit(number: str, unit: str) -> str:
    return number if unit in ("", "1") else f"{number} {unit}"


def _format_verdict(result: DesignResult, verdict: Verdict) -> str:
    score = f"{get_score_name(result)} {format_score(result, verdict.error)}"
    text = f"{format_status(result, verdict)}: {score}"
    if verdict.margins:
        return f"{text} at {_format_point(result, verdict.worst_frequency)}"
    text += f" ({_format_value(result, result.target.allowed_error)} allowed)"
    relative_error = verdict.relative_error
    return text if relative_error is None else f"{text}, relative error {relative_error:.2f}%"


def _format_margins(result: DesignResult, verdict: Verdict) -> list[str]:
    return [
        f"  {each.band.low:g}-{_format_point(result, each.band.high)} above "
        f"{_format_value(result, each.level)}: {_format_value(result, each.margin, '+')} at "
        f"{_format_point(result, each.frequency)}"
        for each in (verdict.margins if len(verdict.margins) > 1 else ())
    ]


def _format_shortfall(result: DesignResult) -> list[str]:
    target, verdict, response = result.target, result.verdict, result.response
    lines = []
    if (indices := target.unphysical_indices).size:
        value, frequency = target.values[indices[0]], target.frequencies[indices[0]]
        side = "above" if value > response.high else "below"
        lines.append(
            f"The target is {_append_unit(f'{value:g}', response.unit)} at "
            f"{_format_point(result, frequency)}, but {response.name} cannot be {side} "
            f"{_append_unit(f'{response.clip(value):g}', response.unit)}. No design meets it."
        )
    if (shortfall := verdict.error - target.allowed_error) > 0:
        point = _format_point(result, verdict.worst_frequency)
        location = "" if verdict.margins else f", and is furthest off at {point}"
        lines.append(
            f"This is the closest design found. It falls {_format_value(result, shortfall)} "
            f"short{location}."
        )
    return lines


def _format_model_error(result: DesignResult) -> list[str]:
    error, mae = result.target.model_error, result.held_out_mae
    lines = ["No solver has checked this design. To check it, give your simulator to --solver."]
    if math.isinf(error) or mae is None:
        return [*lines, "  The model's error for this design is unknown: see the notes."]
    return [
        *lines,
        f"  The verdict allows for a model error of {_format_value(result, error)} in the "
        f"{get_score_name(result)}. The mean error on held-out designs is "
        f"{_format_value(result, mae)}.",
    ]


def _format_tolerance(result: DesignResult, study: ToleranceStudy) -> list[str]:
    infeasible = (
        f" ({study.infeasible_count} more are infeasible)" if study.infeasible_count else ""
    )
    outcome = "meet it" if result.solver else "meet it beyond the model's error"
    lines = [
        f"With lengths off by ±{study.size_mm:g} mm, {study.met_count} of {study.solved_count} "
        f"variants {outcome}{infeasible}. In the worst of them, the {get_score_name(result)} is "
        f"{format_score(result, study.worst.error)}."
    ]
    if errors := list(study.errors.items())[:MAX_LISTED_LENGTHS]:
        scores = ", ".join(f"{name} {format_score(result, error)}" for name, error in errors)
        lines.append(f"  With one length off: {scores}")
    return lines
