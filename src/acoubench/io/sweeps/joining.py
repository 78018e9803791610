"""Concatenate sweeps, whatever their order of columns, their units and their rounding."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from acoubench.harness.errors import InputError
from acoubench.io.tables.headers import Header, format_list
from acoubench.io.units import convert_units

from .responses import get_shared_response
from .sweep import FREQUENCY_TOLERANCE, SOURCE, Sweep, allocate_spectra


def join_sweeps(sweeps: Sequence[Sweep]) -> Sweep:
    """Use the names and units of the first sweep, and sort the frequencies."""
    source = format_list(dict.fromkeys(sweep.source for sweep in sweeps), 2)
    designs = pd.concat([sweep.designs for sweep in sweeps], sort=False)
    designs[SOURCE] = [sweep.source for sweep in sweeps for _ in sweep.designs.index]
    # Grids may differ in their last digits.
    union = np.unique(np.concatenate([sweep.grid for sweep in sweeps]))
    step = min(np.diff(np.sort(sweep.grid)).min(initial=np.inf) for sweep in sweeps)
    is_new = np.diff(union, prepend=-np.inf) > np.fmin(FREQUENCY_TOLERANCE * abs(union), step / 4)
    grid, columns = union[is_new], np.cumsum(is_new) - 1

    value_count, response = sum(s.spectra.size for s in sweeps), get_shared_response(sweeps)
    spectra, end = allocate_spectra(value_count, (len(designs), len(grid)), source), len(designs)
    for sweep in reversed(sweeps):
        for value in sweep.grid[sweep.grid.duplicated()][:1]:
            raise InputError(f"{sweep.source} gives the frequency {value:g} more than once.")
        if sweep.grid.name != sweeps[0].grid.name:
            raise InputError(f"{sweep.source} has no axis {sweeps[0].grid.name.plot_label}.")
        indices = columns[np.searchsorted(union, sweep.grid)]
        unit = sweep.response.unit or "1" * (sweep.response.role == "absorption")
        values = convert_units(sweep.spectra, unit, response.unit, sweep.source)
        with np.errstate(over="ignore"):  # a value that overflows is reported as missing
            spectra[end - len(values) : end, indices] = values
        grid[indices], end = sweep.grid, end - len(values)
    layout = "; ".join(dict.fromkeys(sweep.layout for sweep in sweeps))
    index = pd.Index(grid, name=sweeps[0].grid.name)
    return Sweep(source, layout, _merge_columns(designs), index, spectra, response)


def _merge_columns(designs: pd.DataFrame) -> pd.DataFrame:
    """Merge columns such as `d (mm)` and `D (m)`, where no design has a value in both."""
    for fold in (str, str.casefold):
        firsts: dict[str, Header] = {}
        for header in [header for header in designs if header.text]:
            first = firsts.setdefault(key := fold(header.as_parameter().stem), header)
            if first == header or (designs[first].notna() & designs[header].notna()).any():
                continue
            earlier, later = designs[first].to_numpy(), designs.pop(header).to_numpy()
            unit, later_unit = first.as_parameter().unit, header.as_parameter().unit
            if earlier.dtype == later.dtype == float:
                later = convert_units(later, later_unit, unit, f"The column {header}")
                sizes = pd.DataFrame([earlier, later]).T.abs()
                if bool(unit) != bool(later_unit) and sizes.min().max() > 4 * sizes.max().min():
                    raise InputError(
                        f"The columns {first} and {header} differ greatly in size, and only one "
                        "states a unit. Put the unit in both headers, as in `d (mm)`."
                    )
            designs[first] = np.where(pd.isna(earlier), later, earlier)
            firsts[key] = first if unit or not later_unit else replace(first, unit=later_unit)
            designs = designs.rename(columns={first: firsts[key]})
    return designs
