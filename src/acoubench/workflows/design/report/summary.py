"""The content of `design.json`. Its keys depend on the measures, the target and the axis."""

import json
import math

from acoubench.workflows.design.results import Candidate, DesignResult, ToleranceStudy, Verdict
from acoubench.workflows.design.targets import BandTarget

from .text import format_findings

JsonObject = dict[str, object]


def format_summary(result: DesignResult) -> str:
    second, built, model_error = result.second_opinion, result.as_built, result.target.model_error
    summary = {
        "structure": result.name,
        **_encode_candidate(result, result.candidates[0]),
        "units": {parameter.name: parameter.unit for parameter in result.space.parameters},
        "response": result.response.name,
        "response_unit": result.response.unit,
        "spectrum": "solved" if result.solver else "predicted",
        "solver": result.solver,
        "solves": result.solves,
        "model": result.model,
        "held_out_mae": result.held_out_mae,
        "model_error": None if result.solver or math.isinf(model_error) else model_error,
        "minimized": result.minimized,
        "second_opinion": second
        and {"solver": second.solver, **_encode_verdict(result, second.verdict)},
        "as_built": built
        and {"structure": built.structure, **_encode_verdict(result, built.verdict)},
        "tolerance": result.tolerance and _encode_tolerance(result, result.tolerance),
        "alternatives": [_encode_candidate(result, each) for each in result.candidates[1:]],
        "findings": format_findings(result),
        "notes": result.notes,
    }
    return json.dumps(summary, indent=2) + "\n"


def _encode_candidate(result: DesignResult, candidate: Candidate) -> JsonObject:
    return {
        "parameters": candidate.parameters,
        "area_mm2": None,
        **candidate.measures,
        **_encode_verdict(result, candidate.verdict),
    }


def _encode_verdict(result: DesignResult, verdict: Verdict) -> JsonObject:
    if not verdict.margins:
        return {
            "met": verdict.met,
            "mean_error": verdict.error,
            "relative_error_percent": verdict.relative_error,
            "allowed_error": result.target.allowed_error,
        }
    suffix = result.axis.column.removeprefix(result.axis.name)  # such as "_hz"
    bands = [
        {
            f"low{suffix}": each.band.low,
            f"high{suffix}": each.band.high,
            "level": each.level,
            "margin": each.margin,
            f"at{suffix}": each.frequency,
        }
        for each in verdict.margins
    ]
    return {"met": verdict.met, "worst_margin": -verdict.error, "bands": bands}


def _encode_tolerance(result: DesignResult, study: ToleranceStudy) -> JsonObject:
    is_band = isinstance(result.target, BandTarget)
    sign, score_name = (-1, "worst_margin") if is_band else (1, "mean_error")
    return {
        "size_mm": study.size_mm,
        "variants": {
            "tried": study.solved_count,
            "met": study.met_count,
            "infeasible": study.infeasible_count,
        },
        "worst": _encode_verdict(result, study.worst),
        f"{score_name}_by_length": {name: sign * error for name, error in study.errors.items()},
    }
