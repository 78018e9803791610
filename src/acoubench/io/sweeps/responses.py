"""Settle the sign, the name and the unit of a sweep's response."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from acoubench.harness.errors import InputError
from acoubench.io.tables.columns import MAX_COEFFICIENT
from acoubench.io.tables.headers import Header, format_list, parse_header

from .sweep import ImportContext, Sweep


def resolve_signs(sweeps: list[Sweep], flip_sign: bool, context: ImportContext) -> list[Sweep]:
    """Transmission loss is positive where sound is blocked. Some programs write its opposite."""
    signs = [-1 if np.sum(s.spectra < 0) > np.sum(s.spectra > 0) else 1 for s in sweeps]
    pairs = list(zip(sweeps, signs, strict=True))
    sources = format_list((sweep.source for sweep, sign in pairs if sign < 0), 3)
    if flip_sign:
        if not sources:
            raise InputError("The response is mostly positive already. Leave out --flip-sign.")
        context.notices.append(f"Reversed the sign of the response in {sources}.")
        return [replace(sweep, spectra=sign * sweep.spectra) for sweep, sign in pairs]
    if sources and any(s.response.role == "tl" or _is_nameless(s.response) for s in sweeps):
        problem = f"The transmission loss of {sources} is mostly negative"
        if max(signs) > 0:
            raise InputError(f"{problem}, unlike the rest. Use --flip-sign to reverse it there.")
        context.notices.append(f"{problem}. If it has the opposite sign, use --flip-sign.")
    return sweeps


def get_shared_response(sweeps: Sequence[Sweep]) -> Header:
    named = [sweep for sweep in sweeps if not _is_nameless(sweep.response)]
    first = (named or sweeps)[0].response
    if len(kinds := {s.response.role or s.response.stem.lower(): s for s in named}) > 1:
        found = ", but ".join(f"{s.source} holds {s.response}" for s in list(kinds.values())[:2])
        raise InputError(f"{found}. Import one response at a time; FILE#NAME selects a sheet.")
    return replace(first, unit=first.unit or "1" * (first.role == "absorption"))


def normalize_response(sweep: Sweep, context: ImportContext) -> Sweep:
    """Give the response the name and the unit that a dataset stores."""
    header, spectra, requested = sweep.response, sweep.spectra, parse_header(context.response)
    highest = np.nanmax(np.abs(sweep.spectra), initial=0)
    is_renamed = requested.is_response or (_is_nameless(header) and not _is_nameless(requested))
    if is_renamed and not header.is_response:
        header = replace(requested, unit=requested.unit or header.unit)
    elif _is_nameless(header):
        is_tl = header.unit == "dB" or (highest > MAX_COEFFICIENT and not header.unit)
        header = replace(parse_header("tl" if is_tl else "response"), unit=header.unit)
        context.notices.append(f"The response has no name, so it is {header}. See --response.")

    ascii_name = unicodedata.normalize("NFKD", header.stem.casefold()).encode("ascii", "ignore")
    name = re.sub(r"[^a-z0-9]+", "_", ascii_name.decode()).strip("_")[:60]
    name, unit = name if name[:1].isalpha() else "response", header.unit or "1"
    if header.role == "tl":
        name, unit = "tl", "dB"
    elif header.role == "absorption" and unit in ("1", "%"):
        if (unit == "%") != (highest > MAX_COEFFICIENT):
            raise InputError(
                f"{header} of {sweep.source} reaches {highest:.4g}. If it is in per cent, head it "
                "`absorption (%)`; if it is a fraction, head it `absorption`."
            )
        name, unit, spectra = "absorption", "1", spectra / 100 if unit == "%" else spectra
    return replace(sweep, spectra=spectra, response=Header(sweep.response.text, name, name, unit))


def _is_nameless(header: Header) -> bool:
    is_placeholder = re.fullmatch(r"height|db|response|p?\d*", header.stem, re.IGNORECASE)
    return header.role in ("label", "frequency") or bool(is_placeholder)
