"""Select the parameters among the columns that have one value per design."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import get_real_values, is_numeric, reject_summary_rows
from acoubench.io.tables.headers import Header, format_list, match_names

from .keys import parse_terse_names
from .sweep import SOURCE, ImportContext, Sweep, find_parameter_headers, get_labels


def apply_requested_names(sweep: Sweep, context: ImportContext) -> Sweep:
    """Give the names in `context.parameters` to the columns that lack them, by position."""
    headers = list(sweep.designs)
    found = match_names([header.name for header in context.parameters], headers, sweep.source)
    names = [header for header in context.parameters if header.name not in found]
    renames = {h: replace(n, unit=h.unit) for n in names for h in headers if h.refers_to(n)}
    if names and (generated := [header for header in headers if header.is_generated]):
        if len(generated) != len(names):
            raise InputError(
                f"{sweep.source} has {len(generated)} columns of parameters, and --parameters has "
                f"{len(names)} name{'s' * (len(names) > 1)} for them. Give one for each."
            )
        renames = dict(zip(generated, names, strict=True))
    return replace(sweep, designs=sweep.designs.rename(columns=renames)) if renames else sweep


def select_parameters(sweep: Sweep, context: ImportContext) -> Sweep:
    """Reduce `sweep.designs` to the parameters, as floats, and the `split` column if it has one."""
    designs = sweep.designs
    _validate_last_design(sweep)
    if not any(designs[header].nunique() > 1 for header in find_parameter_headers(designs)):
        terse = parse_terse_names(designs, bool(context.parameters))
        designs = pd.concat([terse.drop(columns=list(designs), errors="ignore"), designs], axis=1)
    found = match_names([h.name for h in context.parameters], list(designs), sweep.source)
    if not (candidates := find_parameter_headers(designs)) and not found:
        raise InputError(
            f"{sweep.source} holds {len(designs):,} spectr{'a' if len(designs) > 1 else 'um'}, but "
            "no parameters. Add a table with a row for each design, or put the values in the "
            "spectra's names, as in d=1.5_h=2.csv. If a table holds one design, use --response."
        )
    selected = {}
    for requested in context.parameters:
        if not (header := found.get(requested.name)):
            names = format_list(candidates)
            raise InputError(f"--parameters names {requested}, but {sweep.source} has {names}.")
        units = {header.as_parameter().unit, requested.as_parameter().unit} - {""}
        if len(units) > 1:
            raise InputError(f"--parameters gives {header} another unit, {requested.unit}.")
        selected[header] = replace(header, unit=max(units, default=""), role="parameter")
    if not context.parameters:
        selected = {h: h.as_parameter() for h in candidates if _is_shared(designs, h, context)}
        omitted = [h for h in designs if h not in candidates and h.role != "split"]
        context.report_omitted(omitted, "labels, text or results")
        _validate_text_columns(designs, list(selected), sweep.source)
    if len({header.name for header in selected.values()}) < len(selected):
        raise InputError(f"{sweep.source} has several parameters of one name. Rename them.")
    columns = {new: get_real_values(designs[old]) for old, new in selected.items()}
    columns |= {header: designs[header].to_numpy() for header in designs if header.role == "split"}
    return replace(sweep, designs=pd.DataFrame(columns, designs.index))


def _is_shared(designs: pd.DataFrame, header: Header, context: ImportContext) -> bool:
    """Whether every source has the column. Only a constant may be absent from some."""
    sources = designs[SOURCE]
    absent = sorted({*sources.unique()} - {*sources[designs[header].notna()].unique()})
    if absent and designs[header].nunique() != 1:
        advice = "Add its values, or choose the others with --parameters."
        raise InputError(f"{absent[0]} has no parameter {header.name}. {advice}")
    context.report_omitted([header] * bool(absent), "a constant that some files lack")
    return not absent


def _validate_text_columns(designs: pd.DataFrame, parameters: list[Header], source: str) -> None:
    """A column of text may be omitted, unless only it distinguishes some designs."""
    for header in (h for h in designs if parameters and not (h.role or is_numeric(designs[h]))):
        if designs.duplicated([*parameters, header]).sum() < designs.duplicated(parameters).sum():
            words = format_list(designs[header].dropna().unique(), 4)
            raise InputError(
                f"{header} of {source} distinguishes designs, but holds words ({words}). "
                "Give each a number, or name the other columns with --parameters."
            )


def _validate_last_design(sweep: Sweep) -> None:
    """A row of means, totals or extremes, under any label, must not become one more design."""
    reject_summary_rows(sweep.designs.drop(columns=SOURCE))
    *has_digits, is_numbered = (bool(re.search(r"\d", text)) for text in get_labels(sweep.designs))
    others, last = sweep.spectra[:-1], sweep.spectra[-1]
    # Without a label unlike the others, only an exact match shows that it is no central design.
    is_labelled = all(has_digits) and not is_numbered
    if len(others) < 2 or (not is_labelled and (others == last).all(axis=1).any()):
        return
    total, tolerance = others.sum(axis=0, dtype=float), 0.02 if is_labelled else 1e-6
    is_mean = any(np.allclose(last, total / count, tolerance) for count in (1, len(others)))
    if is_mean or (last == others.min(axis=0)).all() or (last == others.max(axis=0)).all():
        raise InputError(f"{sweep.designs.index[-1]} summarizes the designs: delete it.")
